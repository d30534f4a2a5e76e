#include "analyzer/support/InputError.h"
#include "test/tools/KernelFromText.h"

#include <gtest/gtest.h>

namespace kcheck::frontend {
namespace {

/// The message with which a source is refused.
std::string refusal(const std::string &text, const std::string &name = "") {
  try {
    test::kernelFromCuda(text, name);
  } catch (const InputError &error) {
    return error.what();
  }
  return "accepted";
}

#define EXPECT_REFUSED(message, part) EXPECT_PRED_FORMAT2(testing::IsSubstring, part, message)

constexpr const char *severalKernels = R"(
  namespace ops { template <class T, int N = 4> __global__ void fill(T *x) { x[N] = 0; } }
  __global__ void scale(float *x) {}
  __global__ void scale(int *x) {}
  extern "C" __global__ void copy_rows(float *x) {}
  namespace { __global__ void hidden(float *x) {} }
  typedef float real;
)";

TEST(Lookup, GivesAnOnlyKernelAnewEachTime) {
  Program program({"only.cu", "__global__ void only(float *x) { x[0] = 1; }"});
  const Kernel first = program.kernel(""), second = program.kernel("only");
  EXPECT_NE(first.function, second.function);
  EXPECT_EQ(second.name, "only");
}

TEST(Lookup, AcceptsAnySpellingOfATemplate) {
  for (const char *name : {"ops::fill<float, 4>", "::ops::fill< real,2+2 >", "ops::fill<float>"})
    EXPECT_EQ(test::kernelFromCuda(severalKernels, name).name, "ops::fill<float, 4>") << name;
}

TEST(Lookup, AcceptsSymbolsAndParameterLists) {
  EXPECT_EQ(test::kernelFromCuda(severalKernels, "hidden").name, "hidden");
  for (const char *name : {"_Z5scalePi", "scale(int *)", "void scale(int*)"})
    EXPECT_EQ(test::kernelFromCuda(severalKernels, name).signature.parameters[0].pointee->name,
              "i32");
}

TEST(Lookup, ExplainsWhatItCannotFind) {
  EXPECT_REFUSED(refusal(severalKernels, "copy_row"), "did you mean 'copy_rows'");
  EXPECT_REFUSED(refusal(severalKernels, "scale"), "scale(float*), scale(int*)");
  EXPECT_REFUSED(refusal(severalKernels), "has 4 kernels");
  EXPECT_REFUSED(refusal(severalKernels, "ops::fill"), "is a template");
  EXPECT_REFUSED(refusal(severalKernels, "ops::fill<flaot>"), "'flaot'");
  EXPECT_REFUSED(refusal("__device__ void f() {}"), "has no kernel");
}

TEST(Lookup, ABadNameLeavesTheOthersUsable) {
  Program program({.path = "k.cu",
                   .text = severalKernels,
                   .wantedKernels = {"ops::fill<void>", "ops::fill<int>"}});
  EXPECT_THROW(program.kernel("ops::fill<void>"), InputError);
  EXPECT_EQ(program.kernel("ops::fill<int>").name, "ops::fill<int, 4>");
}

TEST(Limits, ExponentialInliningIsRefused) {
  EXPECT_REFUSED(refusal(R"(
    template <int N> __device__ void f(int *x) { if constexpr (N > 0) { f<N - 1>(x); f<N - 1>(x); } }
    __global__ void k(int *x) { f<40>(x); })"),
                 "inlined");
}

TEST(Limits, AHugeFileIsRefused) {
  EXPECT_REFUSED(refusal(std::string(size_t{65} << 20, ' ')), "larger than 64 MiB");
}

TEST(Files, AMissingOneIsNamed) {
  EXPECT_THROW(Program({.path = "no/such/kernel.cu"}), InputError);
}

} // namespace
} // namespace kcheck::frontend

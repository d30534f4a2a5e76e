#include "test/tools/KernelFromText.h"

#include <gtest/gtest.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace kcheck::frontend {
namespace {

TEST(Kernel, FindsEachParameterOnceInACopy) {
  const Kernel kernel = test::kernelFromCuda(R"(
    struct View { float *data; int size; };
    __global__ void k(View view, int i) { if (i < view.size) view.data[i] += view.size; })");
  llvm::ValueToValueMapTy copies;
  const llvm::Function *copy = llvm::CloneFunction(kernel.function, copies);
  std::vector<std::string> found;
  const auto note = [&](const llvm::Value &value) {
    if (const std::optional<unsigned> index = parameterOf(kernel.signature, value))
      found.push_back(kernel.signature.parameters[*index].name);
  };
  llvm::for_each(copy->args(), note);
  llvm::for_each(llvm::instructions(copy), note);
  EXPECT_EQ(found, (std::vector<std::string>{"i", "view.data", "view.size"}));
}

TEST(Kernel, DescribesASharedArrayInATemplate) {
  const Kernel kernel = test::kernelFromCuda(
      "template <int N> __global__ void k(int i) { __shared__ short tile[N][33]; tile[i][0] = 0; }",
      "k<4>");
  ASSERT_EQ(kernel.module->global_size(), 1U);
  const llvm::GlobalVariable &tile = *kernel.module->global_begin();
  EXPECT_EQ(variableName(tile), "tile");
  EXPECT_EQ(arrayLayout(tile).elementBytes, 2U);
  EXPECT_EQ(arrayLayout(tile).shape, (std::vector<uint64_t>{4, 33}));
}

} // namespace
} // namespace kcheck::frontend

#include "analyzer/support/InputError.h"
#include "driver/batch/Process.h"
#include "test/tools/KernelFromText.h"

#include <gtest/gtest.h>

namespace kcheck::batch {
namespace {

std::string repeated(const std::string &piece, size_t count) {
  std::string text;
  while (count-- > 0)
    text += piece;
  return text;
}

/// The message with which a kernel with that index is refused.
std::string refusal(const std::string &index) {
  try {
    onLargeStack([&] {
      test::kernelFromCuda("__global__ void k(int *x, int n) { x[" + index + "] = 0; }");
    });
  } catch (const InputError &error) {
    return error.what();
  }
  return "accepted";
}

TEST(Nesting, DeepBracketsWork) {
  EXPECT_EQ(refusal(repeated("(1+", 2000) + "n" + repeated(")", 2000)), "accepted");
  EXPECT_EQ(refusal("n" + repeated("+n", 5000)), "accepted");
}

TEST(Nesting, FarBeyondIsRefused) {
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "brackets nest",
                      refusal(repeated("(", 100000) + "n" + repeated(")", 100000)));
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "kcheck's", refusal(repeated("~", 1000000) + "n"));
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "tokens", refusal("n" + repeated("+n", 1000000)));
}

} // namespace
} // namespace kcheck::batch

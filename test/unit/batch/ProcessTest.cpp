#include "driver/batch/Process.h"

#include "analyzer/support/Assert.h"

#include <clang/Basic/Stack.h>
#include <gtest/gtest.h>

namespace kcheck::batch {
namespace {

TEST(Process, AFailedAssertionExitsWithFour) {
  const auto violate = [](int lanes) {
    exitOnInternalErrors();
    KCHECK_ASSERT(lanes == 32);
  };
  EXPECT_EXIT(violate(31), testing::ExitedWithCode(4),
              "internal error: ProcessTest.cpp:[0-9]+: assertion failed: lanes == 32");
}

/// How many of the frames in the next `bytes` of stack Clang would leave for another thread.
unsigned framesThatClangLeaves(size_t bytes) {
  std::array<volatile char, 16 << 10> frame;
  frame[0] = 0;
  clang::noteBottomOfStack();
  const unsigned here = clang::isStackNearlyExhausted() ? 1 : 0;
  return (bytes > frame.size() ? framesThatClangLeaves(bytes - frame.size()) : 0) + here + frame[0];
}

TEST(Process, ClangStaysOnTheLargeStack) {
  onLargeStack([] { EXPECT_EQ(framesThatClangLeaves(4 * clang::DesiredStackSize), 0U); });
}

} // namespace
} // namespace kcheck::batch

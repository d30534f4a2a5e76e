#include "replay/gpu/GpuTarget.h"
#include "analyzer/effects/Effects.h"
#include "test/unit/replay/Trial.h"

#include <gtest/gtest.h>

namespace kcheck::replay {
namespace {

/// The lines of the out-of-bounds faults that are reported when every check of a kernel has failed.
std::set<unsigned> linesWhenAllFails(const std::string &source, const gpu::Plan &plan) {
  const Trial trial(source);
  const gpu::Program program =
      gpu::compile(trial.kernel, *effects::lower(*trial.kernel.function), plan);
  std::set<unsigned> lines;
  for (const Fault &fault : program.faultsIn(std::string(1 << 16, '\1')))
    if (fault.kind == Fault::Kind::OutOfBounds)
      lines.insert(frontend::locate(*fault.site).line);
  return lines;
}

std::string handingOver(const std::string &statement) {
  return R"(__global__ void k(int *x, int *y, int n) {
    __shared__ int id; )" +
         statement + R"( id = 0; __syncthreads(); int at = id;
    x[at] = 0;
    y[0] = 0;
  })";
}

TEST(GpuTarget, WhatFollowsFromATrappedThreadIsNotReported) {
  EXPECT_TRUE(linesWhenAllFails(handingOver(""), {}).contains(3));
  EXPECT_EQ(linesWhenAllFails(handingOver("if (n) __trap();"), {}), (std::set<unsigned>{2, 4}));
}

TEST(GpuTarget, AProofIsNotTrustedThroughSharedMemory) {
  EXPECT_EQ(linesWhenAllFails(handingOver(""), {.origins = std::set<unsigned>()}),
            std::set<unsigned>{3});
}

} // namespace
} // namespace kcheck::replay

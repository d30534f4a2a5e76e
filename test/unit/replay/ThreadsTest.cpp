#include "test/unit/replay/Trial.h"

#include <gtest/gtest.h>

namespace kcheck::replay {
namespace {

TEST(Threads, BarriersPassDataAndReduce) {
  Trial trial(R"(__global__ void k(char *x, char *y) {
    __shared__ int next[1024];
    if (threadIdx.x >= 1000) return;
    next[threadIdx.x] = threadIdx.x + 1;
    int odd = __syncthreads_count(threadIdx.x & 1);
    x[next[999 - threadIdx.x]] = 0;
    y[odd] = 0;
  })");
  trial.threads(1024).buffer("x", 1000).buffer("y", 1);
  EXPECT_EQ(trial.faults(), (Faults{"out-of-bounds x+1000 line 6", "out-of-bounds y+500 line 7"}));
  EXPECT_EQ(trial.outcome.stopped, "");
}

TEST(Threads, ShufflesAndVotesExchangeValues) {
  Trial trial(R"(__global__ void k(char *x) {
    int sum = threadIdx.x;
    for (int step = 16; step; step /= 2) sum += __shfl_xor_sync(~0u, sum, step);
    x[sum] = 0;
    x[__shfl_down_sync(~0u, threadIdx.x, 3, 8)] = 0;
    x[__shfl_up_sync(~0u, threadIdx.x, 3, 8)] = 0;
    x[__shfl_sync(~0u, threadIdx.x, 1, 16)] = 0;
    x[__ballot_sync(~0u, threadIdx.x % 32 < 3) + __all_sync(~0u, sum) + __any_sync(~0u, !sum)] = 0;
  })");
  EXPECT_EQ(trial.threads(64).buffer("x", 0).at(54).faults(),
            (Faults{"out-of-bounds x+1520 line 4", "out-of-bounds x+49 line 7",
                    "out-of-bounds x+51 line 6", "out-of-bounds x+54 line 5",
                    "out-of-bounds x+8 line 8"}));
}

TEST(Threads, AtomicsCountAcrossThreads) {
  Trial trial(R"(__global__ void k(int *count, int *slots) {
    slots[atomicAdd(count, 1)] = 0;
  })");
  EXPECT_EQ(trial.threads(64).buffer("count", 1).buffer("slots", 63).faults(),
            Faults{"out-of-bounds slots+252 line 2"});
}

TEST(Threads, NamedBarriersJoinSomeWarps) {
  Trial trial(R"(__global__ void k(char *x) {
    __shared__ int handed;
    if (threadIdx.x < 32) {
      asm volatile("bar.sync 1, 64;");
      x[handed] = 0;
    } else if (threadIdx.x < 64) {
      handed = 5;
      asm volatile("bar.arrive 1, 64;");
    }
    __syncthreads();
  })");
  EXPECT_EQ(trial.threads(128).buffer("x", 5).faults(), Faults{"out-of-bounds x+5 line 5"});
  EXPECT_EQ(trial.outcome.stopped, "");
}

TEST(Threads, DivergenceNeedsThreadsThatHaveNotExited) {
  Trial trial(R"(__global__ void k(int leaves) {
    if (threadIdx.x < 40)
      __syncthreads();
    else if (leaves)
      return;
    __syncthreads();
  })");
  EXPECT_EQ(trial.threads(64).integer("leaves", 1).faults(), Faults{});
  ASSERT_EQ(trial.integer("leaves", 0).faults(), Faults{"divergence line 3"});
  const Fault &fault = trial.outcome.faults[0];
  EXPECT_EQ(frontend::locate(*fault.otherSite).line, 6U);
  EXPECT_EQ(fault.thread[0], 0U);
  EXPECT_EQ(fault.otherThread[0], 40U);
}

TEST(Races, NeedAMissingBarrier) {
  Trial trial(R"(__global__ void k(int *out, int sync, int distance) {
    __shared__ int tile[64];
    tile[threadIdx.x] = threadIdx.x;
    if (sync == 1) __syncthreads();
    if (sync == 2) __syncwarp();
    out[threadIdx.x] = tile[threadIdx.x ^ distance];
  })");
  trial.threads(64).buffer("out", 64).integer("distance", 1);
  EXPECT_EQ(trial.faults(), Faults{});
  trial.scenario.findRaces = true;
  EXPECT_EQ(trial.faults(), (Faults{"race tile line 3", "race tile line 6"}));
  EXPECT_EQ(trial.integer("sync", 2).faults(), Faults{});
  EXPECT_NE(trial.integer("distance", 32).faults(), Faults{});
  EXPECT_EQ(trial.integer("sync", 1).faults(), Faults{});
}

TEST(Races, EqualWritesAndAtomicsAreNone) {
  Trial trial(R"(__global__ void k(int *flag, int *count, float *out, float *in) {
    *flag = 1;
    atomicAdd(count, 1);
    *out = in[threadIdx.x];
  })");
  trial.threads(64).buffer("flag", 1).buffer("count", 1).buffer("out", 1).buffer("in", 64);
  trial.scenario.findRaces = true;
  EXPECT_EQ(trial.faults(), Faults{"race out line 4"});
}

TEST(Races, CrossBlocksUnlessFenced) {
  Trial trial(R"(__global__ void k(int *out, int fence) {
    __shared__ int own;
    own = blockIdx.x;
    __syncthreads();
    *out = own;
    if (fence) __threadfence();
  })");
  trial.threads(1, 2).buffer("out", 1).scenario.findRaces = true;
  EXPECT_EQ(trial.faults(), Faults{});
  trial.scenario.otherBlock = {1, 0, 0};
  ASSERT_EQ(trial.faults(), Faults{"race out line 5"});
  EXPECT_NE(trial.outcome.faults[0].block, trial.outcome.faults[0].otherBlock);
  EXPECT_EQ(trial.integer("fence", 1).faults(), Faults{});
}

} // namespace
} // namespace kcheck::replay

#include "test/unit/replay/Trial.h"

#include <gtest/gtest.h>

namespace kcheck::replay {
namespace {

TEST(Bounds, FindsAnOverrunAndItsThread) {
  Trial trial("__global__ void k(float *x) { x[blockIdx.x * blockDim.x + threadIdx.x] = 1; }");
  EXPECT_EQ(trial.threads(32, 4).buffer("x", 128).at(31, 3).faults(), Faults{});
  EXPECT_EQ(trial.outcome.stopped, "");
  ASSERT_EQ(trial.buffer("x", 120).at(30, 3).faults(), Faults{"out-of-bounds x+504 line 1"});
  const Fault &fault = trial.outcome.faults[0];
  EXPECT_EQ(fault.thread, (Index3{30, 0, 0}));
  EXPECT_EQ(fault.block, (Index3{3, 0, 0}));
  EXPECT_TRUE(fault.accessBytes == 4 && fault.objectBytes == 480);
  EXPECT_EQ(trial.at(0, 3).faults(), Faults{"out-of-bounds x+480 line 1"});
}

TEST(Bounds, HugeBuffersCostNothing) {
  Trial trial(R"(__global__ void k(int *ids, float *table, long long at) {
    table[ids[at]] = 0;
  })");
  trial.buffer("ids", pow2(40)).values("ids", 3, 100).buffer("table", 100);
  EXPECT_EQ(trial.integer("at", pow2(40) - 1).faults(), Faults{});
  trial.scenario.fill = Scenario::Fill::Greatest;
  EXPECT_EQ(trial.faults(), Faults{"out-of-bounds table+400 line 2"});
  trial.scenario.contents = {{0, "", (pow2(40) - 1) * 4, 4, 99}};
  EXPECT_EQ(trial.faults(), Faults{});
}

TEST(Bounds, AliasesShareStorage) {
  Trial trial(R"(__global__ void k(int *a, int *b, int *out) {
    a[2] = 7;
    out[b[0]] = b[-2];
  })");
  trial.buffer("a", 4).alias("b", "a", 2).buffer("out", 7);
  EXPECT_EQ(trial.faults(), Faults{"out-of-bounds out+28 line 3"});
}

TEST(Bounds, FollowsPointersThroughSelectsIntegersAndMemory) {
  Trial trial(R"(__global__ void k(float *a, float *b, int which, long long far) {
    float *both[2] = {a, b};
    both[which][8] = 0;
    (which ? a : b)[4] = 0;
    *(float *)(((unsigned long long)a + far) & ~3ull) = 0;
  })");
  trial.buffer("a", 4).buffer("b", 8).integer("which", 1).integer("far", pow2(48));
  EXPECT_EQ(trial.faults(),
            (Faults{"out-of-bounds a+16 line 4", "out-of-bounds a+281474976710656 line 5",
                    "out-of-bounds b+32 line 3"}));
}

TEST(Bounds, StructCopiesKeepTheirPointers) {
  Trial trial(R"(struct View { float *data; int size[2]; };
  __global__ void k(View v, int axis) {
    View copies[2] = {v, v};
    copies[axis].data[copies[axis].size[axis]] = 0;
  })");
  trial.buffer("v.data", 5).integer("v.size[1]", 5).integer("axis", 1);
  EXPECT_EQ(trial.faults(), Faults{"out-of-bounds v.data+20 line 4"});
}

TEST(Bounds, SharedArraysDoNotReachTheirNeighbours) {
  Trial trial(R"(__global__ void k(int i) {
    __shared__ float first[256], second[256];
    first[i] = second[0];
    unsigned address = __cvta_generic_to_shared(second) - 4 * i;
    asm volatile("st.shared.b32 [%0], %1;" :: "r"(address), "r"(i));
  })");
  EXPECT_EQ(trial.integer("i", 512).faults(),
            (Faults{"out-of-bounds first+2048 line 3", "out-of-bounds second-2048 line 5"}));
}

TEST(Bounds, DynamicSharedArraysAreOneObject) {
  Trial trial(R"(extern __shared__ int a[], b[];
  __global__ void k(int *out) {
    a[3] = 4;
    out[b[3]] = b[4];
  })");
  trial.buffer("out", 4).launch.sharedBytes = launch::Expr::of(16);
  EXPECT_EQ(trial.faults(), (Faults{"out-of-bounds b+16 line 4", "out-of-bounds out+16 line 4"}));
}

TEST(Bounds, NullIsAFaultAndAnUndescribedPointerIsNot) {
  Trial trial("__global__ void k(int *p) { p[1] = 0; }");
  EXPECT_EQ(trial.faults(), Faults{});
  EXPECT_NE(trial.outcome.stopped.find("undescribed"), std::string::npos);
  EXPECT_EQ(trial.null("p").faults(), Faults{"out-of-bounds p+4 line 1"});
}

TEST(Bounds, ChecksAlignment) {
  Trial trial("__global__ void k(float *x, int i) { *(float4 *)(x + i) = float4{}; }");
  EXPECT_EQ(trial.buffer("x", 64).integer("i", 4).faults(), Faults{});
  EXPECT_EQ(trial.integer("i", 2).faults().at(0), "misaligned x+8 line 1");
}

TEST(Bounds, ReadsGlobalsAndWhatTheHostWroteToThem) {
  Trial trial(R"(__constant__ int steps[3] = {0, 1, 2};
  __global__ void k(int *out) { out[steps[2]] = 0; })");
  EXPECT_EQ(trial.buffer("out", 2).faults(), Faults{"out-of-bounds out+8 line 2"});
  trial.scenario.contents = {{std::nullopt, "steps", 8, 4, -5}};
  EXPECT_EQ(trial.faults(), Faults{"out-of-bounds out-20 line 2"});
}

TEST(Bounds, ASuppressedReadCausesNoFurtherFaults) {
  Trial trial(R"(__global__ void k(int *ids, int *a, int *b) {
    int id = ids[4];
    a[id - 1] = 0;
    if (id == 0)
      a[9] = 0;
    b[4] = 0;
  })");
  trial.buffer("ids", 4).buffer("a", 4).buffer("b", 4);
  EXPECT_EQ(trial.faults(), (Faults{"out-of-bounds b+16 line 6", "out-of-bounds ids+16 line 2"}));
}

TEST(Bounds, AnUninitialisedIndexIsABadOne) {
  Trial trial("__global__ void k(int *x, int c) { int j; if (c) j = 0; x[j] = 0; }");
  EXPECT_EQ(trial.buffer("x", 4).integer("c", 1).faults(), Faults{});
  EXPECT_EQ(trial.integer("c", 0).faults().size(), 1U);
}

} // namespace
} // namespace kcheck::replay

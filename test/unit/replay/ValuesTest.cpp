#include "test/unit/replay/Trial.h"

#include <gtest/gtest.h>

namespace kcheck::replay {
namespace {

TEST(Arithmetic, AnOverflowCountsOnlyWhereItIsUsed) {
  Trial trial(R"(__global__ void k(int *x, int n, int use) {
    int big = n * n;
    x[0] = big;
    if (use)
      x[big] = 0;
  })");
  trial.buffer("x", 4).integer("n", 65536);
  EXPECT_EQ(trial.integer("use", 0).faults(), Faults{});
  EXPECT_EQ(trial.integer("use", 1).faults(), Faults{"overflow line 2"});
}

TEST(Arithmetic, RecordsEveryOverflowAndChecksTheWrappedAddress) {
  Trial trial(R"(__global__ void k(char *x, int n) {
    int a = n + n;
    int b = a - n;
    x[a + (b << 31)] = 0;
  })");
  trial.buffer("x", pow2(32)).integer("n", pow2(30));
  EXPECT_EQ(trial.faults(), (Faults{"out-of-bounds x-2147483648 line 4", "overflow line 2",
                                    "overflow line 3", "overflow line 4"}));
}

TEST(Arithmetic, AGuardCountsEvenIfItSkipsWork) {
  Trial trial("__global__ void k(int *x, int n) { if (n * 4 > 0) x[0] = 0; }");
  EXPECT_EQ(trial.buffer("x", 1).integer("n", pow2(29)).faults(), Faults{"overflow line 1"});
}

TEST(Arithmetic, SelectsAndVectorsPassOnOnlyWhatIsChosen) {
  Trial trial(R"(define ptx_kernel void @k(ptr %x, i32 %n, i32 %lane) {
    %one = insertelement <2 x i32> <i32 0, i32 poison>, i32 %n, i32 1
    %sums = add nsw <2 x i32> %one, %one
    %sum = extractelement <2 x i32> %sums, i32 %lane
    %big = mul nsw i32 %n, %n
    %never = icmp eq i32 %n, 0
    %index = select i1 %never, i32 %big, i32 %sum
    %low = and i32 %index, 1
    %p = getelementptr i32, ptr %x, i32 %low
    store i32 0, ptr %p
    ret void
  })");
  const auto name = [&](int i) { return trial.kernel.signature.parameters[i].name; };
  trial.buffer(name(0), 2).integer(name(1), pow2(30));
  EXPECT_EQ(trial.integer(name(2), 0).faults(), Faults{});
  EXPECT_EQ(trial.integer(name(2), 1).faults(), Faults{"overflow"});
}

TEST(Arithmetic, DivisionNeverTrapsTheProcess) {
  Trial trial("__global__ void k(int *x, int a, int b) { x[a % b] = 0; }");
  trial.buffer("x", 1).integer("a", -pow2(31));
  EXPECT_EQ(trial.integer("b", 0).faults(), Faults{"zero-divisor line 1"});
  EXPECT_EQ(trial.integer("b", -1).faults(), Faults{"overflow line 1"});
}

TEST(Arithmetic, ShiftsAndConversionsClampAsOnAGpu) {
  Trial trial(R"(__global__ void k(char *x, unsigned s, int n) {
    x[1u << s] = 0;
    x[(int)(n * 1e30f)] = 0;
  })");
  trial.buffer("x", 1).integer("s", 33).integer("n", 5);
  EXPECT_EQ(trial.faults(), Faults{"out-of-bounds x+2147483647 line 3"});
}

TEST(Arithmetic, SixteenBitFloatsRoundAfterEachStep) {
  for (const auto &[type, limit] : {std::pair("half", 2048), std::pair("bfloat", 256)}) {
    const std::string real = type;
    Trial trial("define ptx_kernel void @k(ptr %x, i32 %n) {\n%a = sitofp i32 %n to " + real +
                "\n%b = fadd " + real + " %a, 1.0\n%c = fadd " + real + " %b, 1.0\n%i = fptosi " +
                real + " %c to i32\n%p = getelementptr i8, ptr %x, i32 %i\n" +
                "store i8 0, ptr %p\nret void\n}");
    const auto &parameters = trial.kernel.signature.parameters;
    trial.buffer(parameters[0].name, 1).integer(parameters[1].name, limit);
    ASSERT_EQ(trial.faults().size(), 1U) << trial.outcome.stopped;
    EXPECT_TRUE(trial.outcome.faults[0].byteOffset == limit);
  }
}

TEST(Unmodelled, NothingThatDependsOnAnApproximationIsRecorded) {
  Trial trial(R"(__global__ void k(int *x, int *y, float f) {
    int guess = __sinf(f);
    x[guess - 1] = 0;
    int chosen = 0;
    while (guess++ == 0)
      chosen = x[-1] + 9;
    y[chosen - 1] = 0;
    __shared__ int kept[2];
    kept[threadIdx.x] = guess;
    y[kept[0] - 7] = 0;
    y[4] = 0;
  })");
  EXPECT_EQ(trial.buffer("x", 4).buffer("y", 4).faults(), Faults{"out-of-bounds y+16 line 11"});
}

TEST(Unmodelled, SkippedCodeMayHaveWrittenMemory) {
  Trial trial(R"(__global__ void k(int *x, int *y, float f) {
    if (__cosf(f) > 0.5f)
      x[0] = 1;
    y[x[0] - 1] = 0;
  })");
  EXPECT_EQ(trial.buffer("x", 4).buffer("y", 4).faults(), Faults{});
}

TEST(Unmodelled, AThreadStopsAtAnUnknownCallOrAFalseAssumption) {
  Trial trial(R"(extern "C" __device__ void abort_process();
  __global__ void k(int *x, int n) {
    if (n == 0) abort_process();
    __builtin_assume(n != 1);
    if (n == 2) __builtin_unreachable();
    if (n == 3) __trap();
    x[1] = 0;
  })");
  trial.buffer("x", 1);
  for (const int n : {0, 2}) {
    EXPECT_EQ(trial.integer("n", n).faults(), Faults{});
    EXPECT_NE(trial.outcome.stopped, "");
  }
  EXPECT_EQ(trial.integer("n", 1).faults(), Faults{"broken-promise line 4"});
  EXPECT_EQ(trial.integer("n", 3).faults(), Faults{"trap line 6"});
  EXPECT_EQ(trial.integer("n", 4).faults(), Faults{"out-of-bounds x+4 line 7"});
}

TEST(Unmodelled, WhatAnMbarrierWaitsForIsNotRead) {
  Trial trial(R"(__global__ void k(int *x, int *y) {
    __shared__ long long ready;
    __shared__ int handed;
    if (threadIdx.x == 1) {
      handed = 0;
      return;
    }
    asm volatile("{ .reg .pred p; again: mbarrier.test_wait.parity.shared.b64 p, [%0], 0;"
                 "@!p bra again; }" :: "r"((unsigned)__cvta_generic_to_shared(&ready)));
    x[handed] = 0;
    y[1] = 0;
  })");
  EXPECT_EQ(trial.threads(2).buffer("x", 1).buffer("y", 1).faults(),
            Faults{"out-of-bounds y+4 line 11"});
}

TEST(Unmodelled, UnknownContentsLeaveTheFaultsThatNeedNone) {
  Trial trial(R"(__global__ void k(int *ids, int *x) {
    x[ids[0] - 1] = 0;
    x[1] = 0;
  })");
  EXPECT_EQ(trial.buffer("ids", 1).buffer("x", 1).faults().size(), 2U);
  trial.scenario.unknownContents = true;
  EXPECT_EQ(trial.faults(), Faults{"out-of-bounds x+4 line 3"});
}

TEST(Unmodelled, TheBudgetEndsAnEndlessLoop) {
  Trial trial("__global__ void k(volatile int *flag) { while (*flag == 0) {} flag[1] = 0; }");
  trial.buffer("flag", 1).scenario.steps = 100'000;
  EXPECT_EQ(trial.faults(), Faults{});
  EXPECT_EQ(trial.outcome.stopped, "the replay ran out of steps");
}

} // namespace
} // namespace kcheck::replay

#include "Harness.h"

#include <gtest/gtest.h>

namespace kcheck::effects::test {
namespace {

/// %start encodes the address of @s + 2048, and `body` makes %descriptor from it. The tile has 128
/// rows; its atoms are 4096 bytes apart in the leading dimension and 1024 in the other.
Lines reads(const std::string &body, bool transposed, uint64_t n, const std::string &layout = "e") {
  return Lowered(R"(define void @k(i32 %n) {
    %tile = getelementptr i8, ptr addrspace(3) @s, i32 2048
    %address = ptrtoint ptr addrspace(3) %tile to i32
    %masked = and i32 %address, 262143
    %units = lshr i32 %masked, 4
    %start = zext i32 %units to i64
    %fields = or i64 %start, u0x4000004001000000
    %wide = sext i32 %n to i64
    )" + body + R"(
    call void asm "wgmma.mma_async.m64n128k16.f32.f16.f16 {_}, {0}, $0, 1, 1, 1, $1;", "l,n"(i64 %descriptor, i1 )" +
                     (transposed ? "true" : "false") + ")\n ret void }",
                 layout)
      .run({n})
      .events;
}

Lines unknown() { return {"unknown wgmma.mma_async.m64n128k16.f32.f16.f16"}; }

TEST(Descriptor, StepWithinALineReadsTheSameLines) {
  const char *step = "%twice = shl i32 %n, 1\n %step = sext i32 %twice to i64\n %descriptor = add "
                     "i64 %fields, %step";
  EXPECT_EQ(reads(step, false, 0), Lines{"read s+2048 16384/16 async"});
  EXPECT_EQ(reads(step, false, 3), Lines{"read s+2048 16384/16 async"});
  EXPECT_EQ(reads(step, false, 4), Lines{"read s+2176 16384/16 async"});
  EXPECT_EQ(reads(step, true, 64), Lines{"read s+4096 6144/16 async"});
}

TEST(Descriptor, StepsMayGoBackwardsOrStraddleALine) {
  EXPECT_EQ(reads("%descriptor = add i64 %fields, -64", false, 0),
            Lines{"read s+1024 16384/16 async"});
  EXPECT_EQ(reads("%descriptor = add i64 %wide, %fields", false, 7),
            Lines{"read s+2048 16512/16 async"});
}

TEST(Descriptor, StepThatReachesTheOtherFieldsLeavesSharedMemory) {
  const char *step = "%descriptor = add i64 %fields, %wide";
  EXPECT_EQ(reads(step, true, 1 << 28), Lines{"read s+4294969344 6144/16 async"});
  EXPECT_EQ(reads(step, true, 1 << 28, "e-p3:32:32"), unknown());
}

TEST(Descriptor, UnknownWithoutAFixedSwizzleOrAnAddress) {
  EXPECT_EQ(reads("%mode = shl i64 %wide, 62\n %descriptor = add i64 %start, %mode", false, 1),
            unknown());
  EXPECT_EQ(reads("%low = and i64 %wide, 16383\n %descriptor = or i64 %low, u0x4000004001000000",
                  false, 1),
            unknown());
  EXPECT_EQ(reads("%descriptor = and i64 %fields, -2", false, 1), unknown());
}

} // namespace
} // namespace kcheck::effects::test

#include "Harness.h"

#include <gtest/gtest.h>

#include <bit>

namespace kcheck::effects::test {
namespace {

std::optional<uint64_t> compute(const std::string &ptx, const std::vector<uint64_t> &arguments = {},
                                unsigned thread = 0) {
  Trace trace = Lowered(assemblyFunction(ptx, 32, std::vector<unsigned>(arguments.size(), 32)))
                    .run(arguments, thread);
  EXPECT_EQ(trace.events, Lines{}) << ptx;
  return trace.result;
}

/// Calls a declared function with constant arguments.
std::optional<uint64_t> call(const std::string &type, const std::string &name,
                             const std::string &parameters, const std::string &arguments) {
  Trace trace = Lowered("declare " + type + " @" + name + "(" + parameters + ")\ndefine " + type +
                        " @k() {\n %r = call " + type + " @" + name + "(" + arguments + ")\n ret " +
                        type + " %r\n}")
                    .run();
  EXPECT_EQ(trace.events, Lines{}) << name;
  return trace.result;
}

uint32_t bits(float number) { return std::bit_cast<uint32_t>(number); }

TEST(Compute, ShiftsClampTheirAmount) {
  EXPECT_EQ(compute("shl.b32 $0, $1, $2;", {1, 31}), 0x80000000);
  EXPECT_EQ(compute("shl.b32 $0, $1, $2;", {1, 32}), 0);
  EXPECT_EQ(compute("shr.u32 $0, $1, 33;", {0x80000000}), 0);
  EXPECT_EQ(compute("shr.s32 $0, $1, $2;", {0x80000000, 200}), 0xffffffff);
}

TEST(Compute, EveryTruthTable) {
  for (unsigned table = 0; table < 256; ++table)
    EXPECT_EQ(compute("lop3.b32 $0, $1, $2, $3, " + std::to_string(table) + ";",
                      {0xf0f0f0f0, 0xcccccccc, 0xaaaaaaaa}),
              table * 0x01010101);
}

TEST(Compute, DivisionTruncates) {
  EXPECT_EQ(compute("div.s32 $0, $1, 2;", {0xfffffff9}), 0xfffffffd);
  EXPECT_EQ(compute("rem.s32 $0, $1, 2;", {0xfffffff9}), 0xffffffff);
  EXPECT_EQ(compute("div.u32 $0, $1, 2;", {0xfffffff9}), 0x7ffffffc);
}

TEST(Compute, DivisionByConstantZeroStaysVisible) {
  Lowered kernel(assemblyFunction("div.u32 $0, 1, 0;", 32, {}));
  EXPECT_NE(kernel.text().find("udiv i32 1, 0"), std::string::npos);
}

TEST(Compute, PacksAndUnpacks) {
  EXPECT_EQ(
      compute("{.reg .b16 lo, hi; mov.b32 {lo, hi}, $1; mov.b32 $0, {hi, lo};}", {0x11112222}),
      0x22221111);
  EXPECT_EQ(compute("{.reg .b8 b<4>; mov.b32 {b0, _, b2, b3}, $1; mov.b32 $0, {b3, b2, 0, b0};}",
                    {0x04030201}),
            0x01000304);
}

TEST(Compute, Literals) {
  EXPECT_EQ(compute("mov.u32 $0, 010;"), 8);
  EXPECT_EQ(compute("mov.u32 $0, 0b101U;"), 5);
  EXPECT_EQ(compute("mov.s32 $0, -0x2;"), 0xfffffffe);
  EXPECT_EQ(compute("mov.f32 $0, 0f3FC00000;"), bits(1.5));
  EXPECT_EQ(compute("mov.f32 $0, -2.5e-1;"), bits(-0.25));
}

TEST(Compute, InnerScopesShadow) {
  EXPECT_EQ(compute("{.reg .b32 x; mov.b32 x, 1; /* } */ {.reg .b32 x; mov.b32 x, 2;} // ;\n "
                    "mov.b32 $0, x;}"),
            1);
}

TEST(Compute, FalsePredicateKeepsTheEarlierValue) {
  const char *ptx = "{.reg .pred p; setp.ne.u32 p, $1, 0; mov.u32 $0, 7; @!p div.u32 $0, 9, 3;}";
  EXPECT_EQ(compute(ptx, {1}), 7);
  EXPECT_EQ(compute(ptx, {0}), 3);
  EXPECT_EQ(compute("{.reg .pred p; setp.ne.u32 p, $1, 0; @p mov.u32 $0, 7;}", {0}), std::nullopt);
}

TEST(Compute, LoopsAndForwardBranches) {
  const char *ptx = "{.reg .pred p; .reg .u32 i; mov.u32 $0, 0; mov.u32 i, $1;\n"
                    "$$L_top${:uid}: setp.eq.u32 p, i, 0; @p bra done; add.u32 $0, $0, i;\n"
                    "sub.u32 i, i, 1; bra.uni $$L_top${:uid}; mov.u32 $0, 99; done: }";
  EXPECT_EQ(compute(ptx, {0}), 0);
  EXPECT_EQ(compute(ptx, {4}), 10);
}

TEST(Compute, TiedAndImmediateOperands) {
  Lowered kernel(R"(define i32 @k(i32 %a) {
    %r = call i32 asm "add.s$1 $0, $0, $2;", "=r,n,n,0"(i32 32, i8 -3, i32 %a)
    ret i32 %r })");
  EXPECT_EQ(kernel.run({10}).result, 7);
}

TEST(Compute, LanesFollowTheLinearThreadIndex) {
  EXPECT_EQ(compute("mov.u32 $0, %laneid;", {}, 53), 21);
  EXPECT_EQ(compute("mov.u32 $0, %lanemask_lt;", {}, 35), 7);
  EXPECT_EQ(compute("mov.u32 $0, %lanemask_gt;", {}, 35), 0xfffffff0);
  EXPECT_EQ(compute("mov.u32 $0, %tid.y;", {}, 35), 2);
}

TEST(Compute, WhatIsNotModelledHasNoValue) {
  for (const char *ptx : {"mov.u32 $0, %warpid;", "mov.u32 $0, %smid;", "mov.u32 $0, %clock;",
                          "addc.u32 $0, $1, 0;", "add.rz.f32 $0, $1, $1;", "ex2.approx.f32 $0, $1;",
                          "add.novel.s32 $0, $1, 1;", "add.s16x2 $0, $1, $1;"})
    EXPECT_EQ(compute(ptx, {1}), std::nullopt) << ptx;
}

TEST(Compute, BfloatSumRounds) {
  // 1 + 255/256 lies halfway between two bfloats, and goes to the even one: 2.
  Lowered kernel(assemblyFunction("{.reg .b16 c; mov.b16 c, 0x3f80U; fma.rn.bf16 $0, $1, c, $2;}",
                                  16, {16, 16}));
  EXPECT_EQ(kernel.run({0x3f7f, 0x3f80}).result, 0x4000);
  EXPECT_NE(kernel.text().find("fadd bfloat"), std::string::npos);
}

TEST(Compute, ApproximationsAndFusionAreMarked) {
  auto text = [](const char *ptx) { return Lowered(assemblyFunction(ptx, 32, {32, 32})).text(); };
  EXPECT_NE(text("div.full.f32 $0, $1, $2;").find("fdiv afn"), std::string::npos);
  EXPECT_NE(text("sqrt.approx.f32 $0, $1;").find("call afn"), std::string::npos);
  EXPECT_NE(text("mul.f32 $0, $1, $2;").find("fmul contract"), std::string::npos);
  EXPECT_NE(text("mul.rn.f32 $0, $1, $2;").find("fmul float"), std::string::npos);
  EXPECT_EQ(compute("div.approx.f32 $0, $1, $1;", {bits(0x1p127F)}), 0);
}

TEST(Compute, Intrinsics) {
  EXPECT_EQ(call("i32", "llvm.nvvm.mulhi.i", "i32, i32", "i32 -2, i32 3"), 0xffffffff);
  EXPECT_EQ(call("i32", "llvm.nvvm.f2i.rn.ftz", "float", "float 2.5"), 2);
  EXPECT_EQ(call("i32", "llvm.nvvm.f2ui.rz", "float", "float -2.5"), 0);
  EXPECT_EQ(call("float", "llvm.nvvm.floor.f", "float", "float -0.5"), bits(-1));
  EXPECT_EQ(call("float", "llvm.nvvm.round.f", "float", "float 2.5"), bits(2));
  EXPECT_EQ(call("float", "llvm.nvvm.saturate.f", "float", "float 2.5"), bits(1));
  EXPECT_EQ(call("i32", "llvm.nvvm.fshl.clamp.i32", "i32, i32, i32", "i32 1, i32 -1, i32 4"), 0x1f);
  EXPECT_EQ(call("i32", "llvm.nvvm.flo.u.i32", "i32, i1", "i32 8, i1 false"), 3);
  EXPECT_EQ(call("i32", "llvm.nvvm.flo.u.i32", "i32, i1", "i32 8, i1 true"), 28);
  EXPECT_EQ(call("i32", "llvm.nvvm.read.ptx.sreg.warpsize", "", ""), 32);
  EXPECT_EQ(call("i32", "llvm.nvvm.read.ptx.sreg.lanemask.le", "", ""), 1);
  EXPECT_EQ(call("float", "llvm.exp2.f32", "float", "float 2.0"), std::nullopt);
}

TEST(Compute, Libdevice) {
  EXPECT_EQ(call("i32", "__nv_min", "i32, i32", "i32 -1, i32 3"), 0xffffffff);
  EXPECT_EQ(call("i32", "__nv_umin", "i32, i32", "i32 -1, i32 3"), 3);
  EXPECT_EQ(call("i32", "__nv_mul24", "i32, i32", "i32 16777218, i32 3"), 6);
  EXPECT_EQ(call("i32", "__nv_ffs", "i32", "i32 0"), 0);
  EXPECT_EQ(call("i32", "__nv_ffsll", "i64", "i64 4294967296"), 33);
  EXPECT_EQ(call("i32", "__nv_rhadd", "i32, i32", "i32 2147483647, i32 2"), 0x40000001);
  EXPECT_EQ(call("i32", "__nv_byte_perm", "i32, i32, i32", "i32 129, i32 2, i32 4424"), 0x0281);
  EXPECT_EQ(call("i32", "__nv_float2int_rd", "float", "float -0.5"), 0xffffffff);
  EXPECT_EQ(call("float", "__nv_roundf", "float", "float 2.5"), bits(3));
  EXPECT_EQ(call("float", "__nv_copysignf", "float, float", "float 2.0, float -1.0"), bits(-2));
  EXPECT_EQ(call("float", "__nv_sinf", "float", "float 0.0"), std::nullopt);
}

TEST(Compute, AddressSpaceIsKnownWhereTheObjectIs) {
  auto test = [](const std::string &space, const std::string &pointer) {
    return Lowered(R"(define i1 @k(ptr %parameter) {
      %shared = addrspacecast ptr addrspace(3) @s to ptr
      %loaded = load ptr, ptr %parameter
      %r = call i1 @llvm.nvvm.isspacep.)" +
                   space + "(ptr " + pointer + ")\n ret i1 %r }")
        .run({256})
        .result;
  };
  EXPECT_EQ(test("shared", "%shared"), 1);
  EXPECT_EQ(test("global", "%shared"), 0);
  EXPECT_EQ(test("shared", "%parameter"), 0);
  EXPECT_EQ(test("global", "%parameter"), 1);
  EXPECT_EQ(test("global", "null"), std::nullopt);
  EXPECT_EQ(test("shared", "%loaded"), std::nullopt);
}

TEST(Compute, OnlyTheChosenSideOfASettingRemains) {
  Lowered kernel(R"(@name = private constant [11 x i8] c"__CUDA_FTZ\00"
    declare i32 @__nvvm_reflect(ptr)
    define i32 @k() {
      %setting = call i32 @__nvvm_reflect(ptr @name)
      %off = icmp eq i32 %setting, 0
      br i1 %off, label %keeps, label %flushes
    keeps: ret i32 1
    flushes: ret i32 2 }
    !llvm.module.flags = !{!0}
    !0 = !{i32 4, !"nvvm-reflect-ftz", i32 1})");
  EXPECT_EQ(kernel.run().result, 2);
  EXPECT_EQ(kernel.lowered->size(), 2U);
}

} // namespace
} // namespace kcheck::effects::test

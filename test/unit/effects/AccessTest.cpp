#include "Harness.h"

#include <gtest/gtest.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>

namespace kcheck::effects::test {
namespace {

/// $0 is a result, $1 points into @g, $2 is the 32-bit address of @s, $3 and $4 are the parameters.
std::string statement(const std::string &ptx) {
  return R"(define i32 @k(i32 %n, i1 %p) {
    %shared = ptrtoint ptr addrspace(3) @s to i32
    %r = call i32 asm sideeffect ")" +
         ptx + R"(", "=r,l,r,r,b"(ptr addrspace(1) @g, i32 %shared, i32 %n, i1 %p)
    ret i32 %r })";
}

/// What a thread does. The footprint for a GPU must say the same of its accesses.
Lines events(const std::string &ir, const std::vector<uint64_t> &arguments = {},
             unsigned thread = 0) {
  Lowered kernel(ir);
  Lines all = kernel.run(arguments, thread).events, accesses;
  std::ranges::copy_if(all, std::back_inserter(accesses), [](const std::string &event) {
    return event.starts_with("read") || event.starts_with("write") || event.starts_with("atomic");
  });
  bool modelled = kernel.text().find("kcheck.unknown") == std::string::npos &&
                  std::ranges::none_of(
                      all, [](const std::string &event) { return event.starts_with("unknown"); });
  EXPECT_EQ(kernel.predict(arguments, thread), modelled ? std::optional(accesses) : std::nullopt)
      << ir;
  return all;
}

Lines does(const std::string &ptx, uint64_t n = 0, bool p = true, unsigned thread = 0) {
  return events(statement(ptx), {n, p}, thread);
}

/// The parser declares intrinsics by itself.
Lines calls(const std::string &body, const std::string &declarations = "") {
  return events(declarations + "\ndefine void @k() {\n" + body + "\n ret void }");
}

TEST(Access, LoadsAndStoresNeedTheAlignmentOfTheWholeVector) {
  EXPECT_EQ(does("ld.global.nc.L2::128B.v4.b32 {$0, _, _, _}, [ $1 + 32 ];"),
            Lines{"read g+32 16/16"});
  EXPECT_EQ(does("ld.shared::cta.v2.u16 {$0, _}, [$2+-4];"), Lines{"read s+-4 4/4"});
  EXPECT_EQ(does("st.global.L1::evict_last.L2::cache_hint.b8 [$1-1], {$3}, 0;"),
            Lines{"write g+-1 1/1"});
  EXPECT_EQ(does("st.v2.b32 [$1], {$3, 0};"), Lines{"write g+0 8/8"});
  EXPECT_EQ(does("ld.acquire.gpu.global.v2.b32 {$0, _}, [$1];"), Lines{"read g+0 8/8"});
  EXPECT_EQ(does("ld.shared.u32 $0, [s+8];"), Lines{"read s+8 4/4"});
}

TEST(Access, NarrowLoadsExtendByTheirType) {
  EXPECT_EQ(Lowered(statement("ld.global.s8 $0, [$1];")).run({0, 0}).result, 0xffffff81);
  EXPECT_EQ(Lowered(statement("ld.global.u8 $0, [$1];")).run({0, 0}).result, 0x81);
}

TEST(Access, FalsePredicateTouchesNothingAndKeepsTheRegister) {
  const char *ptx = "mov.u32 $0, $3; @$4 ld.global.b32 {$0}, [$1];";
  EXPECT_EQ(does(ptx, 5, false), Lines{});
  EXPECT_EQ(does(ptx, 5, true), Lines{"read g+0 4/4"});
  EXPECT_EQ(Lowered(statement(ptx)).run({5, 0}).result, 5);
  EXPECT_EQ(Lowered(statement(ptx)).run({5, 1}).result, 0x81818181);
}

TEST(Access, ConstantPredicateNeedsNoBranch) {
  Lowered kernel(R"(define void @k() {
    call void asm "@$1 st.b8 [$0], 0; @!$1 st.b8 [$0+1], 0;", "l,b"(ptr addrspace(1) @g, i1 true)
    ret void })");
  EXPECT_EQ(kernel.lowered->size(), 1U);
  EXPECT_EQ(kernel.run().events, Lines{"write g+0 1/1"});
}

TEST(Access, OrderingIsKept) {
  auto has = [](const char *ptx, const char *ir) {
    return Lowered(statement(ptx)).text().find(ir) != std::string::npos;
  };
  EXPECT_TRUE(has("ld.volatile.global.u32 $0, [$1];", "load volatile"));
  EXPECT_TRUE(has("st.release.cta.global.u32 [$1], $3;", "syncscope(\"block\") release"));
  EXPECT_TRUE(has("atom.global.acq_rel.sys.min.s32 $0, [$1], $3;", "atomicrmw min"));
  EXPECT_TRUE(has("atom.global.inc.u32 $0, [$1], $3;", "atomicrmw uinc_wrap"));
}

TEST(Access, Atomics) {
  EXPECT_EQ(does("atom.shared.cas.b32 $0, [$2+4], 1, 2;"), Lines{"atomic s+4 4/4"});
  EXPECT_EQ(does("red.global.add.noftz.f16x2 [$1], $3;"), Lines{"atomic g+0 4/4"});
  EXPECT_EQ(does("red.global.add.v4.f32 [$1], {$3, $3, $3, $3};"), Lines{"atomic g+0 16/16"});
  EXPECT_EQ(calls("call i64 @llvm.nvvm.atomic.max.gen.i.cta.i64.p1(ptr addrspace(1) @g, i64 1)"),
            Lines{"atomic g+0 8/8"});
  EXPECT_EQ(
      calls("call i32 @llvm.nvvm.atomic.cas.gen.i.sys.i32.p1(ptr addrspace(1) @g, i32 1, i32 2)"),
      Lines{"atomic g+0 4/4"});
}

TEST(Access, AddressesPassThroughConversions) {
  EXPECT_EQ(
      does("{.reg .u64 a; .reg .u32 b; cvt.u64.u32 a, $2; cvta.shared.u64 a, s; add.u64 a, a, 8;"
           "cvta.to.shared.u64 a, a; cvt.u32.u64 b, a; ld.shared.u32 $0, [b];}"),
      Lines{"read s+8 4/4"});
}

TEST(Access, AsynchronousCopyReadsOnlyItsSourceSize) {
  const char *sized = "cp.async.cg.shared.global [$2], [$1], 16, $3;";
  EXPECT_EQ(does(sized, 0), Lines{"write s+0 16/16 async"});
  EXPECT_EQ(does(sized, 6),
            (Lines{"write s+0 16/16 async", "read g+0 6/16 async", "write s+0 6/16 async"}));
  EXPECT_EQ(does("cp.async.ca.shared.global [$2], [$1], 4, $4;"), Lines{"write s+0 4/4 async"});
  Lines whole{"read g+0 8/8 async", "write s+0 8/8 async"};
  EXPECT_EQ(does("cp.async.ca.shared.global.L2::cache_hint [$2], [$1], 8, 0;"), whole);
  EXPECT_EQ(calls("call void @llvm.nvvm.cp.async.ca.shared.global.8(ptr addrspace(3) @s, ptr "
                  "addrspace(1) @g)"),
            whole);
}

TEST(Access, BulkCopies) {
  Lines inwards{"read g+0 64/16 async", "write s+0 64/16 async", "atomic s+64 8/8 async"};
  EXPECT_EQ(does("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [$2], [$1], "
                 "$3, [$2+64];",
                 64),
            inwards);
  EXPECT_EQ(calls("%b = getelementptr i8, ptr addrspace(3) @s, i32 64\n"
                  "call void @llvm.nvvm.cp.async.bulk.global.to.shared.cta(ptr addrspace(3) @s, "
                  "ptr addrspace(3) %b, ptr addrspace(1) @g, i32 64, i64 0, i1 false)"),
            inwards);
  EXPECT_EQ(does("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.f32 [$1], [$2], 32;"),
            (Lines{"read s+0 32/16 async", "atomic g+0 32/16 async"}));
}

TEST(Access, IntrinsicsHaveTheRangesOfTheirInstructions) {
  EXPECT_EQ(calls("call void @llvm.nvvm.barrier.cta.arrive.count(i32 16, i32 0)"),
            (Lines{"needs a number from 0 to 15", "needs a thread count above 0",
                   "barrier barrier.cta.arrive.count 16 0"}));
  EXPECT_EQ(calls("call void @llvm.nvvm.mbarrier.init.shared(ptr addrspace(3) @s, i32 0)").at(0),
            "needs a count from 1 to 1048575");
  EXPECT_EQ(calls("call void @llvm.nvvm.cp.async.bulk.prefetch.L2(ptr addrspace(1) @g, i32 24, "
                  "i64 0, i1 false)"),
            Lines{"needs a size that is a multiple of 16"});
}

TEST(Access, CacheLinesAndPrefetches) {
  EXPECT_EQ(does("discard.global.L2 [$1+128], 128;"), Lines{"write g+128 128/128"});
  EXPECT_EQ(does("applypriority.global.L2::evict_normal [$1], 128;"), Lines{"read g+0 128/128"});
  EXPECT_EQ(does("prefetch.global.L2 [$1];"), Lines{});
}

TEST(Access, OnlyTheFirstLanesNameRowsOfAMatrix) {
  const char *two = "ldmatrix.sync.aligned.x2.m8n8.trans.shared.b16 {$0, _}, [$2];";
  EXPECT_EQ(does(two, 0, true, 47), Lines{"read s+0 16/16"});
  EXPECT_EQ(does(two, 0, true, 48), Lines{});
  const char *one = "stmatrix.sync.aligned.m8n8.x1.shared.b16 [$2], {$3};";
  EXPECT_EQ(does(one, 0, true, 7), Lines{"write s+0 16/16"});
  EXPECT_EQ(does(one, 0, true, 8), Lines{});
}

TEST(Access, WmmaSpansItsStridedLines) {
  EXPECT_EQ(
      calls("call {i32, i32, i32, i32} @llvm.nvvm.wmma.m16n16k16.load.a.row.stride.bf16.p1(ptr "
            "addrspace(1) @g, i32 64)"),
      Lines{"read g+0 1952/16"});
  std::string store =
      "call void @llvm.nvvm.wmma.m32n8k16.store.d.col.stride.f32.p3(ptr addrspace(3) @s";
  for (int i = 0; i < 8; ++i)
    store += ", float 0.0";
  EXPECT_EQ(calls(store + ", i32 40)"), Lines{"write s+0 1248/32"});
  EXPECT_EQ(calls(store + ", i32 33)"), (Lines{"write s+0 1052/32", "write s+132 128/16"}));
  EXPECT_EQ(does("wmma.load.b.sync.aligned.col.m8n8k32.global.s4 {$0}, [$1];"),
            Lines{"read g+0 128/4"});
}

TEST(Access, MaskedLanesAreSkipped) {
  EXPECT_EQ(events(R"(define void @k(i1 %p) {
    %mask = insertelement <3 x i1> <i1 true, i1 false, i1 false>, i1 %p, i32 2
    %v = call <3 x i32> @llvm.masked.load.v3i32.p1(ptr addrspace(1) align 16 @g, <3 x i1> %mask, <3 x i32> zeroinitializer)
    call void @llvm.masked.store.v3i32.p3(<3 x i32> %v, ptr addrspace(3) align 4 @s, <3 x i1> <i1 false, i1 true, i1 false>)
    ret void })",
                   {1}),
            (Lines{"read g+0 4/16", "read g+8 4/8", "write s+4 4/4"}));
}

TEST(Access, MathStoresThroughItsPointers) {
  EXPECT_EQ(calls("call double @__nv_frexp(double 1.0, ptr addrspace(1) @g)",
                  "declare double @__nv_frexp(double, ptr addrspace(1))"),
            Lines{"write g+0 4/4"});
}

TEST(Access, PrintfIsUnknownOnlyWithStringsOfUnknownLength) {
  auto print = [](const std::string &format, const std::string &argument) {
    Lines all = calls("%list = alloca ptr\n store ptr " + argument +
                          ", ptr %list\n call i32 @vprintf(ptr @format, ptr %list)",
                      "declare i32 @vprintf(ptr, ptr)\n@name = external global i8\n@format = "
                      "private constant [5 x i8] c\"" +
                          format + "\\00\"");
    return all.back() == "unknown vprintf";
  };
  EXPECT_FALSE(print("%%s ", "@name"));
  EXPECT_FALSE(print("%-3s", "@format"));
  EXPECT_TRUE(print("%-3s", "@name"));
}

TEST(Access, BarriersAndWarps) {
  EXPECT_EQ(does("bar.sync 1, $3;", 64), Lines{"barrier barrier.cta.sync.aligned.count 1 64"});
  EXPECT_EQ(does("barrier.sync 0;"), Lines{"barrier barrier.cta.sync.all 0"});
  EXPECT_EQ(does("bar.red.popc.u32 $0, 0, !$4;"),
            Lines{"barrier barrier.cta.red.popc.aligned.all 0 0"});
  EXPECT_EQ(does("shfl.sync.down.b32 $0, $3, 2, 31, 255;", 9), Lines{"shuffle down 255 9 2"});
  EXPECT_EQ(calls("call float @llvm.nvvm.shfl.sync.bfly.f32(i32 3, float 0.0, i32 1, i32 31)"),
            Lines{"shuffle bfly 3 0 1"});
  EXPECT_EQ(does("vote.sync.ballot.b32 $0, $4, 15;"), Lines{"warp vote.ballot.sync 15 1"});
  EXPECT_EQ(does("redux.sync.min.u32 $0, $3, 15;", 2), Lines{"warp redux.sync.umin 2 15"});
  EXPECT_EQ(does("@$4 trap;"), Lines{"trap trap"});
  EXPECT_EQ(does("cp.async.commit_group; cp.async.wait_group 0;"),
            (Lines{"ordering cp.async.commit_group", "ordering cp.async.wait_group"}));
}

TEST(Access, ShuffleReadsOneLaneOfItsSegment) {
  auto reads = [](const std::string &mode, const std::string &operands, unsigned thread) {
    std::string event =
        does("shfl.sync." + mode + ".b32 $0, $3, " + operands + ", -1;", 0, true, thread).at(0);
    return std::stoi(event.substr(event.rfind(' ')));
  };
  EXPECT_EQ(reads("up", "2, 0x1800", 42), 8);
  EXPECT_EQ(reads("up", "2, 0x1800", 41), 9);
  EXPECT_EQ(reads("down", "2, 0x181f", 13), 15);
  EXPECT_EQ(reads("down", "2, 0x181f", 14), 14);
  EXPECT_EQ(reads("bfly", "8, 0x181f", 9), 1);
  EXPECT_EQ(reads("bfly", "8, 0x181f", 1), 1);
  EXPECT_EQ(reads("idx", "11, 0x181f", 20), 19);
}

TEST(Access, ShuffleSaysWhetherItsSourceIsInTheSegment) {
  Lowered kernel(statement(
      "{.reg .pred p; shfl.sync.down.b32 $0|p, $3, 2, 0x181f, -1; selp.u32 $0, 1, 0, p;}"));
  EXPECT_EQ(kernel.run({0, 0}, 13).result, 1);
  EXPECT_EQ(kernel.run({0, 0}, 14).result, 0);
}

TEST(Access, LoopThatOnlyWaitsIsOneWait) {
  std::string poll = "{.reg .pred ready; spin: mbarrier.try_wait.parity.b64 ready, [$1+8], $3;";
  Lines once{"atomic g+8 8/8", "ordering mbarrier.try_wait.parity.b64"};
  EXPECT_EQ(does(poll + "@ready bra out; nanosleep.u32 5; bra spin; out: }"), once);
  EXPECT_EQ(does(poll + "@!ready bra.uni spin; }"), once);
  once.emplace_back("undecided branch");
  EXPECT_EQ(does(poll + "@ready bra spin; }"), once);
  EXPECT_EQ(does(poll + "@ready bra out; add.u32 $2, $2, 1; bra spin; out: }"), once);
}

TEST(Access, ExitEndsTheThread) {
  Lowered kernel(R"(define void @k(i1 %p) {
    call void asm "@$1 exit; st.b8 [$0], 0;", "l,b"(ptr addrspace(1) @g, i1 %p)
    ret void })");
  EXPECT_EQ(kernel.run({1}).events, Lines{});
  EXPECT_EQ(kernel.run({0}).events, Lines{"write g+0 1/1"});
}

TEST(Access, WhatIsNotUnderstoodIsUnknownAndNamed) {
  for (std::string ptx :
       {"cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [$1, {$3}], [$2];",
        "ld.global.novel.b32 $0, [$1];", "ld.param.b32 $0, [$1];", "ld.shared.b32 $0, [$1];",
        "ld.global.b32 $0, [$2];", "st.global.v2.b32 [$1], {$3};", "st.b32 [elsewhere], 0;",
        "st.bulk.weak.shared::cta [$3], 8, 0;", "bra elsewhere;", "mov.u32 elsewhere, 0;",
        "wgmma.mma_async.sync.aligned.m64n8k8.f32.tf32.tf32 {$0}, {0}, 0, 1, 1, 1;"})
    EXPECT_EQ(does(ptx), Lines{"unknown " + ptx.substr(0, ptx.find(' '))});
  EXPECT_EQ(does("call (x), f, ($3);"), Lines{"unknown asm(\"call (x), f, ($3);\")"});
  EXPECT_EQ(calls("call void @_Z4stepi(i32 1)", "declare void @_Z4stepi(i32) memory(none)"),
            Lines{"unknown step(int)"});
  EXPECT_EQ(calls("call void @k()"), Lines{"unknown k"});
  EXPECT_EQ(calls("call void null()"), Lines{"unknown an indirect call"});
}

TEST(Access, FootprintRefusesAnAddressThatTheInstructionLoads) {
  Lowered kernel(statement("{.reg .b64 a; ld.global.b64 a, [$1]; ld.global.b32 $0, [a];}"));
  unsigned before = kernel.original->getInstructionCount();
  EXPECT_EQ(kernel.predict({0, 0}), std::nullopt);
  EXPECT_EQ(kernel.original->getInstructionCount(), before);
}

TEST(Access, LoweredInstructionsKnowTheirOrigin) {
  Lowered kernel(statement("@$4 st.global.b32 [$1+4], $3; mov.u32 $0, 1;"));
  for (const llvm::Instruction &instruction : llvm::instructions(*kernel.lowered))
    EXPECT_EQ(originOf(instruction), llvm::isa<llvm::PtrToIntInst>(instruction) ? 0
                                     : llvm::isa<llvm::ReturnInst>(instruction) ? 2
                                                                                : 1);
}

} // namespace
} // namespace kcheck::effects::test

#include "analyzer/effects/IndexFlow.h"
#include "Harness.h"

#include <gtest/gtest.h>

namespace kcheck::effects::test {
namespace {

class Flow {
public:
  explicit Flow(const std::string &body, const std::string &globals = "")
      : kernel(globals + "\ndefine void @k(ptr %out, i32 %a, i32 %b, i32 %i) {\nentry:\n" + body +
               "\n}"),
        flow(*kernel.lowered) {}

  bool feeds(llvm::StringRef name) const { return flow.feeds(kernel.value(name)); }
  bool guards(llvm::StringRef block) const {
    return flow.isGuard(*llvm::cast<llvm::BasicBlock>(kernel.value(block)).getTerminator());
  }

private:
  Lowered kernel;
  IndexFlow flow;
};

std::string choiceThen(const std::string &use) {
  return R"(%sum = add nsw i32 %a, %b
    %positive = icmp sgt i32 %sum, 0
    br i1 %positive, label %yes, label %join
  yes: br label %join
  join: %v = phi i32 [1, %yes], [0, %entry]
  )" + use +
         "\n ret void";
}

TEST(IndexFlow, BranchThatOnlyChoosesDataIsNoGuard) {
  Flow flow(choiceThen("%p = getelementptr i32, ptr %out, i32 %i\n store i32 %v, ptr %p"));
  EXPECT_FALSE(flow.guards("entry"));
  EXPECT_FALSE(flow.feeds("sum"));
  EXPECT_TRUE(flow.feeds("i"));
}

TEST(IndexFlow, BranchThatChoosesAnIndexIsAGuard) {
  Flow flow(choiceThen("%p = getelementptr i32, ptr %out, i32 %v\n store i32 %i, ptr %p"));
  EXPECT_TRUE(flow.guards("entry"));
  EXPECT_TRUE(flow.feeds("sum"));
  EXPECT_FALSE(flow.feeds("i"));
}

TEST(IndexFlow, EveryEnclosingBranchGuardsAnEffect) {
  for (std::string effect : {"store i8 0, ptr %out", "call void @llvm.trap()", "call void null()",
                             "call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)"}) {
    Flow flow(R"(switch i32 %a, label %done [i32 1, label %outer]
    outer: %c = icmp eq i32 %b, 0
      br i1 %c, label %inner, label %done
    inner: )" +
              effect + "\n br label %done\n done: ret void");
    EXPECT_TRUE(flow.guards("entry") && flow.guards("outer")) << effect;
    EXPECT_TRUE(flow.feeds("a") && flow.feeds("b")) << effect;
  }
}

TEST(IndexFlow, LoopExitGuardsOnlyIfSomethingDependsOnTheTripCount) {
  auto loop = [](const std::string &inside, const std::string &after) {
    return Flow(R"(br label %loop
    loop: %n = phi i32 [0, %entry], [%next, %loop]
      %next = add nsw i32 %n, 1
      )" + inside +
                R"(
      %more = icmp slt i32 %next, %a
      br i1 %more, label %loop, label %done
    done: )" + after +
                "\n ret void")
        .guards("loop");
  };
  EXPECT_TRUE(loop("store i8 0, ptr %out", ""));
  EXPECT_FALSE(loop("", "store i32 %next, ptr %out"));
  EXPECT_TRUE(loop("", "%p = getelementptr i8, ptr %out, i32 %next\n store i8 0, ptr %p"));
}

constexpr const char *useAsIndex =
    "\n%p = getelementptr i8, ptr %out, i32 %index\n store i8 0, ptr %p\n ret void";

TEST(IndexFlow, FollowsLocalArraysButNotGlobalMemory) {
  Flow flow(std::string(R"(%indices = alloca [4 x i32]
    %copy = alloca [4 x i32]
    %data = alloca [4 x i32]
    store i32 %a, ptr %indices
    store i32 %b, ptr %data
    store i32 %i, ptr %out
    call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr %indices, i64 16, i1 false)
    %first = load i32, ptr %copy
    %second = load i32, ptr %out
    %index = add i32 %first, %second)") +
            useAsIndex);
  EXPECT_TRUE(flow.feeds("a"));
  EXPECT_FALSE(flow.feeds("b"));
  EXPECT_FALSE(flow.feeds("i"));
}

TEST(IndexFlow, ExternSharedArraysAreOne) {
  Flow flow(
      std::string(R"(%address = ptrtoint ptr addrspace(3) @other to i32
    call void asm "st.shared.b32 [$0], $1;", "r,r"(i32 %address, i32 %a)
    store i32 %b, ptr addrspace(3) @fixed
    %index = load i32, ptr addrspace(3) @s)") +
          useAsIndex,
      "@other = external addrspace(3) global [0 x i32]\n@fixed = addrspace(3) global i32 undef");
  EXPECT_TRUE(flow.feeds("a"));
  EXPECT_FALSE(flow.feeds("b"));
}

TEST(IndexFlow, FollowsAnArrayWhoseAddressIsStored) {
  Flow flow(std::string(R"(%array = alloca i32
    %holder = alloca ptr
    store ptr %array, ptr %holder
    %again = load ptr, ptr %holder
    store i32 %a, ptr %again
    %index = load i32, ptr %array)") +
            useAsIndex);
  EXPECT_TRUE(flow.feeds("a"));
}

TEST(IndexFlow, ShufflesAssumptionsAndSizesFeed) {
  Flow flow(
      std::string(R"(%index = call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 -1, i32 %a, i32 0, i32 31)
    %fact = icmp sgt i32 %b, 0
    call void @llvm.assume(i1 %fact)
    %data = mul nsw i32 %a, %a
    %moved = call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 -1, i32 %data, i32 0, i32 31)
    store i32 %moved, ptr %out
    call void @llvm.memset.p0.i32(ptr %out, i8 0, i32 %i, i1 false))") +
      useAsIndex);
  EXPECT_TRUE(flow.feeds("a") && flow.feeds("b") && flow.feeds("i"));
  EXPECT_FALSE(flow.feeds("data"));
}

} // namespace
} // namespace kcheck::effects::test

#include "replay/gpu/FailedIndex.h"

#include <gtest/gtest.h>
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/AsmParser/Parser.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ValueHandle.h>
#include <llvm/Support/SourceMgr.h>

namespace kcheck::replay::gpu {
namespace {

using Found = std::optional<std::pair<int64_t, int64_t>>;

/// `code` computes %fails from %a and %b.
Found blame(const std::string &code, int64_t a, int64_t b) {
  llvm::LLVMContext context;
  llvm::SMDiagnostic error;
  const auto module = llvm::parseAssemblyString(
      "define void @f(i64 %a, i64 %b) {\n" + code +
          "\nbr i1 %fails, label %trap, label %fine\nfine:\nret void\ntrap:\nunreachable\n}",
      error, context);
  if (!module)
    throw std::logic_error(error.getMessage().str());
  llvm::Function &function = *module->getFunction("f");
  instrument::Builder builder(&function.back().back());
  const FailedIndex found = findFailedIndex(builder, function.back().back());
  const std::array<llvm::WeakTrackingVH, 3> results{found.isKnown, found.value, found.limit};
  function.getArg(0)->replaceAllUsesWith(builder.getInt64(a));
  function.getArg(1)->replaceAllUsesWith(builder.getInt64(b));
  for (llvm::Instruction &instruction : llvm::instructions(function))
    if (llvm::Constant *value = ConstantFoldInstruction(&instruction, module->getDataLayout()))
      instruction.replaceAllUsesWith(value);
  const auto number = [&](size_t i) {
    return llvm::cast<llvm::ConstantInt>(results[i])->getSExtValue();
  };
  return number(0) != 0 ? Found({number(1), number(2)}) : std::nullopt;
}

TEST(FailedIndex, IsNotTheMask) {
  const std::string code = R"(%mask = icmp slt i64 %b, 500
    %outside = icmp ugt i64 %a, 99
    %fails = and i1 %outside, %mask)";
  EXPECT_EQ(blame(code, 100, 7), Found({100, 100}));
  EXPECT_EQ(blame(code, -3, 7), Found({-3, 100}));
}

TEST(FailedIndex, IsAsTheProgramGaveItBeforeCountingFromTheEnd) {
  const std::string code = R"(%negative = icmp slt i64 %a, 0
    %added = select i1 %negative, i64 %b, i64 0
    %i = add i64 %added, %a
    %below = icmp slt i64 %i, 0
    %inside = icmp slt i64 %i, %b
    %above = xor i1 %inside, true
    %fails = or i1 %below, %above)";
  EXPECT_EQ(blame(code, -41, 40), Found({-41, 40}));
  EXPECT_EQ(blame(code, 40, 40), Found({40, 40}));
}

TEST(FailedIndex, IsOneLaneOfAVector) {
  const std::string code = R"(%half = insertelement <2 x i64> poison, i64 %a, i64 0
    %both = insertelement <2 x i64> %half, i64 %b, i64 1
    %negative = icmp slt <2 x i64> %both, zeroinitializer
    %added = add <2 x i64> %both, splat (i64 10)
    %i = select <2 x i1> %negative, <2 x i64> %added, <2 x i64> %both
    %outside = icmp ugt <2 x i64> %i, splat (i64 9)
    %bits = bitcast <2 x i1> %outside to i2
    %fails = icmp ne i2 %bits, 0)";
  EXPECT_EQ(blame(code, -11, -10), Found({-11, 10}));
  EXPECT_EQ(blame(code, 9, 12), Found({12, 10}));
}

TEST(FailedIndex, IsOneOfThoseThatAreTestedTogether) {
  const std::string code = R"(%sign = lshr i64 %a, 59
    %added = and i64 %sign, 16
    %i = add i64 %added, %a
    %any = or i64 %i, %b
    %fails = icmp ugt i64 %any, 15)";
  EXPECT_EQ(blame(code, 3, 16), Found({16, 16}));
  EXPECT_EQ(blame(code, -17, 5), Found({-17, 16}));
}

TEST(FailedIndex, IsAbsentFromOtherAssertions) {
  EXPECT_EQ(blame("%fails = icmp ne i64 %a, 24", 23, 0), std::nullopt);
}

} // namespace
} // namespace kcheck::replay::gpu

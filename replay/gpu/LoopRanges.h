#pragma once

#include <llvm/Analysis/InstSimplifyFolder.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

namespace kcheck::replay::gpu {

/// Emits code before a loop that bounds its integers over all its rounds, and those of the loops
/// in it. The bounds hold if all of `conditions` do. They are exact signed 64-bit numbers, so one
/// that fits an integer's own type shows that it never wrapped.
class LoopRanges {
public:
  struct Range {
    llvm::Value *least, *most;
  };

  LoopRanges(llvm::Loop &loop, llvm::ScalarEvolution &evolution);

  /// These add the conditions under which it is so in every round, or return false.
  bool requireAlways(llvm::CmpInst::Predicate predicate, llvm::Value *left, llvm::Value *right);
  bool requireNoOverflow(const llvm::WithOverflowInst &operation);
  /// Of an i1 from before the loop.
  bool require(llvm::Value *condition);

  llvm::IRBuilder<llvm::InstSimplifyFolder> builder;
  llvm::SmallVector<llvm::Value *> conditions;

private:
  /// Of a value taken as signed, or as unsigned.
  std::optional<Range> of(llvm::Value *value, bool isSigned);
  std::optional<Range> of(const llvm::SCEV *expression, bool isSigned);
  /// Of a number that is congruent to the expression.
  std::optional<Range> unwrapped(const llvm::SCEV *expression);
  std::optional<Range> ofOperands(const llvm::SCEVNAryExpr &expression);
  std::optional<Range> ofRecurrence(const llvm::SCEVAddRecExpr &recurrence);
  llvm::Value *mostRepeats(const llvm::Loop &inner);

  llvm::Value *exactly(llvm::Intrinsic::ID operation, llvm::Value *left, llvm::Value *right);
  Range sum(Range left, Range right);
  std::optional<Range> product(Range left, Range right);
  std::optional<Range> fitted(Range range, unsigned bits, bool isSigned);

  llvm::Loop &loop;
  llvm::ScalarEvolution &evolution;
  llvm::SCEVExpander expander;
};

} // namespace kcheck::replay::gpu

#include "replay/gpu/LoopRanges.h"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace kcheck::replay::gpu {

using Range = LoopRanges::Range;

LoopRanges::LoopRanges(Loop &loop, ScalarEvolution &evolution)
    : builder(loop.getHeader()->getContext(),
              InstSimplifyFolder(loop.getHeader()->getDataLayout())),
      loop(loop), evolution(evolution), expander(evolution, "bound") {
  builder.SetInsertPoint(loop.getLoopPreheader()->getTerminator());
}

bool LoopRanges::require(Value *condition) {
  conditions.push_back(condition);
  return condition != builder.getFalse();
}

Value *LoopRanges::exactly(Intrinsic::ID operation, Value *left, Value *right) {
  Value *result = builder.CreateBinaryIntrinsic(operation, left, right);
  require(builder.CreateNot(builder.CreateExtractValue(result, 1)));
  return builder.CreateExtractValue(result, 0);
}

Range LoopRanges::sum(Range left, Range right) {
  return {exactly(Intrinsic::sadd_with_overflow, left.least, right.least),
          exactly(Intrinsic::sadd_with_overflow, left.most, right.most)};
}

std::optional<Range> LoopRanges::product(Range left, Range right) {
  const auto isConstant = [](Range range) {
    return range.least == range.most && isa<ConstantInt>(range.least);
  };
  if (isConstant(right))
    std::swap(left, right);
  if (isConstant(left)) {
    if (cast<ConstantInt>(left.least)->isNegative())
      std::swap(right.least, right.most);
  } else if (!require(builder.CreateIsNotNeg(left.least)) ||
             !require(builder.CreateIsNotNeg(right.least))) {
    return std::nullopt;
  }
  return Range{exactly(Intrinsic::smul_with_overflow, left.least, right.least),
               exactly(Intrinsic::smul_with_overflow, left.most, right.most)};
}

std::optional<Range> LoopRanges::fitted(Range range, unsigned bits, bool isSigned) {
  const int64_t least = isSigned ? minIntN(bits) : 0;
  const int64_t most =
      isSigned || bits == 64 ? maxIntN(bits) : static_cast<int64_t>(maxUIntN(bits));
  if (!require(builder.CreateICmpSGE(range.least, builder.getInt64(least))) ||
      !require(builder.CreateICmpSLE(range.most, builder.getInt64(most))))
    return std::nullopt;
  // This changes nothing, but spares the tests for overflow of what is computed from it.
  const auto narrowed = [&](Value *bound) {
    return builder.CreateIntCast(builder.CreateTrunc(bound, builder.getIntNTy(bits)),
                                 builder.getInt64Ty(), isSigned);
  };
  Value *lower = narrowed(range.least);
  return Range{lower, range.least == range.most ? lower : narrowed(range.most)};
}

Value *LoopRanges::mostRepeats(const Loop &inner) {
  BasicBlock *latch = inner.getLoopLatch();
  if (!latch || !inner.isLoopExiting(latch))
    return nullptr;
  if (const SCEV *count = evolution.getExitCount(&inner, latch); !isa<SCEVCouldNotCompute>(count)) {
    const std::optional<Range> range = of(count, false);
    return range ? range->most : nullptr;
  }
  // LLVM gives no count for `i < n` with a step that might carry i past the end of its type.
  auto *branch = dyn_cast<BranchInst>(latch->getTerminator());
  auto *test =
      branch && branch->isConditional() ? dyn_cast<ICmpInst>(branch->getCondition()) : nullptr;
  if (!test || !test->getOperand(0)->getType()->isIntegerTy())
    return nullptr;
  CmpInst::Predicate stays =
      inner.contains(branch->getSuccessor(0)) ? test->getPredicate() : test->getInversePredicate();
  const SCEV *counter = evolution.getSCEV(test->getOperand(0)),
             *end = evolution.getSCEV(test->getOperand(1));
  if (ICmpInst::isGT(stays) || ICmpInst::isGE(stays)) {
    std::swap(counter, end);
    stays = CmpInst::getSwappedPredicate(stays);
  }
  const auto *recurrence = dyn_cast<SCEVAddRecExpr>(counter);
  if (ICmpInst::isEquality(stays) || !recurrence || recurrence->getLoop() != &inner ||
      !recurrence->isAffine() || !evolution.isLoopInvariant(end, &inner))
    return nullptr;
  const bool isSigned = ICmpInst::isSigned(stays);
  const auto start = of(recurrence->getStart(), isSigned), bound = of(end, isSigned),
             step = of(recurrence->getStepRecurrence(evolution), true);
  if (!start || !bound || !step ||
      !require(builder.CreateICmpSGT(step->least, builder.getInt64(0))) ||
      !fitted(sum(*bound, *step), evolution.getTypeSizeInBits(end->getType()), isSigned))
    return nullptr;
  Value *last = builder.CreateSub(bound->most, builder.getInt64(ICmpInst::isLT(stays)));
  Value *span = exactly(Intrinsic::sadd_with_overflow,
                        exactly(Intrinsic::ssub_with_overflow, last, start->least), step->least);
  return builder.CreateUDiv(
      builder.CreateBinaryIntrinsic(Intrinsic::smax, span, builder.getInt64(0)),
      builder.CreateBinaryIntrinsic(Intrinsic::smax, step->least, builder.getInt64(1)));
}

std::optional<Range> LoopRanges::ofRecurrence(const SCEVAddRecExpr &recurrence) {
  Value *repeats = recurrence.isAffine() ? mostRepeats(*recurrence.getLoop()) : nullptr;
  const auto start = repeats ? unwrapped(recurrence.getStart()) : std::nullopt;
  const auto step = start ? unwrapped(recurrence.getStepRecurrence(evolution)) : std::nullopt;
  const auto way = step ? product(*step, {builder.getInt64(0), repeats}) : std::nullopt;
  return way ? std::optional(sum(*start, *way)) : std::nullopt;
}

std::optional<Range> LoopRanges::ofOperands(const SCEVNAryExpr &expression) {
  const auto *choice = dyn_cast<SCEVMinMaxExpr>(&expression);
  const SCEVTypes kind = expression.getSCEVType();
  std::optional<Range> result;
  for (const SCEV *operand : expression.operands()) {
    const auto next =
        choice ? of(operand, kind == scSMinExpr || kind == scSMaxExpr) : unwrapped(operand);
    if (!next)
      return std::nullopt;
    if (!result) {
      result = next;
    } else if (choice) {
      const Intrinsic::ID pick =
          kind == scSMinExpr || kind == scUMinExpr ? Intrinsic::smin : Intrinsic::smax;
      result = {builder.CreateBinaryIntrinsic(pick, result->least, next->least),
                builder.CreateBinaryIntrinsic(pick, result->most, next->most)};
    } else if (kind == scAddExpr) {
      result = sum(*result, *next);
    } else if (result = product(*result, *next); !result) {
      break;
    }
  }
  return result;
}

std::optional<Range> LoopRanges::unwrapped(const SCEV *expression) {
  if (!expression->getType()->isIntegerTy() ||
      evolution.getTypeSizeInBits(expression->getType()) > 64)
    return std::nullopt;
  if (evolution.isLoopInvariant(expression, &loop))
    return of(expression, true);
  if (const auto *recurrence = dyn_cast<SCEVAddRecExpr>(expression))
    return ofRecurrence(*recurrence);
  if (isa<SCEVAddExpr, SCEVMulExpr, SCEVMinMaxExpr>(expression))
    return ofOperands(*cast<SCEVNAryExpr>(expression));
  if (isa<SCEVZeroExtendExpr, SCEVSignExtendExpr>(expression)) {
    // A mask is an extension of the low bits, which are meant to wrap.
    const SCEV *narrow = expression->operands().front();
    if (evolution.getTypeSizeInBits(narrow->getType()) >= 32)
      return of(narrow, isa<SCEVSignExtendExpr>(expression));
  } else if (isa<SCEVTruncateExpr>(expression)) {
    return unwrapped(expression->operands().front());
  } else if (const auto *quotient = dyn_cast<SCEVUDivExpr>(expression)) {
    const auto *divisor = dyn_cast<SCEVConstant>(quotient->getRHS());
    if (divisor && divisor->getAPInt().isStrictlyPositive())
      if (const auto dividend = of(quotient->getLHS(), false)) {
        Value *by = builder.getInt64(divisor->getAPInt().getZExtValue());
        return Range{builder.CreateUDiv(dividend->least, by),
                     builder.CreateUDiv(dividend->most, by)};
      }
  }
  const ConstantRange known = evolution.getSignedRange(expression);
  if (known.isSizeLargerThan(uint64_t{1} << 24))
    return std::nullopt;
  return Range{builder.getInt64(known.getSignedMin().getSExtValue()),
               builder.getInt64(known.getSignedMax().getSExtValue())};
}

std::optional<Range> LoopRanges::of(const SCEV *expression, bool isSigned) {
  Type *type = expression->getType();
  if (!type->isIntegerTy() || type->getIntegerBitWidth() > 64)
    return std::nullopt;
  std::optional<Range> range;
  if (!evolution.isLoopInvariant(expression, &loop)) {
    range = unwrapped(expression);
  } else if (expander.isSafeToExpandAt(expression, &*builder.GetInsertPoint())) {
    Value *value =
        builder.CreateIntCast(expander.expandCodeFor(expression, type, builder.GetInsertPoint()),
                              builder.getInt64Ty(), isSigned);
    range = {value, value};
  }
  return range ? fitted(*range, type->getIntegerBitWidth(), isSigned) : std::nullopt;
}

std::optional<Range> LoopRanges::of(Value *value, bool isSigned) {
  return value->getType()->isIntegerTy() ? of(evolution.getSCEV(value), isSigned) : std::nullopt;
}

bool LoopRanges::requireAlways(CmpInst::Predicate predicate, Value *left, Value *right) {
  if (ICmpInst::isGT(predicate) || ICmpInst::isGE(predicate))
    return requireAlways(CmpInst::getSwappedPredicate(predicate), right, left);
  const bool isSigned = !ICmpInst::isUnsigned(predicate);
  const auto first = of(left, isSigned);
  // The size of a buffer that is not known has its highest bit set.
  if (first && ICmpInst::isUnsigned(predicate) && loop.isLoopInvariant(right))
    return require(builder.CreateICmp(predicate, first->most,
                                      builder.CreateZExt(right, builder.getInt64Ty())));
  const auto second = first ? of(right, isSigned) : std::nullopt;
  if (!second)
    return false;
  if (predicate == CmpInst::ICMP_EQ)
    return require(builder.CreateICmpEQ(first->least, second->most)) &&
           require(builder.CreateICmpEQ(first->most, second->least));
  if (predicate == CmpInst::ICMP_NE)
    return require(builder.CreateOr(builder.CreateICmpSLT(first->most, second->least),
                                    builder.CreateICmpSGT(first->least, second->most)));
  return require(
      builder.CreateICmp(ICmpInst::getSignedPredicate(predicate), first->most, second->least));
}

bool LoopRanges::requireNoOverflow(const WithOverflowInst &operation) {
  const auto left = of(operation.getLHS(), operation.isSigned());
  auto right = left ? of(operation.getRHS(), operation.isSigned()) : std::nullopt;
  if (right && operation.getBinaryOp() == Instruction::Sub)
    right = product({builder.getInt64(-1), builder.getInt64(-1)}, *right);
  if (!right)
    return false;
  const auto result =
      operation.getBinaryOp() == Instruction::Mul ? product(*left, *right) : sum(*left, *right);
  return result &&
         fitted(*result, operation.getLHS()->getType()->getIntegerBitWidth(), operation.isSigned());
}

} // namespace kcheck::replay::gpu

#include "analyzer/frontend/ptx/Divisions.h"

#include "analyzer/frontend/Prepare.h"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/DemandedBits.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/KnownBits.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace kcheck::frontend::ptx {
namespace {

/// Nothing here overflows it.
constexpr unsigned exactBits = 512, mostShift = 192;

APInt twoTo(unsigned exponent) { return APInt::getOneBitSet(exactBits, exponent); }

unsigned widthOf(const Value *value) { return value->getType()->getIntegerBitWidth(); }

/// The integer floor(dividend * factor / 2^shift).
struct Scaled {
  Value *dividend;
  /// The dividend is at most this and, if it is signed, at least -1 less this.
  APInt most;
  APInt factor;
  unsigned shift = 0;
};

/// Finds the Scaled that a value equals, when both are read as signed or both as unsigned.
class ScaleFinder {
public:
  ScaleFinder(const DataLayout &layout, bool isSigned) : layout(layout), isSigned(isSigned) {}

  std::optional<Scaled> of(Value *value, unsigned depth = 0) const {
    constexpr unsigned deepest = 8;
    std::optional<Scaled> found = depth < deepest ? derive(value, depth + 1) : std::nullopt;
    if (!found || found->shift > mostShift)
      return std::nullopt;
    const APInt size = ((found->most + isSigned) * found->factor.abs()).lshr(found->shift);
    return size.ult(twoTo(widthOf(value) - isSigned)) ? found : std::nullopt;
  }

  Value *unextended(Value *value) const {
    while (isSigned ? isa<SExtInst>(value) : isa<ZExtInst>(value))
      value = cast<Instruction>(value)->getOperand(0);
    return value;
  }

private:
  std::optional<Scaled> shifted(Value *value, uint64_t amount, unsigned depth) const {
    std::optional<Scaled> inner = amount < widthOf(value) ? of(value, depth) : std::nullopt;
    if (inner)
      inner->shift += amount;
    return inner;
  }

  /// It equals the value modulo the type's size.
  std::optional<Scaled> derive(Value *value, unsigned depth) const {
    Value *a = nullptr, *b = nullptr;
    const APInt *factor = nullptr;
    uint64_t amount = 0;
    if (match(value, m_c_Mul(m_Value(a), m_APInt(factor)))) {
      a = unextended(a);
      const APInt most = isSigned ? twoTo(ComputeMaxSignificantBits(a, layout) - 1) - 1
                                  : computeKnownBits(a, layout).getMaxValue().zext(exactBits);
      return Scaled{a, most, isSigned ? factor->sext(exactBits) : factor->zext(exactBits)};
    }
    if (match(value, m_Trunc(m_Shr(m_Value(a), m_ConstantInt(amount)))) &&
        widthOf(value) + amount <= widthOf(a))
      return shifted(a, amount, depth);
    if (isSigned ? match(value, m_AShr(m_Value(a), m_ConstantInt(amount)))
                 : match(value, m_LShr(m_Value(a), m_ConstantInt(amount))))
      return shifted(a, amount, depth);
    if (isa<TruncInst>(value) || unextended(value) != value)
      return of(cast<Instruction>(value)->getOperand(0), depth);
    // The factor has one bit more than fits, so the dividend is added once more.
    Value *high = nullptr;
    if (!isSigned && match(value, m_c_Add(m_LShr(m_Sub(m_Value(a), m_Value(high)), m_One()),
                                          m_Deferred(high)))) {
      std::optional<Scaled> inner = of(high, depth);
      if (!inner || inner->dividend != unextended(a) || inner->factor.ugt(twoTo(inner->shift)))
        return std::nullopt;
      inner->factor += twoTo(inner->shift++);
      return inner;
    }
    if (isSigned && match(value, m_Add(m_Value(a), m_Value(b))))
      for (const auto [product, addend] : {std::pair(a, b), std::pair(b, a)})
        if (std::optional<Scaled> inner = of(product, depth);
            inner && inner->dividend == unextended(addend)) {
          inner->factor += twoTo(inner->shift);
          return inner;
        }
    return std::nullopt;
  }

  const DataLayout &layout;
  const bool isSigned;
};

/// With factor * d = 2^shift + e, the product exceeds x / d by e * x / (d * 2^shift). That first
/// reaches the next integer at the greatest x that is just below a multiple of d.
std::optional<APInt> divisorOf(const Scaled &scaled, bool isSigned) {
  const APInt whole = twoTo(scaled.shift);
  if (!scaled.factor.isStrictlyPositive() || scaled.factor.isPowerOf2() || scaled.factor.uge(whole))
    return std::nullopt;
  const APInt divisor = whole.udiv(scaled.factor) + 1, excess = divisor * scaled.factor - whole;
  if (divisor.ugt(scaled.most))
    return std::nullopt;
  const auto errorUpTo = [&](const APInt &most) {
    return excess * (most - (most + 1).urem(divisor));
  };
  if (errorUpTo(scaled.most).uge(whole) || (isSigned && errorUpTo(scaled.most + 1).ugt(whole)))
    return std::nullopt;
  return divisor.trunc(widthOf(scaled.dividend));
}

/// Whether it is 1 for a negative dividend, and else 0.
bool isSignOf(Value *bit, const Scaled &scaled, const ScaleFinder &finder) {
  Value *word = nullptr;
  uint64_t amount = 0;
  while (isa<TruncInst, ZExtInst>(bit))
    bit = cast<Instruction>(bit)->getOperand(0);
  if (!match(bit, m_LShr(m_Value(word), m_ConstantInt(amount))) || amount != widthOf(word) - 1)
    return false;
  const std::optional<Scaled> product = finder.of(word);
  return finder.unextended(word) == scaled.dividend ||
         (product && product->dividend == scaled.dividend && product->factor.isStrictlyPositive());
}

Value *fromProduct(Instruction &instruction, IRBuilder<> &builder) {
  const DataLayout &layout = instruction.getDataLayout();
  if (instruction.getOpcode() == Instruction::LShr || isa<TruncInst>(instruction))
    if (const std::optional<Scaled> scaled = ScaleFinder(layout, false).of(&instruction))
      if (const std::optional<APInt> divisor = divisorOf(*scaled, false))
        return builder.CreateZExtOrTrunc(
            builder.CreateUDiv(scaled->dividend, builder.getInt(*divisor)), instruction.getType());
  if (instruction.getOpcode() != Instruction::Add)
    return nullptr;
  const ScaleFinder finder(layout, true);
  for (const unsigned side : {0, 1})
    if (const std::optional<Scaled> scaled = finder.of(instruction.getOperand(side));
        scaled && isSignOf(instruction.getOperand(1 - side), *scaled, finder))
      if (const std::optional<APInt> divisor = divisorOf(*scaled, true))
        return builder.CreateSExtOrTrunc(
            builder.CreateSDiv(scaled->dividend, builder.getInt(*divisor)), instruction.getType());
  return nullptr;
}

/// A negative dividend gets 2^n - 1 added before it is shifted or masked.
Value *fromBias(Instruction &instruction, IRBuilder<> &builder) {
  const unsigned width = widthOf(&instruction);
  Value *sum = nullptr, *dividend = nullptr;
  const APInt *mask = nullptr;
  uint64_t amount = 0;
  if (match(&instruction, m_And(m_Value(sum), m_NegatedPower2(mask))))
    amount = mask->countr_zero();
  else if (!match(&instruction, m_AShr(m_Value(sum), m_ConstantInt(amount))))
    return nullptr;
  const auto sign = m_AShr(m_Deferred(dividend), m_SpecificInt(width - 1));
  if (amount == 0 || amount >= width - 1 ||
      !(match(sum, m_c_Add(m_Value(dividend), m_LShr(sign, m_SpecificInt(width - amount)))) ||
        (amount == 1 && match(sum, m_c_Add(m_Value(dividend), m_LShr(m_Deferred(dividend),
                                                                     m_SpecificInt(width - 1)))))))
    return nullptr;
  Value *divisor = builder.getInt(APInt::getOneBitSet(width, amount));
  Value *quotient = builder.CreateSDiv(dividend, divisor);
  return mask ? builder.CreateMul(quotient, divisor) : quotient;
}

Value *quotientFor(Instruction &instruction, IRBuilder<> &builder) {
  Value *quotient = fromProduct(instruction, builder);
  return quotient ? quotient : fromBias(instruction, builder);
}

Value *remainderFor(Instruction &instruction, IRBuilder<> &builder) {
  Value *dividend = nullptr, *divisor = nullptr;
  BinaryOperator *division = nullptr;
  const APInt *factor = nullptr;
  const auto quotient =
      m_CombineAnd(m_BinOp(division), m_IDiv(m_Deferred(dividend), m_Value(divisor)));
  if (!match(&instruction, m_Sub(m_Value(dividend), m_c_Mul(quotient, m_Deferred(divisor)))) &&
      !(match(&instruction, m_c_Add(m_Value(dividend), m_Mul(quotient, m_APInt(factor)))) &&
        match(divisor, m_SpecificInt(-*factor))))
    return nullptr;
  return division->getOpcode() == Instruction::SDiv ? builder.CreateSRem(dividend, divisor)
                                                    : builder.CreateURem(dividend, divisor);
}

/// Whether it would be a step of a division if it kept the sign in its high bits.
bool dropsSign(Instruction &instruction) {
  Value *operand = nullptr;
  const APInt *constant = nullptr;
  if (match(&instruction, m_And(m_Add(m_Value(), m_Value()), m_APInt(constant))))
    return constant->isShiftedMask() && !constant->isNegative() && !(*constant)[0] &&
           constant->countl_zero() < constant->popcount();
  if (!match(&instruction, m_LShr(m_Value(operand), m_APInt(constant))) ||
      *constant == widthOf(operand) - 1 ||
      ScaleFinder(instruction.getDataLayout(), false).of(operand))
    return false;
  const std::optional<Scaled> scaled = ScaleFinder(instruction.getDataLayout(), true).of(operand);
  return scaled && scaled->shift != 0;
}

/// A back end shifts and masks without the sign where it knows that the high bits will be dropped.
void restoreSigns(Function &function) {
  SmallVector<std::pair<Instruction *, unsigned>> steps;
  for (Instruction &instruction : instructions(function))
    if (instruction.getType()->isIntegerTy() && dropsSign(instruction))
      steps.emplace_back(&instruction, 0);
  if (steps.empty())
    return;
  AssumptionCache assumptions(function);
  DominatorTree dominators(function);
  DemandedBits demanded(function, assumptions, dominators);
  for (auto &[step, unusedBits] : steps)
    unusedBits = demanded.getDemandedBits(step).countl_zero();
  for (const auto &[step, unusedBits] : steps) {
    const APInt &constant = cast<ConstantInt>(step->getOperand(1))->getValue();
    IRBuilder<> builder(step);
    if (step->getOpcode() == Instruction::LShr && constant.ule(unusedBits))
      step->replaceAllUsesWith(builder.CreateAShr(step->getOperand(0), constant));
    else if (step->getOpcode() == Instruction::And && constant.countl_zero() <= unusedBits)
      step->setOperand(
          1, builder.getInt(APInt::getBitsSetFrom(widthOf(step), constant.countr_zero())));
  }
}

/// Whether a value, with some terms added, is what a loop starts with or is compared to.
bool boundsLoop(const Value &value, unsigned depth = 0) {
  constexpr unsigned deepest = 3;
  return depth <= deepest && any_of(value.users(), [&](const User *user) {
           const auto *test = dyn_cast<ICmpInst>(user);
           return isa<PHINode>(user) || (test && test->isEquality()) ||
                  (isa<AddOperator, SubOperator>(user) && boundsLoop(*user, depth + 1));
         });
}

/// An unrolled loop counts `n - (n & 3)` down to exactly zero, in steps of 4. Written with a
/// quotient, that is plainly a multiple of the step.
Value *multipleFor(Instruction &instruction, IRBuilder<> &builder) {
  if (instruction.getOpcode() != Instruction::Sub || !boundsLoop(instruction))
    return nullptr;
  for (const unsigned side : {0, 1}) {
    Value *count = nullptr, *other = instruction.getOperand(1 - side);
    const APInt *mask = nullptr;
    if (!match(instruction.getOperand(side), m_And(m_Value(count), m_LowBitMask(mask))) ||
        mask->isAllOnes())
      continue;
    const unsigned bits = mask->countr_one();
    Value *rest =
        builder.CreateSub(count, builder.CreateShl(builder.CreateLShr(count, bits), bits));
    return side == 0 ? builder.CreateSub(rest, other) : builder.CreateSub(other, rest);
  }
  return nullptr;
}

/// Users go first, so that the last step of a quotient is met before the others.
void replaceEach(Function &function, Value *(*replacementFor)(Instruction &, IRBuilder<> &)) {
  const SmallVector<Instruction *> all(make_pointer_range(instructions(function)));
  for (Instruction *instruction : reverse(all)) {
    IRBuilder<> builder(instruction);
    if (instruction->getType()->isIntegerTy() && !instruction->use_empty())
      if (Value *replacement = replacementFor(*instruction, builder))
        instruction->replaceAllUsesWith(replacement);
  }
}

/// Whether two values are the same division, the first in 32 bits, given that `tested` fits there.
bool isShortCut(Value *narrow, Value *wide, Value *tested, const DataLayout &layout) {
  if (narrow == wide)
    return true;
  BinaryOperator *fast = nullptr;
  auto *slow = dyn_cast<BinaryOperator>(wide);
  if (!slow || !slow->isIntDivRem() || widthOf(slow) != 64 ||
      !match(narrow, m_ZExt(m_BinOp(fast))) || widthOf(fast) != 32 ||
      fast->getOpcode() !=
          (match(slow, m_IDiv(m_Value(), m_Value())) ? Instruction::UDiv : Instruction::URem))
    return false;
  return all_of(zip(fast->operand_values(), slow->operand_values()), [&](const auto &pair) {
    const auto [low, whole] = pair;
    const bool fits = tested == whole || match(tested, m_c_Or(m_Specific(whole), m_Value())) ||
                      computeKnownBits(whole, layout).countMaxActiveBits() <= 32;
    const APInt *number = nullptr;
    return fits &&
           (match(low, m_Trunc(m_Specific(whole))) || match(whole, m_ZExtOrSExt(m_Specific(low))) ||
            (match(whole, m_APInt(number)) && match(low, m_SpecificInt(number->trunc(32)))));
  });
}

void dropShortCut(BranchInst &branch) {
  CmpPredicate predicate;
  Value *tested = nullptr;
  if (!branch.isConditional() ||
      !match(
          branch.getCondition(),
          m_ICmp(predicate,
                 m_CombineOr(m_And(m_Value(tested), m_SpecificInt(APInt::getHighBitsSet(64, 32))),
                             m_LShr(m_Value(tested), m_SpecificInt(32))),
                 m_Zero())) ||
      !ICmpInst::isEquality(predicate))
    return;
  const bool slowIfTrue = predicate == ICmpInst::ICMP_NE;
  BasicBlock *fast = branch.getSuccessor(slowIfTrue), *slow = branch.getSuccessor(!slowIfTrue);
  BasicBlock *join = fast->getSingleSuccessor();
  const auto onlyComputes = [](const BasicBlock *block) {
    return block->getSinglePredecessor() &&
           all_of(*block, IsaPred<BinaryOperator, CastInst, BranchInst>);
  };
  if (join && join == slow->getSingleSuccessor() && onlyComputes(fast) && onlyComputes(slow) &&
      all_of(join->phis(), [&](const PHINode &phi) {
        return isShortCut(phi.getIncomingValueForBlock(fast), phi.getIncomingValueForBlock(slow),
                          tested, branch.getDataLayout());
      }))
    branch.setCondition(ConstantInt::getBool(branch.getContext(), slowIfTrue));
}

} // namespace

void restoreDivisions(Function &function) {
  restoreSigns(function);
  replaceEach(function, quotientFor);
  replaceEach(function, remainderFor);
  replaceEach(function, multipleFor);
  for (BasicBlock &block : function)
    if (auto *branch = dyn_cast<BranchInst>(block.getTerminator()))
      dropShortCut(*branch);
  foldDefinedOperations(function);
}

} // namespace kcheck::frontend::ptx

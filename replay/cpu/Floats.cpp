#include "replay/cpu/Floats.h"

#include "analyzer/effects/IndexFlow.h"
#include "analyzer/effects/PlainFloats.h"
#include "replay/cpu/ElementaryFunctions.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace kcheck::replay::cpu {
namespace {

/// The compiler may copy a sum into this many levels of the branches that compute its operand.
constexpr unsigned deepestChoice = 3;

bool mayBeProduct(const Value &value, unsigned depth = 0) {
  const Value *bare = effects::bareFloat(value).value;
  if (const auto *phi = dyn_cast<PHINode>(bare))
    return depth < deepestChoice &&
           any_of(
               phi->incoming_values(),
               [&](const Value *input) { return mayBeProduct(*input, depth + 1); });
  const auto *product = dyn_cast<BinaryOperator>(bare);
  return product && product->getOpcode() == Instruction::FMul && product->hasAllowContract();
}

/// Two values that can be used where the builder stands, and whose unrounded product it is.
std::array<Value *, 2> factorsOf(IRBuilder<> &builder, Value &value, unsigned depth = 0) {
  if (!mayBeProduct(value, depth))
    return {&value, ConstantFP::get(value.getType(), 1)};
  const effects::BareFloat bare = effects::bareFloat(value);
  auto &source = *cast<Instruction>(const_cast<Value *>(bare.value));
  std::array<Value *, 2> factors{};
  if (auto *phi = dyn_cast<PHINode>(&source)) {
    for (Value *&factor : factors)
      factor = IRBuilder<>(phi).CreatePHI(phi->getType(), phi->getNumIncomingValues());
    // A block may stand in a phi twice, but only with one value.
    SmallDenseMap<BasicBlock *, std::array<Value *, 2>> inputs;
    for (const auto [input, block] : zip(phi->incoming_values(), phi->blocks())) {
      if (IRBuilder<> atEnd(block->getTerminator()); !inputs.contains(block))
        inputs[block] = factorsOf(atEnd, *input, depth + 1);
      for (const auto [factor, part] : zip(factors, inputs[block]))
        cast<PHINode>(factor)->addIncoming(part, block);
    }
  } else {
    factors = {source.getOperand(0), source.getOperand(1)};
  }
  if (bare.isNegated)
    factors[0] = builder.CreateFNeg(factors[0]);
  return factors;
}

/// Which operand of a sum may be fused into it.
std::optional<unsigned> fusableIn(const Instruction &sum, FloatReading reading) {
  const unsigned preferred = reading == FloatReading::FusesRight ? 1 : 0;
  if ((sum.getOpcode() == Instruction::FAdd || sum.getOpcode() == Instruction::FSub) &&
      sum.hasAllowContract())
    for (const unsigned side : {preferred, 1 - preferred})
      if (mayBeProduct(*sum.getOperand(side)))
        return side;
  return std::nullopt;
}

Value *fused(IRBuilder<> &builder, Instruction &sum, unsigned side) {
  auto [factor, other] = factorsOf(builder, *sum.getOperand(side));
  Value *addend = sum.getOperand(1 - side);
  if (Value *&subtracted = side == 0 ? addend : factor; sum.getOpcode() == Instruction::FSub)
    subtracted = builder.CreateFNeg(subtracted);
  return builder.CreateFMA(factor, other, addend);
}

bool hasWideSide(const Instruction &conversion) {
  return conversion.getType()->getScalarSizeInBits() == 64 ||
         conversion.getOperand(0)->getType()->getScalarType()->isDoubleTy();
}

bool convertsLoosely(const Instruction &instruction) {
  return isa<FPToSIInst, FPToUIInst>(instruction) &&
         (instruction.getType()->getScalarSizeInBits() < 32 || hasWideSide(instruction));
}

/// nvcc cuts a narrow integer from one of 32 bits. With 64 bits on a side, NaN gives the top bit.
Value *converted(IRBuilder<> &builder, CastInst &conversion) {
  Value *number = conversion.getOperand(0);
  const unsigned bits = std::max(conversion.getType()->getScalarSizeInBits(), 32U);
  Type *wide = conversion.getType()->getWithNewBitWidth(bits);
  Value *result = builder.CreateIntrinsic(isa<FPToSIInst>(conversion) ? Intrinsic::fptosi_sat
                                                                      : Intrinsic::fptoui_sat,
                                          {wide, number->getType()}, {number});
  if (hasWideSide(conversion))
    result = builder.CreateSelect(builder.CreateFCmpUNO(number, number),
                                  ConstantInt::get(wide, APInt::getSignMask(bits)), result);
  return builder.CreateTrunc(result, conversion.getType());
}

} // namespace

std::vector<FloatReading> otherFloatReadings(const Function &lowered) {
  std::optional<effects::IndexFlow> flow;
  std::vector<FloatReading> readings;
  const size_t functions = feedingFunctions(lowered).size();
  if (functions > 0)
    readings = {FloatReading::Low, FloatReading::High};
  if (functions > 1)
    readings.insert(readings.end(), {FloatReading::LowFirst, FloatReading::HighFirst});
  for (const Instruction &instruction : instructions(lowered)) {
    const std::optional<unsigned> side = fusableIn(instruction, FloatReading::FusesLeft);
    if (!(side || convertsLoosely(instruction)) ||
        !(flow ? *flow : flow.emplace(lowered)).feeds(instruction))
      continue;
    if (!is_contained(readings, FloatReading::FusesLeft))
      readings.push_back(FloatReading::FusesLeft);
    if (side != fusableIn(instruction, FloatReading::FusesRight)) {
      readings.push_back(FloatReading::FusesRight);
      break;
    }
  }
  return readings;
}

void applyFloatReading(Function &copy, FloatReading reading) {
  computeElementaryFunctions(copy, reading);
  if (reading != FloatReading::FusesLeft && reading != FloatReading::FusesRight)
    return;
  for (Instruction &instruction : instructions(copy)) {
    IRBuilder<> builder(&instruction);
    if (const std::optional<unsigned> side = fusableIn(instruction, reading))
      instruction.replaceAllUsesWith(fused(builder, instruction, *side));
    else if (convertsLoosely(instruction))
      instruction.replaceAllUsesWith(converted(builder, cast<CastInst>(instruction)));
  }
}

void pinNan(Instruction &instruction) {
  Type *type = instruction.getType();
  const auto *call = dyn_cast<IntrinsicInst>(&instruction);
  const Type *from = isa<FPTruncInst, FPExtInst>(instruction)
                         ? instruction.getOperand(0)->getType()->getScalarType()
                         : nullptr;
  const bool computes =
      call ? !is_contained({Intrinsic::fabs, Intrinsic::copysign}, call->getIntrinsicID())
           : isa<BinaryOperator>(instruction) || (from && (from->isFloatTy() || from->isHalfTy()));
  if (!computes || !type->isFPOrFPVectorTy() || type->getScalarSizeInBits() > 32)
    return;
  const SmallVector<Use *> uses(make_pointer_range(instruction.uses()));
  IRBuilder<> builder(instruction.getNextNode());
  // In integers, since the CPU's back end may widen a 16-bit float that it selects.
  const unsigned bits = type->getScalarSizeInBits();
  Type *word = type->getWithNewType(builder.getIntNTy(bits));
  Value *pinned = builder.CreateBitCast(
      builder.CreateSelect(builder.CreateFCmpUNO(&instruction, &instruction),
                           ConstantInt::get(word, APInt::getSignedMaxValue(bits)),
                           builder.CreateBitCast(&instruction, word)),
      type);
  for (Use *use : uses)
    use->set(pinned);
}

} // namespace kcheck::replay::cpu

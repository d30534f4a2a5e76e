#include "replay/cpu/Floats.h"

#include "analyzer/effects/IndexFlow.h"
#include "analyzer/effects/PlainFloats.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace kcheck::replay::cpu {
namespace {

struct Fusable {
  /// Which operand of the sum the product is.
  unsigned side;
  effects::BareFloat product;
};

std::optional<Fusable> fusableIn(const Instruction &sum) {
  if ((sum.getOpcode() != Instruction::FAdd && sum.getOpcode() != Instruction::FSub) ||
      !sum.hasAllowContract())
    return std::nullopt;
  for (const unsigned side : {0, 1})
    if (const effects::BareFloat found = effects::bareFloat(*sum.getOperand(side));
        isa<BinaryOperator>(found.value) &&
        cast<Instruction>(found.value)->getOpcode() == Instruction::FMul &&
        cast<Instruction>(found.value)->hasAllowContract())
      return Fusable{side, found};
  return std::nullopt;
}

Value *fused(IRBuilder<> &builder, Instruction &sum, const Fusable &fusable) {
  const auto &product = *cast<Instruction>(fusable.product.value);
  const bool subtracts = sum.getOpcode() == Instruction::FSub;
  const auto negatedIf = [&](bool negates, Value *value) {
    return negates ? builder.CreateFNeg(value) : value;
  };
  Value *factor = negatedIf(fusable.product.isNegated != (subtracts && fusable.side == 1),
                            product.getOperand(0));
  Value *addend = negatedIf(subtracts && fusable.side == 0, sum.getOperand(1 - fusable.side));
  return builder.CreateFMA(factor, product.getOperand(1), addend);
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

bool hasFloatChoices(const Function &lowered) {
  std::optional<effects::IndexFlow> flow;
  return any_of(instructions(lowered), [&](const Instruction &instruction) {
    return (fusableIn(instruction) || convertsLoosely(instruction)) &&
           (flow ? *flow : flow.emplace(lowered)).feeds(instruction);
  });
}

void takeOtherFloatChoices(Function &copy) {
  for (Instruction &instruction : instructions(copy)) {
    IRBuilder<> builder(&instruction);
    if (const std::optional<Fusable> fusable = fusableIn(instruction))
      instruction.replaceAllUsesWith(fused(builder, instruction, *fusable));
    else if (convertsLoosely(instruction))
      instruction.replaceAllUsesWith(converted(builder, cast<CastInst>(instruction)));
  }
}

void pinNan(Instruction &instruction) {
  Type *type = instruction.getType();
  const auto *call = dyn_cast<IntrinsicInst>(&instruction);
  const bool computes =
      call ? !is_contained({Intrinsic::fabs, Intrinsic::copysign}, call->getIntrinsicID())
           : isa<BinaryOperator>(instruction);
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

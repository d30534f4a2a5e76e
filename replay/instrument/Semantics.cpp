#include "replay/instrument/Semantics.h"

#include "analyzer/effects/IndexFlow.h"
#include "analyzer/frontend/SignedShift.h"

using namespace llvm;

namespace kcheck::instrument {
namespace {

bool isSignedDivision(unsigned opcode) {
  return opcode == Instruction::SDiv || opcode == Instruction::SRem;
}

Value *emitLeastByMinusOne(Builder &builder, Value *left, Value *right) {
  Type *type = left->getType();
  Value *byMinusOne = builder.CreateICmpEQ(right, Constant::getAllOnesValue(type));
  if (const auto *known = dyn_cast<Constant>(byMinusOne); known && known->isNullValue())
    return byMinusOne;
  Constant *least = ConstantInt::get(type, APInt::getSignedMinValue(type->getScalarSizeInBits()));
  return builder.CreateAnd(byMinusOne, builder.CreateICmpEQ(left, least));
}

/// PTX clamps the amount to the width.
Value *emitShift(Builder &builder, Instruction::BinaryOps opcode, Value *value, Value *amount) {
  Type *type = value->getType();
  Constant *widest = ConstantInt::get(type, type->getScalarSizeInBits() - 1);
  Value *fits = builder.CreateICmpULE(amount, widest);
  if (const auto *known = dyn_cast<Constant>(fits); known && known->isAllOnesValue())
    return builder.CreateBinOp(opcode, value, amount);
  Value *shifted = builder.CreateBinOp(opcode, value, builder.CreateSelect(fits, amount, widest));
  return opcode == Instruction::AShr
             ? shifted
             : builder.CreateSelect(fits, shifted, Constant::getNullValue(type));
}

void pinDivisor(Builder &builder, Instruction &division) {
  Value *divisor = division.getOperand(1);
  Value *undefined = builder.CreateIsNull(divisor);
  if (isSignedDivision(division.getOpcode()))
    undefined =
        builder.CreateOr(undefined, emitLeastByMinusOne(builder, division.getOperand(0), divisor));
  division.setOperand(
      1, builder.CreateSelect(undefined, ConstantInt::get(divisor->getType(), 1), divisor));
}

} // namespace

bool canOverflow(const Instruction &instruction) {
  return instruction.isIntDivRem() || effects::isSignedArithmetic(instruction);
}

Value *emitOverflows(Builder &builder, const Instruction &instruction, Value *left, Value *right) {
  const auto checked = [&](Intrinsic::ID id) {
    return builder.CreateExtractValue(builder.CreateIntrinsic(id, {left->getType()}, {left, right}),
                                      1);
  };
  switch (const unsigned opcode = instruction.getOpcode()) {
  case Instruction::Call:
    return emitLeastByMinusOne(builder, left, Constant::getAllOnesValue(left->getType()));
  case Instruction::Add: return checked(Intrinsic::sadd_with_overflow);
  case Instruction::Sub: return checked(Intrinsic::ssub_with_overflow);
  case Instruction::Mul: return checked(Intrinsic::smul_with_overflow);
  case Instruction::Shl: {
    Value *shifted = emitShift(builder, Instruction::Shl, left, right);
    const auto loses = [&](Instruction::BinaryOps back) {
      return builder.CreateICmpNE(emitShift(builder, back, shifted, right), left);
    };
    Value *asSigned = loses(Instruction::AShr);
    return frontend::isSignedShift(instruction)
               ? builder.CreateAnd(asSigned, loses(Instruction::LShr))
               : asSigned;
  }
  default:
    return isSignedDivision(opcode) ? emitLeastByMinusOne(builder, left, right)
                                    : builder.getFalse();
  }
}

Constant *provokingValue(Type *type, const DataLayout &layout) {
  Builder folder(type->getContext());
  Value *whole = Constant::getNullValue(type);
  for (const Lane &lane : lanesOf(type, layout)) {
    const unsigned bits = layout.getTypeSizeInBits(lane.type);
    const APInt pattern = bits < 8 ? APInt(bits, 1) : APInt::getSplat(bits, APInt(8, 0x7f));
    whole = insertLane(folder, whole, fromBits(folder, folder.getInt(pattern), lane.type), lane);
  }
  return cast<Constant>(whole);
}

void pinSemantics(Instruction &instruction) {
  instruction.dropPoisonGeneratingAnnotations();
  Builder builder(&instruction);
  Value *replacement = nullptr;
  if (instruction.isIntDivRem()) {
    pinDivisor(builder, instruction);
  } else if (instruction.isShift()) {
    replacement = emitShift(builder, cast<BinaryOperator>(instruction).getOpcode(),
                            instruction.getOperand(0), instruction.getOperand(1));
  } else if (isa<FPToSIInst, FPToUIInst>(instruction)) {
    Value *real = instruction.getOperand(0);
    replacement = builder.CreateIntrinsic(isa<FPToSIInst>(instruction) ? Intrinsic::fptosi_sat
                                                                       : Intrinsic::fptoui_sat,
                                          {instruction.getType(), real->getType()}, {real});
  } else if (auto *call = dyn_cast<CallBase>(&instruction)) {
    if (is_contained({Intrinsic::abs, Intrinsic::ctlz, Intrinsic::cttz}, call->getIntrinsicID()))
      call->setArgOperand(1, builder.getFalse());
  }
  if (replacement) {
    instruction.replaceAllUsesWith(replacement);
    instruction.eraseFromParent();
  }
}

} // namespace kcheck::instrument

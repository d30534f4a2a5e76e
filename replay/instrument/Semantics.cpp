#include "replay/instrument/Semantics.h"

#include "analyzer/effects/IndexFlow.h"
#include "analyzer/frontend/SignedShift.h"
#include "analyzer/support/Assert.h"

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

Value *emitSafeDivisor(Builder &builder, unsigned opcode, Value *dividend, Value *divisor) {
  Value *undefined = builder.CreateIsNull(divisor);
  if (isSignedDivision(opcode))
    undefined = builder.CreateOr(undefined, emitLeastByMinusOne(builder, dividend, divisor));
  return builder.CreateSelect(undefined, ConstantInt::get(divisor->getType(), 1), divisor);
}

/// Whether shifting there and back again changes the value.
Value *emitLosesBits(Builder &builder, Instruction::BinaryOps there, Instruction::BinaryOps back,
                     Value *value, Value *amount) {
  return builder.CreateICmpNE(
      emitShift(builder, back, emitShift(builder, there, value, amount), amount), value);
}

Value *emitCarry(Builder &builder, Intrinsic::ID id, Value *left, Value *right) {
  return builder.CreateExtractValue(builder.CreateIntrinsic(id, {left->getType()}, {left, right}),
                                    1);
}

} // namespace

bool canOverflow(const Instruction &instruction) {
  return instruction.isIntDivRem() || effects::isSignedArithmetic(instruction);
}

Value *emitOverflows(Builder &builder, const Instruction &instruction, Value *left, Value *right) {
  const auto checked = [&](Intrinsic::ID id) { return emitCarry(builder, id, left, right); };
  switch (const unsigned opcode = instruction.getOpcode()) {
  case Instruction::Call:
    return emitLeastByMinusOne(builder, left, Constant::getAllOnesValue(left->getType()));
  case Instruction::Add: return checked(Intrinsic::sadd_with_overflow);
  case Instruction::Sub: return checked(Intrinsic::ssub_with_overflow);
  case Instruction::Mul: return checked(Intrinsic::smul_with_overflow);
  case Instruction::Shl: {
    const auto loses = [&](Instruction::BinaryOps back) {
      return emitLosesBits(builder, Instruction::Shl, back, left, right);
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

Value *emitBreaks(Builder &builder, effects::Flag flag, const Instruction &instruction, Value *left,
                  Value *right) {
  using effects::Flag;
  const unsigned opcode = instruction.getOpcode();
  const auto isCut = [&](bool isSigned) {
    Value *narrow = builder.CreateTrunc(left, instruction.getType()->getScalarType());
    return builder.CreateICmpNE(builder.CreateIntCast(narrow, left->getType(), isSigned), left);
  };
  switch (flag) {
  case Flag::NoUnsignedWrap:
    if (opcode == Instruction::Trunc)
      return isCut(false);
    if (opcode == Instruction::Shl)
      return emitLosesBits(builder, Instruction::Shl, Instruction::LShr, left, right);
    return emitCarry(builder,
                     opcode == Instruction::Add   ? Intrinsic::uadd_with_overflow
                     : opcode == Instruction::Sub ? Intrinsic::usub_with_overflow
                                                  : Intrinsic::umul_with_overflow,
                     left, right);
  case Flag::NoSignedWrap: return isCut(true);
  case Flag::Exact:
    if (instruction.isShift())
      return emitLosesBits(builder, Instruction::LShr, Instruction::Shl, left, right);
    return builder.CreateIsNotNull(
        builder.CreateBinOp(isSignedDivision(opcode) ? Instruction::SRem : Instruction::URem, left,
                            emitSafeDivisor(builder, opcode, left, right)));
  case Flag::Disjoint: return builder.CreateIsNotNull(builder.CreateAnd(left, right));
  case Flag::NonNegative: return builder.CreateIsNeg(left);
  case Flag::SameSign: return builder.CreateIsNeg(builder.CreateXor(left, right));
  }
  KCHECK_UNREACHABLE("every flag can be tested");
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
    instruction.setOperand(1,
                           emitSafeDivisor(builder, instruction.getOpcode(),
                                           instruction.getOperand(0), instruction.getOperand(1)));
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

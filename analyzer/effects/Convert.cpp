// The cvt instruction.

#include "analyzer/effects/Table.h"

using namespace llvm;

namespace kcheck::effects {
namespace {

Value *integerToInteger(Operation &op, Value *value, ptx::Type from, ptx::Type to) {
  Emitter &ir = op.ir;
  if (op.take("sat")) {
    if (from.isSigned() && (!to.isSigned() || to.bits < from.bits)) {
      APInt least =
          to.isSigned() ? APInt::getSignedMinValue(to.bits).sext(from.bits) : APInt(from.bits, 0);
      value = ir.CreateBinaryIntrinsic(Intrinsic::smax, value, ir.getInt(least));
    }
    unsigned room = to.bits - to.isSigned();
    if (room < from.bits - from.isSigned())
      value = ir.CreateBinaryIntrinsic(from.isSigned() ? Intrinsic::smin : Intrinsic::umin, value,
                                       ir.getInt(APInt::getLowBitsSet(from.bits, room)));
  }
  return ir.CreateIntCast(value, llvmType(ir, to), from.isSigned());
}

Intrinsic::ID integerRounding(StringRef mode) {
  return mode == "rni"   ? Intrinsic::roundeven
         : mode == "rmi" ? Intrinsic::floor
         : mode == "rpi" ? Intrinsic::ceil
                         : Intrinsic::trunc;
}

/// A subnormal rounds to zero anyway, except upwards and downwards.
Value *roundToInteger(Emitter &ir, Value *value, StringRef mode, bool flushes) {
  if (flushes && value->getType()->isFloatTy() && (mode == "rmi" || mode == "rpi"))
    value = flushSubnormal(ir, value);
  return ir.CreateUnaryIntrinsic(integerRounding(mode), value);
}

Value *floatToInteger(Operation &op, Value *value, ptx::Type from, ptx::Type to) {
  Emitter &ir = op.ir;
  StringRef mode = op.takeAny({"rni", "rzi", "rmi", "rpi"});
  op.require(!mode.empty());
  op.take("sat");
  bool flushes = op.take("ftz");
  Value *rounded = mode == "rzi" ? value : roundToInteger(ir, value, mode, flushes);
  Value *result = ir.CreateIntrinsic(to.isSigned() ? Intrinsic::fptosi_sat : Intrinsic::fptoui_sat,
                                     {llvmType(ir, to), value->getType()}, {rounded});
  if (from.bits != 64 && to.bits != 64)
    return result;
  // With 64 bits on either side, NaN gives the top bit instead of zero.
  return ir.choose(ir.CreateFCmpUNO(value, value), ir.getInt(APInt::getSignMask(to.bits)), result);
}

/// Narrows a float. The directed modes step from the nearest value to its neighbour where needed.
Value *narrow(Emitter &ir, Value *exact, Type *type, StringRef mode) {
  Value *nearest = ir.CreateFPCast(exact, type);
  if (mode != "rz" && mode != "rm" && mode != "rp")
    return nearest;
  Value *size = ir.CreateUnaryIntrinsic(Intrinsic::fabs, exact);
  Value *got = ir.CreateUnaryIntrinsic(Intrinsic::fabs, ir.CreateFPCast(nearest, exact->getType()));
  Value *towardZero = mode == "rz"
                          ? ir.getTrue()
                          : ir.CreateFCmp(mode == "rm" ? CmpInst::FCMP_OGT : CmpInst::FCMP_OLT,
                                          exact, ConstantFP::getZero(exact->getType()));
  Type *bits = ir.getIntNTy(ir.bitsOf(type));
  Value *down = ir.CreateSExt(ir.CreateFCmpOGT(got, size), bits);
  Value *up = ir.CreateZExt(ir.CreateFCmpOLT(got, size), bits);
  Value *step = ir.choose(towardZero, down, up);
  return ir.reinterpret(ir.CreateAdd(ir.reinterpret(nearest, bits), step), type);
}

Value *integerToFloat(Operation &op, Value *value, ptx::Type from, ptx::Type to) {
  Emitter &ir = op.ir;
  Type *type = llvmType(ir, to);
  StringRef mode = op.takeAny({"rn", "rz", "rm", "rp"});
  bool direct = mode == "rn" || from.bits <= APFloat::semanticsPrecision(type->getFltSemantics());
  op.require(!mode.empty() && (direct || from.bits <= 32));
  op.take("ftz");
  auto opcode = from.isSigned() ? Instruction::SIToFP : Instruction::UIToFP;
  Value *result = ir.CreateCast(opcode, value, direct ? type : ir.getDoubleTy());
  result = direct ? result : narrow(ir, result, type, mode);
  return op.take("sat") ? saturate(ir, result) : result;
}

void floatToFloat(Operation &op, ptx::Type from, ptx::Type to) {
  Emitter &ir = op.ir;
  StringRef mode = op.takeAny({"rn", "rz", "rm", "rp", "rni", "rzi", "rmi", "rpi"});
  bool toInteger = mode.ends_with("i");
  op.require(toInteger ? from == to : !mode.empty() || from == to || from.bits < to.bits);
  bool flushes = op.take("ftz"), saturates = op.take("sat"), rectifies = op.take("relu");
  auto flush = [&](Value *value) {
    return flushes && value->getType()->isFloatTy() ? flushSubnormal(ir, value) : value;
  };
  SmallVector<Value *, 2> lanes;
  // A packed result takes its upper lane from the first source.
  for (unsigned source = to.lanes; source > 0; --source) {
    Value *value = op.read(source, from);
    if (toInteger) {
      value = roundToInteger(ir, value, mode, flushes);
    } else {
      value = flush(value);
      if (from.bits == to.bits && from.kind != to.kind)
        value = ir.CreateFPExt(value, ir.getFloatTy());
      if (from != to)
        value = flush(narrow(ir, value, llvmType(ir, to.lane()), mode));
    }
    value = rectifies ? rectify(ir, value) : value;
    lanes.push_back(saturates ? saturate(ir, value) : value);
  }
  op.write(0, pack(ir, lanes));
}

} // namespace

void convert(Operation &op) {
  ptx::Type to = op.takeType(), from = op.takeType();
  if (from.lanes != 1 || op.size() != to.lanes + 1 || from == ptx::pred || to == ptx::pred)
    return op.fail();
  if (from.isFloat() && to.isFloat())
    return floatToFloat(op, from, to);
  if (to.lanes != 1)
    return op.fail();
  // A shared address fits in 32 bits, so it passes between widths unchanged.
  if (Value *pointer = op.pointerIn(op[1]))
    if (pointer->getType()->getPointerAddressSpace() == Shared && !from.isFloat() &&
        !to.isFloat() && from.bits >= 32 && to.bits >= 32)
      return op.write(0, pointer);
  Value *value = op.read(1, from);
  op.write(0,
           from.isFloat() ? floatToInteger(op, value, from, to)
           : to.isFloat() ? integerToFloat(op, value, from, to)
                          : integerToInteger(op, value, from, to),
           to.isSigned());
}

} // namespace kcheck::effects

// Floating-point arithmetic. Only rounding to nearest is modelled.

#include "analyzer/effects/Table.h"

using namespace llvm;

namespace kcheck::effects {
namespace {

using Inputs = ArrayRef<Value *>;

/// Reads the type and the modifiers that all float instructions share, and applies them around
/// `compute`, lane by lane.
void apply(Operation &op, unsigned inputs, function_ref<Value *(Inputs)> compute) {
  Emitter &ir = op.ir;
  ptx::Type type = op.takeType();
  if (!type.isFloat() || op.size() != inputs + 1)
    return op.fail();
  bool flushes = op.take("ftz"), saturates = op.take("sat"), rectifies = op.take("relu");
  op.write(0, mapLanes(op, type, inputs, [&](Inputs lanes) {
             SmallVector<Value *, 3> values(lanes);
             for (Value *&value : values)
               value = flushes ? flushSubnormal(ir, value) : value;
             Value *result = compute(values);
             result = flushes ? flushSubnormal(ir, result) : result;
             result = rectifies ? rectify(ir, result) : result;
             return saturates ? saturate(ir, result) : result;
           }));
}

void arithmetic(Operation &op) {
  auto opcode = op.name == "add"   ? Instruction::FAdd
                : op.name == "sub" ? Instruction::FSub
                                   : Instruction::FMul;
  // Without a rounding modifier the assembler may fuse a product and a sum.
  bool mayFuse = !op.take("rn");
  apply(op, 2, [&](Inputs in) {
    Instruction *result = op.ir.binary(opcode, in[0], in[1]);
    result->setHasAllowContract(mayFuse);
    return result;
  });
}

bool isExactly(Value *value, double number) {
  auto *constant = dyn_cast<ConstantFP>(value);
  return constant && constant->isExactlyValue(number);
}

void fusedMultiplyAdd(Operation &op) {
  Emitter &ir = op.ir;
  op.require(op.take("rn"));
  // Before sm_90, bfloat sums and products are written as an fma with a constant.
  apply(op, 3, [&](Inputs in) -> Value * {
    if (isExactly(in[2], -0.0))
      return ir.CreateFMul(in[0], in[1]);
    if (isExactly(in[1], 1.0))
      return ir.CreateFAdd(in[0], in[2]);
    if (isExactly(in[1], -1.0))
      return ir.CreateFSub(in[2], in[0]);
    return ir.CreateIntrinsic(Intrinsic::fma, {in[0]->getType()}, in);
  });
}

Value *quotient(Emitter &ir, Value *a, Value *b, bool approximate) {
  Instruction *result = ir.binary(Instruction::FDiv, a, b);
  result->setHasApproxFunc(approximate);
  return result;
}

void divide(Operation &op) {
  Emitter &ir = op.ir;
  StringRef mode = op.takeAny({"rn", "full", "approx"});
  op.require(!mode.empty());
  apply(op, 2, [&](Inputs in) {
    Value *result = quotient(ir, in[0], in[1], mode != "rn");
    if (mode != "approx")
      return result;
    // div.approx multiplies by a reciprocal, which is flushed to zero for the largest divisors.
    Type *type = result->getType();
    if (auto *divisor = dyn_cast<ConstantFP>(in[1]); divisor && ilogb(divisor->getValue()) < 126)
      return result;
    Value *size = ir.CreateUnaryIntrinsic(Intrinsic::fabs, in[1]);
    Value *huge = ir.CreateFCmpOGT(size, ConstantFP::get(type, 0x1p126));
    Value *zero = ir.CreateCopySign(ConstantFP::getZero(type), in[1]);
    return ir.choose(huge, ir.CreateFMul(in[0], zero), result);
  });
}

void reciprocalOrRoot(Operation &op) {
  bool approximate = op.take("approx");
  op.require(approximate || op.take("rn"));
  apply(op, 1, [&](Inputs in) {
    // The approximations in double precision have only half its digits.
    op.require(!approximate || in[0]->getType()->isFloatTy());
    if (op.name == "rcp")
      return quotient(op.ir, ConstantFP::get(in[0]->getType(), 1), in[0], approximate);
    Value *root = op.ir.CreateUnaryIntrinsic(Intrinsic::sqrt, in[0]);
    cast<Instruction>(root)->setHasApproxFunc(approximate);
    return root;
  });
}

void absolute(Operation &op) {
  apply(op, 1, [&](Inputs in) { return op.ir.CreateUnaryIntrinsic(Intrinsic::fabs, in[0]); });
}

void negate(Operation &op) {
  apply(op, 1, [&](Inputs in) { return op.ir.CreateFNeg(in[0]); });
}

void copySign(Operation &op) {
  apply(op, 2, [&](Inputs in) { return op.ir.CreateCopySign(in[1], in[0]); });
}

void minOrMax(Operation &op) {
  bool keepsNan = op.take("NaN");
  auto id = op.name == "min" ? (keepsNan ? Intrinsic::minimum : Intrinsic::minnum)
                             : (keepsNan ? Intrinsic::maximum : Intrinsic::maxnum);
  apply(op, 2, [&](Inputs in) { return op.ir.CreateBinaryIntrinsic(id, in[0], in[1]); });
}

void testClass(Operation &op) {
  Emitter &ir = op.ir;
  ptx::Type type = op.takeType();
  StringRef test = op.takeAny({"finite", "infinite", "number", "notanumber"});
  if (!type.isFloat() || type.lanes != 1 || test.empty())
    return op.fail();
  auto predicate = test == "finite"     ? CmpInst::FCMP_OLT
                   : test == "infinite" ? CmpInst::FCMP_OEQ
                   : test == "number"   ? CmpInst::FCMP_ORD
                                        : CmpInst::FCMP_UNO;
  Value *size = ir.CreateUnaryIntrinsic(Intrinsic::fabs, op.read(1, type));
  op.write(0, ir.CreateFCmp(predicate, size, ConstantFP::getInfinity(size->getType())));
}

constexpr Row rows[] = {
    {"add", arithmetic},       {"sub", arithmetic},        {"mul", arithmetic},
    {"fma", fusedMultiplyAdd}, {"mad", fusedMultiplyAdd},  {"div", divide},
    {"rcp", reciprocalOrRoot}, {"sqrt", reciprocalOrRoot}, {"abs", absolute},
    {"neg", negate},           {"copysign", copySign},     {"min", minOrMax},
    {"max", minOrMax},         {"testp", testClass},       {"rsqrt", notModelled},
    {"sin", notModelled},      {"cos", notModelled},       {"lg2", notModelled},
    {"ex2", notModelled},      {"tanh", notModelled},
};

} // namespace

Value *flushSubnormal(Emitter &ir, Value *number) {
  Type *type = number->getType();
  if (auto *constant = dyn_cast<ConstantFP>(number))
    return constant->getValue().isDenormal() ? ConstantFP::getZero(type, constant->isNegative())
                                             : number;
  Value *least = ConstantFP::get(
      type, APFloat::getSmallestNormalized(type->getScalarType()->getFltSemantics()));
  Value *tiny = ir.CreateFCmpOLT(ir.CreateUnaryIntrinsic(Intrinsic::fabs, number), least);
  return ir.CreateSelect(tiny, ir.CreateFMul(number, ConstantFP::getZero(type)), number);
}

Value *saturate(Emitter &ir, Value *number) {
  Type *type = number->getType();
  return ir.CreateMinNum(ir.CreateMaxNum(number, ConstantFP::getZero(type)),
                         ConstantFP::get(type, 1));
}

Value *rectify(Emitter &ir, Value *number) {
  return ir.CreateMaximum(number, ConstantFP::getZero(number->getType()));
}

ArrayRef<Row> floatRows() { return rows; }

} // namespace kcheck::effects

// Integer arithmetic.

#include "analyzer/effects/Table.h"

using namespace llvm;

namespace kcheck::effects {
namespace {

ptx::Type takeInteger(Operation &op) {
  ptx::Type type = op.takeType();
  bool fits = !type.isFloat() && type.bits >= 16 && type.bits <= 64;
  op.require(fits);
  return fits ? type : ptx::b32;
}

/// a + b or a - b, taking the carry in for addc, subc and madc, and giving it out for `.cc`.
Value *addWithCarry(Operation &op, Value *a, Value *b) {
  Emitter &ir = op.ir;
  bool subtracts = op.name.starts_with("sub");
  auto flag = subtracts ? Registers::Borrow : Registers::Carry;
  bool carriesOut = op.take("cc");
  Value *carry = nullptr;
  auto step = [&](Value *left, Value *right) {
    Value *result = subtracts ? ir.CreateSub(left, right) : ir.CreateAdd(left, right);
    if (carriesOut) {
      Value *wrapped = subtracts ? ir.CreateICmpULT(left, right) : ir.CreateICmpULT(result, left);
      carry = carry ? ir.CreateOr(carry, wrapped) : wrapped;
    }
    return result;
  };
  Value *result = step(a, b);
  if (op.name.ends_with("c"))
    result = step(result, ir.CreateZExt(op.flag(flag), a->getType()));
  if (carriesOut)
    op.setFlag(flag, carry);
  return result;
}

void addOrSubtract(Operation &op) {
  ptx::Type type = takeInteger(op);
  op.require(op.size() == 3);
  Value *a = op.read(1, type), *b = op.read(2, type);
  if (op.take("sat")) {
    op.require(type.isSigned() && !op.name.ends_with("c"));
    auto id = op.name == "add" ? Intrinsic::sadd_sat : Intrinsic::ssub_sat;
    return op.write(0, op.ir.CreateBinaryIntrinsic(id, a, b));
  }
  Value *pointer = op.name == "add" && op.understood() ? op.pointerIn(op[1]) : nullptr;
  if (pointer && !op.pointerIn(op[2]) && op.ir.bitsOf(pointer->getType()) == type.bits)
    return op.write(0, op.ir.advance(pointer, b));
  op.write(0, addWithCarry(op, a, b));
}

Value *product(Operation &op, ptx::Type type) {
  Emitter &ir = op.ir;
  StringRef part = op.takeAny({"lo", "hi", "wide"});
  op.require(!part.empty());
  Value *a = op.read(1, type), *b = op.read(2, type);
  bool only24 = op.name.ends_with("24");
  if (only24) {
    op.require(type.bits == 32 && part != "wide");
    for (Value **factor : {&a, &b})
      *factor = type.isSigned()
                    ? ir.CreateAShr(ir.CreateShl(*factor, 8), 8)
                    : ir.CreateAnd(*factor, maskTrailingOnes<uint64_t>(std::min(type.bits, 24U)));
  }
  if (part == "lo")
    return ir.CreateMul(a, b);
  Type *wide = ir.getIntNTy(2 * type.bits);
  a = ir.CreateIntCast(a, wide, type.isSigned());
  Value *whole = ir.CreateMul(a, ir.CreateIntCast(b, wide, type.isSigned()));
  if (part == "wide")
    return whole;
  unsigned shift = only24 ? 16 : type.bits;
  Value *high = type.isSigned() ? ir.CreateAShr(whole, shift) : ir.CreateLShr(whole, shift);
  return ir.CreateTrunc(high, ir.getIntNTy(type.bits));
}

void multiply(Operation &op) {
  op.require(op.size() == 3);
  op.write(0, product(op, takeInteger(op)));
}

void multiplyAdd(Operation &op) {
  op.require(op.size() == 4);
  Value *left = product(op, takeInteger(op));
  Value *addend = op.read(3, {ptx::Type::Bits, op.ir.bitsOf(left->getType())});
  op.write(0, addWithCarry(op, left, addend));
}

void divide(Operation &op) {
  ptx::Type type = takeInteger(op);
  op.require(op.size() == 3);
  auto opcode = op.name == "div" ? (type.isSigned() ? Instruction::SDiv : Instruction::UDiv)
                                 : (type.isSigned() ? Instruction::SRem : Instruction::URem);
  Value *dividend = op.read(1, type);
  op.write(0, op.ir.binary(opcode, dividend, op.read(2, type)));
}

void absolute(Operation &op) {
  Value *value = op.read(1, takeInteger(op));
  op.write(0, op.ir.CreateBinaryIntrinsic(Intrinsic::abs, value, op.ir.getFalse()));
}

void negate(Operation &op) { op.write(0, op.ir.CreateNeg(op.read(1, takeInteger(op)))); }

void minOrMax(Operation &op) {
  ptx::Type type = takeInteger(op);
  op.require(op.size() == 3);
  auto id = op.name == "min" ? (type.isSigned() ? Intrinsic::smin : Intrinsic::umin)
                             : (type.isSigned() ? Intrinsic::smax : Intrinsic::umax);
  Value *a = op.read(1, type);
  Value *result = op.ir.CreateBinaryIntrinsic(id, a, op.read(2, type));
  if (op.take("relu"))
    result = op.ir.CreateBinaryIntrinsic(Intrinsic::smax, result, op.ir.getIntN(type.bits, 0));
  op.write(0, result);
}

void sumOfDifference(Operation &op) {
  Emitter &ir = op.ir;
  ptx::Type type = takeInteger(op);
  Value *a = op.read(1, type), *b = op.read(2, type), *c = op.read(3, type);
  Value *less = type.isSigned() ? ir.CreateICmpSLT(a, b) : ir.CreateICmpULT(a, b);
  Value *up = ir.CreateSub(b, a), *down = ir.CreateSub(a, b);
  op.write(0, ir.CreateAdd(c, ir.choose(less, up, down)));
}

void dotProduct(Operation &op) {
  Emitter &ir = op.ir;
  unsigned terms = op.name == "dp4a" ? 4 : 2;
  unsigned firstByte = terms == 2 && op.takeAny({"lo", "hi"}) == "hi" ? 2 : 0;
  bool aSigned = op.takeType().isSigned(), bSigned = op.takeType().isSigned();
  Value *a = op.read(1, ptx::b32), *b = op.read(2, ptx::b32), *sum = op.read(3, ptx::b32);
  for (unsigned i = 0; i < terms; ++i) {
    Value *x = ir.CreateIntCast(unpack(ir, a, i, ir.getIntNTy(32 / terms)), a->getType(), aSigned);
    Value *y =
        ir.CreateIntCast(unpack(ir, b, firstByte + i, ir.getInt8Ty()), a->getType(), bSigned);
    sum = ir.CreateAdd(sum, ir.CreateMul(x, y));
  }
  op.write(0, sum);
}

constexpr Row rows[] = {
    {"add", addOrSubtract},
    {"addc", addOrSubtract},
    {"sub", addOrSubtract},
    {"subc", addOrSubtract},
    {"mul", multiply},
    {"mul24", multiply},
    {"mad", multiplyAdd},
    {"madc", multiplyAdd},
    {"mad24", multiplyAdd},
    {"div", divide, Row::Divides},
    {"rem", divide, Row::Divides},
    {"abs", absolute},
    {"neg", negate},
    {"min", minOrMax},
    {"max", minOrMax},
    {"sad", sumOfDifference},
    {"dp4a", dotProduct},
    {"dp2a", dotProduct},
    // The video instructions.
    {"vadd", notModelled},
    {"vadd2", notModelled},
    {"vadd4", notModelled},
    {"vsub", notModelled},
    {"vsub2", notModelled},
    {"vsub4", notModelled},
    {"vabsdiff", notModelled},
    {"vabsdiff2", notModelled},
    {"vabsdiff4", notModelled},
    {"vmin", notModelled},
    {"vmin2", notModelled},
    {"vmin4", notModelled},
    {"vmax", notModelled},
    {"vmax2", notModelled},
    {"vmax4", notModelled},
    {"vset", notModelled},
    {"vset2", notModelled},
    {"vset4", notModelled},
    {"vavrg2", notModelled},
    {"vavrg4", notModelled},
    {"vshl", notModelled},
    {"vshr", notModelled},
    {"vmad", notModelled},
};

} // namespace

ArrayRef<Row> integerRows() { return rows; }

} // namespace kcheck::effects

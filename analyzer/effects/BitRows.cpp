// Logic, shifts and bit fields.

#include "analyzer/effects/Table.h"

using namespace llvm;

namespace kcheck::effects {
namespace {

/// Takes a type that is read as an integer.
ptx::Type takeBits(Operation &op) {
  ptx::Type type = op.takeType();
  op.require(!type.isFloat());
  return type.isFloat() ? ptx::b32 : type;
}

Value *atMost(Emitter &ir, Value *value, unsigned most) {
  Value *limit = ConstantInt::get(value->getType(), most);
  return isa<Constant>(value) ? ir.choose(ir.CreateICmpULT(value, limit), value, limit)
                              : ir.CreateBinaryIntrinsic(Intrinsic::umin, value, limit);
}

/// A shift by any 32-bit amount: PTX clamps it to the width, where LLVM would give poison.
Value *shift(Emitter &ir, Instruction::BinaryOps opcode, Value *value, Value *amount) {
  Type *type = value->getType();
  unsigned bits = type->getIntegerBitWidth();
  Value *shifted =
      ir.CreateBinOp(opcode, value, ir.CreateZExtOrTrunc(atMost(ir, amount, bits - 1), type));
  if (opcode == Instruction::AShr)
    return shifted;
  return ir.choose(ir.CreateICmpULT(amount, ir.getInt32(bits)), shifted,
                   Constant::getNullValue(type));
}

Value *lowOnes(Emitter &ir, Type *type, Value *count) {
  return ir.CreateNot(shift(ir, Instruction::Shl, Constant::getAllOnesValue(type), count));
}

void logic(Operation &op) {
  ptx::Type type = takeBits(op);
  op.require(op.size() == 3);
  auto opcode = op.name == "and"  ? Instruction::And
                : op.name == "or" ? Instruction::Or
                                  : Instruction::Xor;
  Value *a = op.read(1, type);
  op.write(0, op.ir.CreateBinOp(opcode, a, op.read(2, type)));
}

void complement(Operation &op) { op.write(0, op.ir.CreateNot(op.read(1, takeBits(op)))); }

void logicalNot(Operation &op) {
  Value *value = op.read(1, takeBits(op));
  op.write(0, op.ir.CreateZExt(op.ir.CreateIsNull(value), value->getType()));
}

/// The function of the inputs with this truth table, the first input choosing its upper half.
Value *truthTable(Emitter &ir, unsigned table, ArrayRef<Value *> inputs) {
  unsigned entries = 1U << inputs.size();
  if (table == 0 || table == maskTrailingOnes<unsigned>(entries))
    return ir.getInt32(table ? ~0U : 0);
  unsigned half = maskTrailingOnes<unsigned>(entries / 2);
  unsigned whenClear = table & half, whenSet = table >> (entries / 2);
  Value *input = inputs.front();
  Value *clear = truthTable(ir, whenClear, inputs.drop_front());
  if (whenClear == whenSet)
    return clear;
  auto masked = [&](unsigned part) {
    return part == half ? input : ir.CreateAnd(input, truthTable(ir, part, inputs.drop_front()));
  };
  if (whenClear == 0)
    return masked(whenSet);
  if ((whenClear & ~whenSet) == 0)
    return ir.CreateOr(masked(whenSet), clear);
  return ir.CreateXor(masked(whenClear ^ whenSet), clear);
}

void threeInputLogic(Operation &op) {
  op.require(op.take("b32") && op.size() == 5);
  Value *inputs[] = {op.read(1, ptx::b32), op.read(2, ptx::b32), op.read(3, ptx::b32)};
  op.write(0, truthTable(op.ir, op.immediate(4) & 0xff, inputs));
}

void plainShift(Operation &op) {
  ptx::Type type = takeBits(op);
  auto opcode = op.name == "shl"  ? Instruction::Shl
                : type.isSigned() ? Instruction::AShr
                                  : Instruction::LShr;
  Value *value = op.read(1, type);
  op.write(0, shift(op.ir, opcode, value, op.read(2, ptx::b32)));
}

/// An amount that is clamped to 32, or else taken modulo 32.
Value *readAmount(Operation &op, size_t index, bool clamps) {
  Value *amount = op.read(index, ptx::b32);
  return clamps ? atMost(op.ir, amount, 32) : op.ir.CreateAnd(amount, 31);
}

bool takeClamp(Operation &op) {
  StringRef mode = op.takeAny({"clamp", "wrap"});
  op.require(!mode.empty());
  return mode == "clamp";
}

void funnelShift(Operation &op) {
  Emitter &ir = op.ir;
  StringRef direction = op.takeAny({"l", "r"});
  op.require(!direction.empty() && op.take("b32"));
  Value *both = pack(ir, {op.read(1, ptx::b32), op.read(2, ptx::b32)});
  Value *amount = ir.CreateZExt(readAmount(op, 3, takeClamp(op)), ir.getInt64Ty());
  op.write(0, direction == "l" ? unpack(ir, ir.CreateShl(both, amount), 1, ir.getInt32Ty())
                               : unpack(ir, ir.CreateLShr(both, amount), 0, ir.getInt32Ty()));
}

Value *leadingZeros(Emitter &ir, Value *value) {
  Value *count = ir.CreateBinaryIntrinsic(Intrinsic::ctlz, value, ir.getFalse());
  return ir.CreateZExtOrTrunc(count, ir.getInt32Ty());
}

void countLeadingZeros(Operation &op) {
  op.write(0, leadingZeros(op.ir, op.read(1, takeBits(op))));
}

void countOnes(Operation &op) {
  Value *count = op.ir.CreateUnaryIntrinsic(Intrinsic::ctpop, op.read(1, takeBits(op)));
  op.write(0, op.ir.CreateZExtOrTrunc(count, op.ir.getInt32Ty()));
}

void reverseBits(Operation &op) {
  op.write(0, op.ir.CreateUnaryIntrinsic(Intrinsic::bitreverse, op.read(1, takeBits(op))));
}

void findHighestBit(Operation &op) {
  Emitter &ir = op.ir;
  ptx::Type type = takeBits(op);
  Value *value = op.read(1, type);
  if (type.isSigned())
    value = ir.CreateXor(value, ir.CreateAShr(value, type.bits - 1));
  Value *zeros = leadingZeros(ir, value);
  op.write(0, op.take("shiftamt") ? ir.choose(ir.CreateIsNull(value), ir.getInt32(~0U), zeros)
                                  : ir.CreateSub(ir.getInt32(type.bits - 1), zeros));
}

Value *extractField(Emitter &ir, Value *value, Value *position, Value *length, bool isSigned) {
  Value *mask = lowOnes(ir, value->getType(), length);
  Value *moved = shift(ir, isSigned ? Instruction::AShr : Instruction::LShr, value, position);
  if (!isSigned)
    return ir.CreateAnd(moved, mask);
  unsigned bits = ir.bitsOf(value->getType());
  Value *spare = ir.CreateSub(ir.getInt32(bits), atMost(ir, length, bits));
  return shift(ir, Instruction::AShr, shift(ir, Instruction::Shl, moved, spare), spare);
}

/// The position and length of bfe and bfi.
struct Field {
  Field(Operation &op, size_t index) : ir(op.ir) {
    Value *first = op.read(index, ptx::b32), *second = op.read(index + 1, ptx::b32);
    position = ir.CreateAnd(first, 0xff);
    length = ir.CreateAnd(second, 0xff);
    inRange = ir.CreateICmpULE(ir.CreateOr(first, second), ir.getInt32(0xff));
  }

  /// The ISA takes both modulo 256, but on 64 bits the hardware does not.
  Value *vouchFor(Value *result) const {
    if (ir.bitsOf(result->getType()) != 64)
      return result;
    return ir.choose(inRange, result, ir.opaque(result->getType(), result));
  }

  Emitter &ir;
  Value *position, *length, *inRange;
};

void extractBits(Operation &op) {
  ptx::Type type = takeBits(op);
  Value *value = op.read(1, type);
  Field field(op, 2);
  op.write(
      0, field.vouchFor(extractField(op.ir, value, field.position, field.length, type.isSigned())));
}

void insertBits(Operation &op) {
  Emitter &ir = op.ir;
  ptx::Type type = takeBits(op);
  Value *value = op.read(1, type), *base = op.read(2, type);
  Field field(op, 3);
  Value *mask =
      shift(ir, Instruction::Shl, lowOnes(ir, base->getType(), field.length), field.position);
  Value *kept = ir.CreateAnd(base, ir.CreateNot(mask));
  Value *inserted = ir.CreateAnd(shift(ir, Instruction::Shl, value, field.position), mask);
  op.write(0, field.vouchFor(ir.CreateOr(kept, inserted)));
}

void extendBits(Operation &op) {
  ptx::Type type = takeBits(op);
  Value *value = op.read(1, type), *length = readAmount(op, 2, takeClamp(op));
  op.write(0, extractField(op.ir, value, op.ir.getInt32(0), length, type.isSigned()));
}

void bitMask(Operation &op) {
  bool clamps = takeClamp(op);
  op.require(op.take("b32"));
  Value *position = readAmount(op, 1, clamps), *length = readAmount(op, 2, clamps);
  op.write(0, shift(op.ir, Instruction::Shl, lowOnes(op.ir, op.ir.getInt32Ty(), length), position));
}

/// The four selectors that a mode of prmt stands for, 16 bits each, the first lowest.
uint64_t takeSelectors(Operation &op) {
  constexpr std::pair<StringLiteral, uint64_t> modes[] = {
      {"f4e", 0x6543'5432'4321'3210}, {"b4e", 0x0123'7012'6701'5670},
      {"rc8", 0x3333'2222'1111'0000}, {"ecl", 0x3333'3222'3211'3210},
      {"ecr", 0x3210'2210'1110'0000}, {"rc16", 0x3232'1010'3232'1010}};
  for (auto [mode, selectors] : modes)
    if (op.take(mode))
      return selectors;
  return 0;
}

void permuteBytes(Operation &op) {
  Emitter &ir = op.ir;
  op.require(op.take("b32"));
  Value *a = op.read(1, ptx::b32), *b = op.read(2, ptx::b32), *selector = op.read(3, ptx::b32);
  if (uint64_t selectors = takeSelectors(op)) {
    Value *position = ir.CreateShl(ir.CreateAnd(selector, 3), 4);
    selector = ir.CreateTrunc(shift(ir, Instruction::LShr, ir.getInt64(selectors), position),
                              a->getType());
  }
  SmallVector<Value *, 4> bytes;
  for (unsigned i = 0; i < 4; ++i) {
    Value *nibble = ir.CreateLShr(selector, 4 * i);
    Value *source = ir.choose(ir.CreateIsNull(ir.CreateAnd(nibble, 4)), a, b);
    Value *moved = ir.CreateLShr(source, ir.CreateShl(ir.CreateAnd(nibble, 3), 3));
    Value *byte = ir.CreateTrunc(moved, ir.getInt8Ty());
    Value *sign = ir.CreateAShr(byte, 7);
    bytes.push_back(ir.choose(ir.CreateIsNull(ir.CreateAnd(nibble, 8)), byte, sign));
  }
  op.write(0, pack(ir, bytes));
}

constexpr Row rows[] = {
    {"and", logic},
    {"or", logic},
    {"xor", logic},
    {"not", complement},
    {"cnot", logicalNot},
    {"lop3", threeInputLogic},
    {"shl", plainShift},
    {"shr", plainShift},
    {"shf", funnelShift},
    {"clz", countLeadingZeros},
    {"popc", countOnes},
    {"brev", reverseBits},
    {"bfind", findHighestBit},
    {"bfe", extractBits},
    {"bfi", insertBits},
    {"szext", extendBits},
    {"bmsk", bitMask},
    {"prmt", permuteBytes},
    {"fns", notModelled},
};

} // namespace

ArrayRef<Row> bitRows() { return rows; }

} // namespace kcheck::effects

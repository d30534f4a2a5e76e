#include "host/interpreter/Arithmetic.h"

#include "host/interpreter/Cells.h"

#include <llvm/ADT/APInt.h>
#include <llvm/IR/Instructions.h>

namespace kcheck::host {
namespace {

using Kind = Value::Kind;
using llvm::CmpInst;
using llvm::Instruction;

/// Every allocation is taken to start at a multiple of this, as a launch's buffers are.
constexpr uint64_t alignment = 256;

[[noreturn]] void divideByZero() {
  throw Stuck{reason::undefinedBehaviour, "the host code divides by zero"};
}

Value onNumbers(Instruction::BinaryOps code, const Value &a, const Value &b, unsigned width) {
  const Int left = a.signedBits(width), right = b.signedBits(width);
  if (Instruction::isIntDivRem(code) && b.bits == 0)
    divideByZero();
  if (Instruction::isShift(code) && b.bits >= width)
    return Value::unknown();
  switch (code) {
  case Instruction::Add: return Value::of(a.bits + b.bits, width);
  case Instruction::Sub: return Value::of(a.bits - b.bits, width);
  case Instruction::Mul: return Value::of(a.bits * b.bits, width);
  case Instruction::UDiv: return Value::of(a.bits / b.bits, width);
  case Instruction::URem: return Value::of(a.bits % b.bits, width);
  case Instruction::SDiv: return Value::of(left / right, width);
  case Instruction::SRem: return Value::of(left % right, width);
  case Instruction::Shl: return Value::of(a.bits << b.bits, width);
  case Instruction::LShr: return Value::of(a.bits >> b.bits, width);
  case Instruction::AShr: return Value::of(left >> b.bits, width);
  case Instruction::And: return Value::of(a.bits & b.bits, width);
  case Instruction::Or: return Value::of(a.bits | b.bits, width);
  case Instruction::Xor: return Value::of(a.bits ^ b.bits, width);
  default: return Value::unknown();
  }
}

/// `bits & mask`, as a sum of fields.
Term masked(Term bits, Int mask) {
  if (mask < 0)
    return bits - masked(bits, ~mask);
  Term sum = bits.number(0);
  for (unsigned low = 0; (mask >> low) != 0; ++low) {
    unsigned high = low;
    while (((mask >> high) & 1) != 0)
      ++high;
    if (high > low)
      sum = sum + floorMod(bits, pow2(high)) - floorMod(bits, pow2(low));
    low = high;
  }
  return sum;
}

Value divide(Paths &paths, Instruction::BinaryOps code, const Value &a, const Value &b,
             unsigned width) {
  const bool isSigned = code == Instruction::SDiv || code == Instruction::SRem;
  const Term left = isSigned ? paths.asSigned(a, width) : paths.asUnsigned(a, width);
  const Term right = isSigned ? paths.asSigned(b, width) : paths.asUnsigned(b, width);
  if (!paths.decide(~isZero(right)))
    divideByZero();
  const Int leftSign = paths.decide(nonNegative(left)) ? 1 : -1;
  const Int rightSign = paths.decide(nonNegative(right)) ? 1 : -1;
  const Term dividend = left * leftSign, divisor = right * rightSign;
  return Value::of(code == Instruction::SDiv || code == Instruction::UDiv
                       ? floorDiv(dividend, divisor) * (leftSign * rightSign)
                       : floorMod(dividend, divisor) * leftSign,
                   width);
}

Value onSymbols(Paths &paths, Instruction::BinaryOps code, const Value &a, const Value &b,
                unsigned width) {
  const Term left = paths.lowBits(a, width), right = paths.lowBits(b, width);
  if (code == Instruction::Add || code == Instruction::Sub)
    return Value::of(code == Instruction::Add ? left + right : left - right, width);
  if (code == Instruction::Mul)
    return Value::of(left * right, width);
  if (Instruction::isIntDivRem(code))
    return divide(paths, code, a, b, width);
  if (Instruction::isShift(code)) {
    const std::optional<Int> count = paths.fix(paths.asUnsigned(b, width));
    if (!count || *count >= width)
      return Value::unknown();
    const Int factor = pow2(static_cast<unsigned>(*count));
    return Value::of(code == Instruction::Shl    ? left * factor
                     : code == Instruction::AShr ? floorDiv(paths.asSigned(a, width), factor)
                                                 : floorDiv(paths.asUnsigned(a, width), factor),
                     width);
  }
  if (!left.isNumber() && !right.isNumber())
    return Value::unknown();
  const Term common =
      left.isNumber() ? masked(right, left->constant) : masked(left, right->constant);
  const Int overlaps = code == Instruction::Or ? 1 : 2;
  return Value::of(code == Instruction::And ? common : left + right - common * overlaps, width);
}

Interval rangeOf(Paths &paths, const Value &value, unsigned width) {
  const Interval all = Interval::ofSigned(width);
  if (value.object != 0)
    return all;
  const Interval range = value.is(Kind::Range)    ? Interval{value.signedBits(), value.high}
                         : value.is(Kind::Bits)   ? Interval::point(value.signedBits(width))
                         : value.is(Kind::Symbol) ? paths.range(value.term)
                                                  : all;
  return range.within(all) ? range : all;
}

Value onRanges(Paths &paths, Instruction::BinaryOps code, const Value &a, const Value &b,
               unsigned width) {
  const Interval left = rangeOf(paths, a, width), right = rangeOf(paths, b, width);
  const bool divides = right.lo > 0;
  Interval result;
  if (code == Instruction::Add || code == Instruction::Sub)
    result = left + (code == Instruction::Add ? right : -right);
  else if (code == Instruction::Mul)
    result = left * right;
  else if (divides && (code == Instruction::SDiv || (code == Instruction::UDiv && left.lo >= 0)))
    result = truncDiv(left, right);
  else if (divides && code == Instruction::SRem)
    result = truncMod(left, right);
  else if (divides && code == Instruction::URem)
    result = {0, right.hi - 1};
  else if (code == Instruction::And && (left.lo >= 0 || right.lo >= 0))
    result = {0, right.lo >= 0 ? right.hi : left.hi};
  const Interval all = Interval::ofSigned(width);
  Value value =
      result.within(all) && result != all ? Value::within(result, width) : Value::unknown();
  value.origin = value.isNumber() ? nullptr : unknownFrom(a, b).origin;
  return value;
}

/// On addresses that were turned into integers.
Value onAddresses(Paths &paths, Instruction::BinaryOps code, const Value &a, const Value &b,
                  unsigned width) {
  const auto onOffsets = [&] {
    return integerOperation(paths, code, a.offset(), b.offset(), width);
  };
  if (code == Instruction::Sub && (a.object == b.object || b.object == 0))
    return onOffsets().in(a.object - b.object);
  if (code == Instruction::Add && (a.object == 0 || b.object == 0))
    return onOffsets().in(a.object + b.object);
  if (!b.isNumber())
    return Value::unknown();
  const bool isRemainder = code == Instruction::URem || code == Instruction::SRem;
  if (isRemainder && b.bits != 0 && alignment % b.bits == 0)
    return integerOperation(paths, Instruction::URem, a.offset(), b, width);
  if (code == Instruction::And && (b.bits < alignment || ~b.bits < alignment))
    return onOffsets().in(b.bits < alignment ? 0 : a.object);
  return Value::unknown();
}

Value compareSymbols(Paths &paths, CmpInst::Predicate predicate, const Value &a, const Value &b,
                     unsigned width) {
  const auto isPlainlyUnsigned = [&](const Value &word) {
    return word.is(Kind::Bits) || paths.isKnown(inRange(word.term, Interval::ofUnsigned(width)));
  };
  const bool isUnsigned = CmpInst::isEquality(predicate)
                              ? isPlainlyUnsigned(a) && isPlainlyUnsigned(b)
                              : CmpInst::isUnsigned(predicate);
  const Term left = isUnsigned ? paths.asUnsigned(a, width) : paths.asSigned(a, width);
  const Term right = isUnsigned ? paths.asUnsigned(b, width) : paths.asSigned(b, width);
  const Term condition = predicate == CmpInst::ICMP_EQ     ? equal(left, right)
                         : predicate == CmpInst::ICMP_NE   ? ~equal(left, right)
                         : llvm::ICmpInst::isLT(predicate) ? lessThan(left, right)
                         : llvm::ICmpInst::isLE(predicate) ? lessEqual(left, right)
                         : llvm::ICmpInst::isGT(predicate) ? lessThan(right, left)
                                                           : lessEqual(right, left);
  return Value::of(paths.decide(condition) ? 1 : 0);
}

} // namespace

unsigned widthOf(const llvm::Type *type) {
  if (type->isPointerTy())
    return 64;
  return type->isIntegerTy() && type->getIntegerBitWidth() <= 64 ? type->getIntegerBitWidth() : 0;
}

Value integerOperation(Paths &paths, Instruction::BinaryOps code, const Value &a, const Value &b,
                       unsigned width) {
  if (width == 0)
    return unknownFrom(a, b);
  if (a.isNumber() && b.isNumber())
    return onNumbers(code, a, b, width);
  if (a.object != 0 || b.object != 0)
    return onAddresses(paths, code, a, b, width);
  if (a.isExact() && b.isExact())
    return onSymbols(paths, code, a, b, width);
  return width == 1 ? unknownFrom(a, b) : onRanges(paths, code, a, b, width);
}

bool overflows(Paths &paths, Instruction::BinaryOps code, const Value &a, const Value &b,
               unsigned width) {
  if (width == 0 || !a.isExact() || !b.isExact() || a.object != 0 || b.object != 0)
    return false;
  const auto apply = [&](auto left, auto right) {
    return code == Instruction::Add   ? left + right
           : code == Instruction::Sub ? left - right
                                      : left * right;
  };
  const Interval all = Interval::ofSigned(width);
  if (a.isNumber() && b.isNumber())
    return !all.contains(apply(Int(a.signedBits(width)), Int(b.signedBits(width))));
  const Term left = paths.asSigned(a, width), right = paths.asSigned(b, width);
  return !paths.decide(inRange(apply(left, right), all));
}

Value compareIntegers(Paths &paths, CmpInst::Predicate predicate, const Value &a, const Value &b,
                      unsigned width) {
  if (a.object != b.object) {
    const bool areApart = (a.object != 0 || a.isNull()) && (b.object != 0 || b.isNull());
    return areApart
               ? compareIntegers(paths, predicate, Value::of(a.object), Value::of(b.object), 64)
               : unknownFrom(a, b);
  }
  if (width == 0 || !a.isExact() || !b.isExact())
    return unknownFrom(a, b);
  if (a.object != 0)
    predicate = llvm::ICmpInst::getSignedPredicate(predicate);
  if (a.is(Kind::Symbol) || b.is(Kind::Symbol))
    return compareSymbols(paths, predicate, a, b, width);
  return Value::of(
      llvm::ICmpInst::compare(llvm::APInt(width, a.bits), llvm::APInt(width, b.bits), predicate)
          ? 1
          : 0);
}

Value resize(Paths &paths, const Value &value, unsigned from, unsigned to, bool isSigned) {
  if (from == to && from != 0)
    return value;
  if (from == 0 || to == 0 || value.object != 0)
    return unknownFrom(value);
  if (value.is(Kind::Bits))
    return Value::of(isSigned ? Int(value.signedBits(from)) : Int(value.bits), to);
  if (value.is(Kind::Bundle) && to < from)
    return resize(paths, value.parts->read(0, (to + 7) / 8), (to + 7) / 8 * 8, to, false);
  if (value.is(Kind::Symbol) && to == 1)
    return Value::of(paths.decide(isZero(floorMod(value.term, 2))) ? 0 : 1);
  if (value.is(Kind::Symbol) && to > from)
    return Value::of(isSigned ? paths.asSigned(value, from) : paths.asUnsigned(value, from), to);
  if (value.is(Kind::Symbol))
    return value;
  const Interval range = rangeOf(paths, value, from);
  const bool keepsRange = value.is(Kind::Range) && to > 1 && (isSigned || range.lo >= 0) &&
                          range.within(Interval::ofSigned(to));
  return keepsRange ? value : unknownFrom(value);
}

Value advanced(Paths &paths, const Value &address, const Value &bytes) {
  if (bytes.isNull())
    return address;
  const bool isExact = address.isExact() && bytes.isExact() && bytes.object == 0;
  return (isExact ? integerOperation(paths, Instruction::Add, address.offset(), bytes, 64)
                  : unknownFrom(address, bytes))
      .in(address.object);
}

} // namespace kcheck::host

#include "analyzer/term/Floats.h"

#include "analyzer/term/Store.h"

#include <llvm/ADT/APFloat.h>
#include <llvm/ADT/APSInt.h>

#include <cmath>

namespace kcheck::term {
namespace {

using llvm::APFloat;
using llvm::RoundingMode;
constexpr RoundingMode nearest = RoundingMode::NearestTiesToEven;

const llvm::fltSemantics &semantics(FloatFormat format) {
  switch (format) {
  case FloatFormat::Half: return APFloat::IEEEhalf();
  case FloatFormat::BFloat: return APFloat::BFloat();
  case FloatFormat::Single: return APFloat::IEEEsingle();
  case FloatFormat::Double: break;
  }
  return APFloat::IEEEdouble();
}

APFloat decode(FloatFormat format, Int bits) {
  const unsigned width = bitWidth(format);
  return {semantics(format), llvm::APInt(width, static_cast<uint64_t>(bits & (pow2(width) - 1)))};
}

Int encode(const APFloat &value) { return value.bitcastToAPInt().getZExtValue(); }

APFloat converted(APFloat value, FloatFormat format) {
  bool losesInfo = false;
  value.convert(semantics(format), nearest, &losesInfo);
  return value;
}

APFloat fromInteger(FloatFormat format, Int value) {
  APFloat result(semantics(format));
  const llvm::APInt wide(128, {static_cast<uint64_t>(value), static_cast<uint64_t>(value >> 64)});
  result.convertFromAPInt(wide, true, nearest);
  return result;
}

Int toInteger(double value, const Interval &range) {
  constexpr double beyondAnyWord = 0x1p70;
  if (std::isnan(value))
    return 0;
  return std::clamp(static_cast<Int>(std::clamp(value, -beyondAnyWord, beyondAnyWord)), range.lo,
                    range.hi);
}

/// The host's own arithmetic is IEEE 754 too, and many times faster than APFloat.
template <typename Real, typename Bits>
std::optional<Int> applyNatively(FloatOp::Code code, llvm::ArrayRef<Int> operands) {
  using Code = FloatOp::Code;
  const auto in = [&](size_t i) { return std::bit_cast<Real>(static_cast<Bits>(operands[i])); };
  const auto out = [](Real value) { return Int(std::bit_cast<Bits>(value)); };
  switch (code) {
  case Code::Add: return out(in(0) + in(1));
  case Code::Sub: return out(in(0) - in(1));
  case Code::Mul: return out(in(0) * in(1));
  case Code::Div: return out(in(0) / in(1));
  case Code::Fma: return out(std::fma(in(0), in(1), in(2)));
  case Code::FromInt: return out(static_cast<Real>(operands[0]));
  default: return std::nullopt;
  }
}

Int applyIeee(const FloatOp &op, llvm::ArrayRef<Int> operands) {
  using Code = FloatOp::Code;
  const Code code = op.code;
  const FloatFormat format = op.format;
  if (code == Code::Convert)
    return fromDouble(format, toDouble(op.source, operands[0]));
  if (format == FloatFormat::Single || format == FloatFormat::Double)
    if (const auto result = format == FloatFormat::Single
                                ? applyNatively<float, uint32_t>(code, operands)
                                : applyNatively<double, uint64_t>(code, operands))
      return *result;

  const auto operand = [&](size_t i) { return decode(format, operands[i]); };
  APFloat x = operand(0);
  switch (code) {
  case Code::Add: x.add(operand(1), nearest); break;
  case Code::Sub: x.subtract(operand(1), nearest); break;
  case Code::Mul: x.multiply(operand(1), nearest); break;
  case Code::Div: x.divide(operand(1), nearest); break;
  case Code::Fma: x.fusedMultiplyAdd(operand(1), operand(2), nearest); break;
  // A double has enough digits that rounding a narrower format's root twice does no harm.
  case Code::Sqrt: return fromDouble(format, std::sqrt(x.convertToDouble()));
  case Code::Exp: return fromDouble(format, std::exp(x.convertToDouble()));
  case Code::Exp2: return fromDouble(format, std::exp2(x.convertToDouble()));
  case Code::Exp10: return fromDouble(format, std::pow(10, x.convertToDouble()));
  case Code::Log: return fromDouble(format, std::log(x.convertToDouble()));
  case Code::Log2: return fromDouble(format, std::log2(x.convertToDouble()));
  case Code::Log10: return fromDouble(format, std::log10(x.convertToDouble()));
  case Code::Tanh: return fromDouble(format, std::tanh(x.convertToDouble()));
  case Code::Negate: x.changeSign(); break;
  case Code::Abs: x.clearSign(); break;
  case Code::Min: x = llvm::minimumnum(x, operand(1)); break;
  case Code::Max: x = llvm::maximumnum(x, operand(1)); break;
  case Code::Floor: x.roundToIntegral(RoundingMode::TowardNegative); break;
  case Code::Ceil: x.roundToIntegral(RoundingMode::TowardPositive); break;
  case Code::Trunc: x.roundToIntegral(RoundingMode::TowardZero); break;
  case Code::RoundEven: x.roundToIntegral(nearest); break;
  case Code::RoundAway: x.roundToIntegral(RoundingMode::NearestTiesToAway); break;
  case Code::Flush:
    x = x.isDenormal() ? APFloat::getZero(x.getSemantics(), x.isNegative()) : x;
    break;
  case Code::FromInt: x = fromInteger(format, operands[0]); break;
  case Code::Convert:
  case Code::ToSigned:
  case Code::ToUnsigned: break;
  case Code::Nudge:
    for (Int step = 0; step < magnitude(operands[1]) && x.isFiniteNonZero(); ++step)
      x.next(operands[1] < 0);
    break;
  }
  return encode(x);
}

} // namespace

unsigned bitWidth(FloatFormat format) { return APFloat::getSizeInBits(semantics(format)); }
unsigned precision(FloatFormat format) { return APFloat::semanticsPrecision(semantics(format)); }

double toDouble(FloatFormat format, Int bits) {
  if (format == FloatFormat::Single)
    return std::bit_cast<float>(static_cast<uint32_t>(bits));
  if (format == FloatFormat::Double)
    return std::bit_cast<double>(static_cast<uint64_t>(bits));
  return decode(format, bits).convertToDouble();
}

Int fromDouble(FloatFormat format, double value) {
  if (format == FloatFormat::Single)
    return std::bit_cast<uint32_t>(static_cast<float>(value));
  return encode(converted(APFloat(value), format));
}

unsigned orderOf(FloatFormat format, Int a, Int b) {
  const double x = toDouble(format, a), y = toDouble(format, b);
  if (std::isnan(x) || std::isnan(y))
    return FloatOrder::Unordered;
  if (x == y)
    return FloatOrder::Equal;
  return x < y ? FloatOrder::Less : FloatOrder::Greater;
}

FloatOp FloatOp::of(Term term) {
  return std::bit_cast<FloatOp>(static_cast<uint32_t>(term->constant));
}

Interval FloatOp::resultRange() const {
  if (code == Code::ToSigned)
    return Interval::ofSigned(integerBits);
  return Interval::ofUnsigned(code == Code::ToUnsigned ? integerBits : bitWidth(format));
}

std::optional<Int> FloatOp::nanResult() const {
  // A conversion keeps the payload of a double, and that of a bfloat is only a shift.
  const bool keepsPayload =
      code == Code::Convert && (source == FloatFormat::Double || source == FloatFormat::BFloat);
  if (format == FloatFormat::Double || keepsPayload ||
      llvm::is_contained({Code::Negate, Code::Abs, Code::Flush, Code::FromInt}, code))
    return std::nullopt;
  return pow2(bitWidth(format) - 1) - 1;
}

Int FloatOp::apply(llvm::ArrayRef<Int> operands) const {
  if (yieldsInteger())
    return toInteger(toDouble(format, operands[0]), resultRange());
  const Int result = applyIeee(*this, operands);
  return std::isnan(toDouble(format, result)) ? nanResult().value_or(result) : result;
}

Term floatOperation(const FloatOp &op, llvm::ArrayRef<Term> operands) {
  Store &store = *operands.front()->store;
  if (!std::ranges::all_of(operands, [](Term operand) { return operand.isNumber(); }))
    return store.make(Kind::Float, operands, std::bit_cast<uint32_t>(op));
  llvm::SmallVector<Int, 3> values;
  for (const Term operand : operands)
    values.push_back(operand->constant);
  return store.number(op.apply(values));
}

Term floatCompare(unsigned orders, FloatFormat format, Term a, Term b) {
  Store &store = *a->store;
  if (orders == 0 || orders == FloatOrder::Any)
    return store.truth(orders != 0);
  if (a.isNumber() && b.isNumber())
    return store.truth((orderOf(format, a->constant, b->constant) & orders) != 0);
  return store.make(Kind::FloatCompare, {a, b}, orders | static_cast<unsigned>(format) << 4);
}

} // namespace kcheck::term

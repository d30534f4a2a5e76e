#include "analyzer/term/FloatRange.h"

#include <cmath>

namespace kcheck::term {
namespace {

using Code = FloatOp::Code;
constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr FloatRange nothing{infinity, -infinity, false};

bool finite(const FloatRange &a) { return std::isfinite(a.lo) && std::isfinite(a.hi); }
bool containsZero(const FloatRange &a) { return a.lo <= 0 && 0 <= a.hi; }

/// The neighbouring value of the format, or the value itself where it has none worth the trouble.
double step(FloatFormat format, double value, Int units) {
  const FloatOp nudge{Code::Nudge, format};
  return toDouble(format, nudge.apply({fromDouble(format, value), units}));
}

FloatRange overCorners(const FloatOp &op, llvm::ArrayRef<FloatRange> operands) {
  FloatRange result = nothing;
  for (unsigned corner = 0; corner < 1U << operands.size(); ++corner) {
    llvm::SmallVector<Int, 3> bits;
    for (size_t i = 0; i < operands.size(); ++i)
      bits.push_back(fromDouble(op.source, (corner >> i & 1) ? operands[i].hi : operands[i].lo));
    const double value = toDouble(op.format, op.apply(bits));
    if (std::isnan(value))
      return {};
    result = hull(result, FloatRange::point(value));
  }
  return result;
}

FloatRange numberRange(const FloatOp &op, llvm::ArrayRef<FloatRange> operands) {
  const FloatRange &a = operands[0];
  switch (op.code) {
  case Code::Mul:
  case Code::Fma:
    // Zero times infinity can lie between the corners.
    if ((containsZero(a) && !finite(operands[1])) || (containsZero(operands[1]) && !finite(a)))
      return {};
    break;
  case Code::Div:
    if (containsZero(operands[1]))
      return {};
    break;
  case Code::Abs:
    if (containsZero(a))
      return {0, std::max(-a.lo, a.hi), false};
    break;
  case Code::Sqrt:
    if (a.lo < 0)
      return {0, overCorners(op, FloatRange::point(std::max(a.hi, 0.0))).hi, true};
    break;
  default: break;
  }
  return overCorners(op, operands);
}

} // namespace

FloatRange FloatRange::point(double value) {
  return std::isnan(value) ? FloatRange{infinity, -infinity, true}
                           : FloatRange{value, value, false};
}

FloatRange FloatRange::ofIntegers(FloatFormat format, const Interval &range) {
  const auto convert = [&](Int value) {
    return toDouble(format, FloatOp{Code::FromInt, format}.apply(value));
  };
  return {range.boundedBelow() ? convert(range.lo) : -infinity,
          range.boundedAbove() ? convert(range.hi) : infinity, false};
}

FloatRange hull(const FloatRange &a, const FloatRange &b) {
  FloatRange result = a.hasNumbers() ? a : b;
  if (a.hasNumbers() && b.hasNumbers())
    result = {std::min(a.lo, b.lo), std::max(a.hi, b.hi)};
  result.maybeNan = a.maybeNan || b.maybeNan;
  return result;
}

FloatRange intersect(const FloatRange &a, const FloatRange &b) {
  return {std::max(a.lo, b.lo), std::min(a.hi, b.hi), a.maybeNan && b.maybeNan};
}

FloatRange floatResultRange(const FloatOp &op, llvm::ArrayRef<FloatRange> operands) {
  const FloatRange &a = operands[0];
  if (op.code == Code::Nudge) {
    const auto units = static_cast<Int>(std::max(-operands[1].lo, operands[1].hi));
    return {step(op.format, a.lo, -units), step(op.format, a.hi, units), a.maybeNan};
  }
  FloatRange result =
      std::ranges::all_of(operands, &FloatRange::hasNumbers) ? numberRange(op, operands) : nothing;
  if (op.code != Code::Min && op.code != Code::Max) {
    result.maybeNan |= std::ranges::any_of(operands, &FloatRange::maybeNan);
    return result;
  }
  const FloatRange &b = operands[1];
  if (a.maybeNan)
    result = hull(result, b);
  if (b.maybeNan)
    result = hull(result, a);
  result.maybeNan = a.maybeNan && b.maybeNan;
  return result;
}

Interval integerResultRange(const FloatOp &op, const FloatRange &operand) {
  if (!operand.hasNumbers())
    return Interval::point(0);
  const Interval range{op.apply(fromDouble(op.format, operand.lo)),
                       op.apply(fromDouble(op.format, operand.hi))};
  return operand.maybeNan ? hull(range, Interval::point(0)) : range;
}

unsigned possibleOrders(const FloatRange &a, const FloatRange &b) {
  unsigned orders = a.maybeNan || b.maybeNan ? FloatOrder::Unordered : 0U;
  if (!a.hasNumbers() || !b.hasNumbers())
    return orders;
  if (a.lo < b.hi)
    orders |= FloatOrder::Less;
  if (a.hi > b.lo)
    orders |= FloatOrder::Greater;
  if (a.lo <= b.hi && b.lo <= a.hi)
    orders |= FloatOrder::Equal;
  return orders;
}

FloatRange satisfying(unsigned orders, FloatFormat format, const FloatRange &other) {
  const bool unordered = (orders & FloatOrder::Unordered) != 0;
  if (unordered && other.maybeNan)
    return {};
  FloatRange result = nothing;
  if ((orders & FloatOrder::Less) != 0)
    result = hull(result, {-infinity, step(format, other.hi, -1), false});
  if ((orders & FloatOrder::Greater) != 0)
    result = hull(result, {step(format, other.lo, 1), infinity, false});
  if ((orders & FloatOrder::Equal) != 0)
    result = hull(result, other);
  result.maybeNan = unordered;
  return result;
}

unsigned mirrored(unsigned orders) {
  const unsigned kept = orders & (FloatOrder::Equal | FloatOrder::Unordered);
  return kept | ((orders & FloatOrder::Less) ? FloatOrder::Greater : 0U) |
         ((orders & FloatOrder::Greater) ? FloatOrder::Less : 0U);
}

} // namespace kcheck::term

#include "analyzer/term/Interval.h"

namespace kcheck::term {
namespace {

bool infinite(Int end) { return magnitude(end) >= intLimit; }

/// A lower end may be rounded down and an upper end up, never the reverse.
Interval saturate(Int lo, Int hi) {
  return {std::clamp(lo, -intLimit, intLimit - 1), std::clamp(hi, -intLimit + 1, intLimit)};
}

Int multiplyEnds(Int a, Int b) {
  if (a == static_cast<int64_t>(a) && b == static_cast<int64_t>(b))
    return a * b;
  Int product = 0;
  if (__builtin_mul_overflow(a, b, &product))
    return (a < 0) == (b < 0) ? intLimit : -intLimit;
  return product;
}

Interval divideByPositive(const Interval &a, const Interval &b) {
  return {infinite(a.lo) ? a.lo : kcheck::floorDiv(a.lo, a.lo < 0 ? b.lo : b.hi),
          infinite(a.hi) ? a.hi : kcheck::floorDiv(a.hi, a.hi < 0 ? b.hi : b.lo)};
}

constexpr Interval nothing{1, 0};
Interval positivePart(const Interval &a) { return intersect(a, Interval::atLeast(1)); }
Interval nonNegativePart(const Interval &a) { return intersect(a, Interval::atLeast(0)); }

} // namespace

Interval operator+(const Interval &a, const Interval &b) {
  return saturate(a.boundedBelow() && b.boundedBelow() ? a.lo + b.lo : -intLimit,
                  a.boundedAbove() && b.boundedAbove() ? a.hi + b.hi : intLimit);
}

Interval operator*(const Interval &a, const Interval &b) {
  const auto [lo, hi] = std::minmax({multiplyEnds(a.lo, b.lo), multiplyEnds(a.lo, b.hi),
                                     multiplyEnds(a.hi, b.lo), multiplyEnds(a.hi, b.hi)});
  return saturate(lo, hi);
}

Interval floorDiv(const Interval &a, const Interval &b) {
  Interval result = b.contains(0) ? Interval::point(0) : nothing;
  if (b.hi > 0)
    result = hull(result, divideByPositive(a, positivePart(b)));
  if (b.lo < 0)
    result = hull(result, divideByPositive(-a, positivePart(-b)));
  return result;
}

Interval floorMod(const Interval &a, const Interval &b) {
  if (b.isPoint() && b.lo > 0 && a.bounded() &&
      kcheck::floorDiv(a.lo, b.lo) == kcheck::floorDiv(a.hi, b.lo))
    return {kcheck::floorMod(a.lo, b.lo), kcheck::floorMod(a.hi, b.lo)};
  Interval result = b.contains(0) ? a : nothing;
  if (b.hi > 0) {
    const Int top = b.boundedAbove() ? b.hi - 1 : intLimit;
    result = hull(result, {0, a.lo >= 0 ? std::min(a.hi, top) : top});
  }
  if (b.lo < 0)
    result = hull(result, {b.boundedBelow() ? b.lo + 1 : b.lo, 0});
  return result;
}

Interval truncDiv(const Interval &a, const Interval &b) {
  Interval result = b.contains(0) ? Interval::point(0) : nothing;
  for (const bool negateA : {false, true})
    for (const bool negateB : {false, true}) {
      const Interval top = nonNegativePart(negateA ? -a : a);
      const Interval bottom = positivePart(negateB ? -b : b);
      if (top.empty() || bottom.empty())
        continue;
      const Interval quotient = divideByPositive(top, bottom);
      result = hull(result, negateA == negateB ? quotient : -quotient);
    }
  return result;
}

Interval truncMod(const Interval &a, const Interval &b) {
  const Interval towardsZero = hull(a, Interval::point(0));
  if (b.contains(0) || !b.bounded())
    return towardsZero;
  return intersect(towardsZero, {1 - b.greatestMagnitude(), b.greatestMagnitude() - 1});
}

Interval solveScaled(const Interval &product, Int factor) {
  if (factor < 0)
    return solveScaled(-product, -factor);
  if (factor == 1)
    return product;
  return {product.boundedBelow() ? ceilDiv(product.lo, factor) : -intLimit,
          product.boundedAbove() ? kcheck::floorDiv(product.hi, factor) : intLimit};
}

} // namespace kcheck::term

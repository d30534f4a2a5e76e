#pragma once

#include "analyzer/support/Int.h"

#include <algorithm>

namespace kcheck::term {

/// An inclusive range. An end at intLimit, or its negative, is unbounded.
struct Interval {
  Int lo = -intLimit, hi = intLimit;

  static Interval point(Int value) { return {value, value}; }
  static Interval atLeast(Int value) { return {value, intLimit}; }
  static Interval atMost(Int value) { return {-intLimit, value}; }
  static Interval ofSigned(unsigned bits) { return {-pow2(bits - 1), pow2(bits - 1) - 1}; }
  static Interval ofUnsigned(unsigned bits) { return {0, pow2(bits) - 1}; }

  bool empty() const { return lo > hi; }
  bool isPoint() const { return lo == hi; }
  bool boundedBelow() const { return lo > -intLimit; }
  bool boundedAbove() const { return hi < intLimit; }
  bool bounded() const { return boundedBelow() && boundedAbove(); }
  bool contains(Int value) const { return lo <= value && value <= hi; }
  bool within(const Interval &other) const { return other.lo <= lo && hi <= other.hi; }
  Int greatestMagnitude() const { return std::max(magnitude(lo), magnitude(hi)); }
  Int nearestZero() const { return std::max(lo, std::min<Int>(0, hi)); }

  bool operator==(const Interval &) const = default;
};

inline Interval intersect(const Interval &a, const Interval &b) {
  return {std::max(a.lo, b.lo), std::min(a.hi, b.hi)};
}
inline Interval hull(const Interval &a, const Interval &b) {
  if (a.empty() || b.empty())
    return a.empty() ? b : a;
  return {std::min(a.lo, b.lo), std::max(a.hi, b.hi)};
}
inline Interval operator-(const Interval &a) { return {-a.hi, -a.lo}; }
Interval operator+(const Interval &a, const Interval &b);
Interval operator*(const Interval &a, const Interval &b);

// These follow the operators of the same names in Term.h, zero divisors included.
Interval floorDiv(const Interval &a, const Interval &b);
Interval floorMod(const Interval &a, const Interval &b);
Interval truncDiv(const Interval &a, const Interval &b);
Interval truncMod(const Interval &a, const Interval &b);

/// The values of x for which `factor * x` lies in `product`. The factor is not zero.
Interval solveScaled(const Interval &product, Int factor);

} // namespace kcheck::term

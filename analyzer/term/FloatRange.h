#pragma once

#include "analyzer/term/Floats.h"

#include <limits>

namespace kcheck::term {

/// The values of a float: an inclusive range, which may be empty, and perhaps NaN.
struct FloatRange {
  double lo = -std::numeric_limits<double>::infinity();
  double hi = std::numeric_limits<double>::infinity();
  bool maybeNan = true;

  static FloatRange point(double value);
  static FloatRange ofIntegers(FloatFormat format, const Interval &range);
  bool hasNumbers() const { return lo <= hi; }
};

FloatRange hull(const FloatRange &a, const FloatRange &b);
FloatRange intersect(const FloatRange &a, const FloatRange &b);

/// The result of an operation from floats to a float. Rounding is monotone, so the corners bound
/// it.
FloatRange floatResultRange(const FloatOp &op, llvm::ArrayRef<FloatRange> operands);
/// The result of ToSigned or ToUnsigned.
Interval integerResultRange(const FloatOp &op, const FloatRange &operand);

/// The orders in which a value of `a` can stand to one of `b`.
unsigned possibleOrders(const FloatRange &a, const FloatRange &b);
/// The values that stand in one of `orders` to some value of `other`.
FloatRange satisfying(unsigned orders, FloatFormat format, const FloatRange &other);
/// The same comparison with its operands exchanged.
unsigned mirrored(unsigned orders);

} // namespace kcheck::term

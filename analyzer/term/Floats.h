#pragma once

#include "analyzer/term/Term.h"

namespace kcheck::term {

// A float is an integer term that holds its bit pattern in its low bits.

enum class FloatFormat : uint8_t { Half, BFloat, Single, Double };
unsigned bitWidth(FloatFormat format);
/// Integers up to 2 to this power are exact.
unsigned precision(FloatFormat format);

/// IEEE 754 operations that round to nearest, ties to even.
struct FloatOp {
  enum class Code : uint8_t {
    Add,
    Sub,
    Mul,
    Div,
    Fma,
    Sqrt,
    Negate,
    Abs,
    /// Return the other operand if one is NaN.
    Min,
    Max,
    Floor,
    Ceil,
    Trunc,
    RoundEven,
    RoundAway,
    /// Turns a subnormal number into zero.
    Flush,
    /// From `source`.
    Convert,
    FromInt,
    /// Truncates and saturates to `integerBits`; NaN gives 0.
    ToSigned,
    ToUnsigned,
    /// Moves its first operand by as many units in the last place as its second, an integer, says.
    Nudge,
    /// These round the exact value, to within one unit. All rise with their operand.
    Exp,
    Exp2,
    Exp10,
    Log,
    Log2,
    Log10,
    Tanh,
  };

  Code code;
  /// Of the result; of the operand for ToSigned and ToUnsigned.
  FloatFormat format;
  FloatFormat source = format;
  uint8_t integerBits = 0;

  static FloatOp of(Term term);
  bool yieldsInteger() const { return code == Code::ToSigned || code == Code::ToUnsigned; }
  Interval resultRange() const;
  /// The one NaN that a GPU's arithmetic yields in less than double precision: all bits but the
  /// sign. Nothing for an operation that yields none, or may pass an operand's on.
  std::optional<Int> nanResult() const;
  Int apply(llvm::ArrayRef<Int> operands) const;
};

/// A comparison is the set of orders for which it holds, as in LLVM's fcmp.
struct FloatOrder {
  enum : unsigned { Equal = 1, Greater = 2, Less = 4, Unordered = 8, Any = 15 };
};

Term floatOperation(const FloatOp &op, llvm::ArrayRef<Term> operands);
Term floatCompare(unsigned orders, FloatFormat format, Term a, Term b);
inline unsigned comparedOrders(Term compare) { return compare->constant & FloatOrder::Any; }
inline FloatFormat comparedFormat(Term compare) { return FloatFormat(compare->constant >> 4); }

/// Exact: every format fits a double.
double toDouble(FloatFormat format, Int bits);
Int fromDouble(FloatFormat format, double value);
unsigned orderOf(FloatFormat format, Int a, Int b);

} // namespace kcheck::term

#include "analyzer/solver/SmtEncodings.h"
#include "analyzer/term/Floats.h"

namespace kcheck::solver {
namespace {

using term::FloatFormat;
using term::FloatOp;
using term::Interval;
using term::Kind;
using term::Term;

/// Each integer is a signed vector just wide enough for its range, so nothing wraps.
class BitVectorEncoding final : public Encoding {
public:
  using Encoding::Encoding;

  z3::expr within(Term term, const Interval &range) override {
    return between(encode(term), intersect(range, term->range));
  }

  Int valueIn(const z3::model &model, Term leaf) override {
    const Int bits = parseInt(model.eval(encode(leaf), true).get_decimal_string(0)).value_or(0);
    return bits >= pow2(widthOf(leaf) - 1) ? bits - pow2(widthOf(leaf)) : bits;
  }

private:
  static unsigned widthOf(Term term) {
    if (!term->range.bounded())
      throw IntOverflow();
    unsigned width = 1;
    while (!term->range.within(Interval::ofSigned(width)))
      ++width;
    return width;
  }

  static z3::expr resized(const z3::expr &value, unsigned width) {
    const unsigned own = value.get_sort().bv_size();
    if (own == width)
      return value;
    return own < width ? z3::sext(value, width - own) : value.extract(width - 1, 0);
  }

  z3::expr number(Int value, unsigned width) {
    const z3::expr size = context.bv_val(toString(magnitude(value)).c_str(), width);
    return value < 0 ? -size : size;
  }

  z3::expr between(const z3::expr &value, const Interval &range) {
    const unsigned width = value.get_sort().bv_size();
    if (range.empty())
      return context.bool_val(false);
    return value >= number(range.lo, width) && value <= number(range.hi, width);
  }

  z3::expr freeConstant(Term term) {
    z3::expr value = context.bv_const(nameOf(term).c_str(), widthOf(term));
    definitions.push_back(between(value, term->range));
    return value;
  }

  z3::expr division(Term term) {
    const unsigned width = std::max(widthOf(term[0]), widthOf(term[1])) + 1;
    const z3::expr a = resized(encode(term[0]), width), b = resized(encode(term[1]), width);
    const bool wantsQuotient = term.is(Kind::FloorDiv) || term.is(Kind::TruncDiv);
    const bool floored = term.is(Kind::FloorDiv) || term.is(Kind::FloorMod);
    const Int divisor = term[1]->range.lo;
    if (floored && term[1].isNumber() && divisor > 0 && (divisor & (divisor - 1)) == 0) {
      unsigned shift = 0;
      while (pow2(shift) != divisor)
        ++shift;
      return wantsQuotient ? z3::ashr(a, number(shift, width)) : a & (b - 1);
    }
    z3::expr result = wantsQuotient ? a / b : z3::srem(a, b);
    if (term[0]->range.lo >= 0 && divisor >= 0) {
      result = wantsQuotient ? z3::udiv(a, b) : z3::urem(a, b);
    } else if (floored) {
      const z3::expr inexact = z3::srem(a, b) != 0 && (a < 0) != (b < 0);
      result = z3::ite(inexact, wantsQuotient ? result - 1 : result + b, result);
    }
    return term[1]->range.contains(0)
               ? z3::ite(b == 0, wantsQuotient ? number(0, width) : a, result)
               : result;
  }

  z3::sort sortOf(FloatFormat format) {
    return context.fpa_sort(bitWidth(format) - precision(format), precision(format));
  }

  z3::expr checked(Z3_ast ast) {
    context.check_error();
    return {context, ast};
  }

  z3::expr asFloat(Term term, FloatFormat format) {
    return resized(encode(term), bitWidth(format)).mk_from_ieee_bv(sortOf(format));
  }

  /// Null for what is left free.
  std::optional<z3::expr> floatResult(Term term, const FloatOp &op) {
    using Code = FloatOp::Code;
    const z3::expr nearest = checked(Z3_mk_fpa_rne(context));
    const z3::sort sort = sortOf(op.format);
    if (op.code == Code::FromInt)
      return checked(Z3_mk_fpa_to_fp_signed(context, nearest,
                                            resized(encode(term[0]), widthOf(term[0]) + 2), sort));
    const auto in = [&](size_t i) { return asFloat(term[i], op.source); };
    const auto rounded = [&](Z3_ast (*mode)(Z3_context)) {
      const z3::expr rounding = checked(mode(context));
      return checked(Z3_mk_fpa_round_to_integral(context, rounding, in(0)));
    };
    switch (op.code) {
    case Code::Add: return checked(Z3_mk_fpa_add(context, nearest, in(0), in(1)));
    case Code::Sub: return checked(Z3_mk_fpa_sub(context, nearest, in(0), in(1)));
    case Code::Mul: return checked(Z3_mk_fpa_mul(context, nearest, in(0), in(1)));
    case Code::Div: return checked(Z3_mk_fpa_div(context, nearest, in(0), in(1)));
    case Code::Fma: return checked(Z3_mk_fpa_fma(context, nearest, in(0), in(1), in(2)));
    case Code::Sqrt: return checked(Z3_mk_fpa_sqrt(context, nearest, in(0)));
    case Code::Negate: return -in(0);
    case Code::Abs: return z3::abs(in(0));
    case Code::Min: return z3::min(in(0), in(1));
    case Code::Max: return z3::max(in(0), in(1));
    case Code::Floor: return rounded(Z3_mk_fpa_rtn);
    case Code::Ceil: return rounded(Z3_mk_fpa_rtp);
    case Code::Trunc: return rounded(Z3_mk_fpa_rtz);
    case Code::RoundEven: return rounded(Z3_mk_fpa_rne);
    case Code::RoundAway: return rounded(Z3_mk_fpa_rna);
    case Code::Flush:
      return z3::ite(in(0).mk_is_subnormal(), in(0) * checked(Z3_mk_fpa_zero(context, sort, false)),
                     in(0));
    case Code::Convert: return checked(Z3_mk_fpa_to_fp_float(context, nearest, in(0), sort));
    default: return std::nullopt;
    }
  }

  z3::expr floatOperation(Term term) {
    const FloatOp op = FloatOp::of(term);
    z3::expr result = freeConstant(term);
    if (op.yieldsInteger()) {
      // As a double, every format can be compared with the limits exactly.
      const z3::expr inwards = checked(Z3_mk_fpa_rtz(context));
      const z3::expr value = checked(Z3_mk_fpa_to_fp_float(
          context, inwards, asFloat(term[0], op.format), sortOf(FloatFormat::Double)));
      const unsigned width = widthOf(term);
      const auto [lo, hi] = op.resultRange();
      const z3::expr whole = checked(Z3_mk_fpa_to_sbv(context, inwards, value, width));
      definitions.push_back(
          result ==
          z3::ite(value.mk_is_nan(), number(0, width),
                  z3::ite(value <= context.fpa_val(static_cast<double>(lo)), number(lo, width),
                          z3::ite(value >= context.fpa_val(static_cast<double>(hi + 1)),
                                  number(hi, width), whole))));
    } else if (op.code == FloatOp::Code::Nudge) {
      // Within one sign, neighbouring floats have neighbouring bit patterns.
      const unsigned width = bitWidth(op.format);
      const z3::expr distance = resized(result, width) - resized(encode(term[0]), width);
      const Int most = term[1]->range.greatestMagnitude();
      definitions.push_back(between(distance, {-most, most}));
    } else if (const auto value = floatResult(term, op)) {
      // Equality of sorts, by which any NaN pattern stands for NaN.
      definitions.push_back(checked(
          Z3_mk_eq(context, resized(result, bitWidth(op.format)).mk_from_ieee_bv(sortOf(op.format)),
                   *value)));
      if (const std::optional<Int> nan = op.nanResult())
        definitions.push_back(
            z3::implies(value->mk_is_nan(), result == number(*nan, widthOf(term))));
    }
    return result;
  }

  z3::expr floatComparison(Term term) {
    using term::FloatOrder;
    const z3::expr a = asFloat(term[0], comparedFormat(term)),
                   b = asFloat(term[1], comparedFormat(term));
    z3::expr_vector ways(context);
    for (const auto &[order, holds] : {std::pair{FloatOrder::Less, a < b},
                                       {FloatOrder::Greater, a > b},
                                       {FloatOrder::Equal, z3::fp_eq(a, b)},
                                       {FloatOrder::Unordered, a.mk_is_nan() || b.mk_is_nan()}})
      if ((comparedOrders(term) & order) != 0)
        ways.push_back(holds);
    return z3::mk_or(ways);
  }

  z3::expr integer(Term term, unsigned width) {
    const auto operand = [&](size_t i) { return resized(encode(term[i]), width); };
    switch (term->kind) {
    case Kind::Sum: {
      z3::expr sum = number(term->constant, width);
      for (size_t i = 0; i < term->operands.size(); ++i) {
        const z3::expr scaled = number(magnitude(term->coefficients[i]), width) * operand(i);
        sum = term->coefficients[i] < 0 ? sum - scaled : sum + scaled;
      }
      return sum;
    }
    case Kind::Product: {
      z3::expr product = operand(0);
      for (size_t i = 1; i < term->operands.size(); ++i)
        product = product * operand(i);
      return product;
    }
    case Kind::FloorDiv:
    case Kind::FloorMod:
    case Kind::TruncDiv:
    case Kind::TruncMod: return division(term);
    case Kind::Min:
    case Kind::Max: {
      const unsigned wide = std::max(widthOf(term[0]), widthOf(term[1]));
      const z3::expr a = resized(encode(term[0]), wide), b = resized(encode(term[1]), wide);
      return z3::ite(term.is(Kind::Min) ? a < b : a > b, a, b);
    }
    case Kind::Select: return z3::ite(encode(term[0]), operand(1), operand(2));
    case Kind::BitAnd: return operand(0) & operand(1);
    case Kind::BitOr: return operand(0) | operand(1);
    case Kind::BitXor: return operand(0) ^ operand(1);
    case Kind::Pow2: {
      const unsigned wide = std::max(widthOf(term[0]), 66U);
      const z3::expr exponent = resized(encode(term[0]), wide);
      return z3::shl(number(1, wide), z3::ite(exponent < 0, number(0, wide),
                                              z3::ite(exponent > 64, number(64, wide), exponent)));
    }
    case Kind::Group: return operand(0);
    case Kind::Float: return floatOperation(term);
    default: return freeConstant(term);
    }
  }

  z3::expr translate(Term term) override {
    switch (term->kind) {
    case Kind::NonNegative: return encode(term[0]) >= 0;
    case Kind::Zero: return encode(term[0]) == 0;
    case Kind::NonZero: return encode(term[0]) != 0;
    case Kind::FloatCompare: return floatComparison(term);
    default: return resized(integer(term, widthOf(term)), widthOf(term));
    }
  }
};

} // namespace

std::unique_ptr<Encoding> bitVectorEncoding(z3::context &context) {
  return std::make_unique<BitVectorEncoding>(context);
}

} // namespace kcheck::solver

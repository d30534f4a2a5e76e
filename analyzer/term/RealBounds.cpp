#include "analyzer/term/RealBounds.h"

#include <cmath>

namespace kcheck::term {
namespace {

using Code = FloatOp::Code;

/// A float is `(value + e * size) / denominator` for some `|e| <= error`. The denominator is
/// positive, and `size` is at least `|value|`.
struct Fraction {
  Term value, size, denominator;
  double error = 0;
};

bool isFinite(const FloatRange &range) {
  return !range.maybeNan && std::isfinite(range.lo) && std::isfinite(range.hi);
}

std::optional<Fraction> ofNumber(Term number, FloatFormat format) {
  const double real = toDouble(format, number->constant);
  for (int shift = 0; shift <= 40 && std::abs(real) < 0x1p40; ++shift)
    if (const double scaled = std::ldexp(real, shift); scaled == std::trunc(scaled))
      return Fraction{number.number(Int(scaled)), number.number(magnitude(Int(scaled))),
                      number.number(pow2(shift))};
  return std::nullopt;
}

Fraction sum(const Fraction &a, const Fraction &b) {
  const double error = std::max(a.error, b.error);
  if (a.denominator == b.denominator)
    return {a.value + b.value, a.size + b.size, a.denominator, error};
  return {a.value * b.denominator + b.value * a.denominator,
          a.size * b.denominator + b.size * a.denominator, a.denominator * b.denominator, error};
}

Fraction product(const Fraction &a, const Fraction &b) {
  return {a.value * b.value, a.size * b.size, a.denominator * b.denominator,
          a.error + b.error + a.error * b.error};
}

std::optional<Fraction> fractionOf(Context &context, Term term, FloatFormat format, int &steps) {
  if (term.isNumber())
    return ofNumber(term, format);
  --steps;
  if (!term.is(Kind::Float) || steps < 0 || bitWidth(format) < 32 ||
      !isFinite(context.floatRange(term, format)))
    return std::nullopt;
  const FloatOp op = FloatOp::of(term);
  double rounding = std::ldexp(1, -int(precision(format)));
  if (op.code == Code::FromInt) {
    const Interval range = context.range(term[0]);
    return Fraction{term[0], range.lo >= 0 ? term[0] : term[0] - 2 * range.lo, term.number(1),
                    range.greatestMagnitude() > pow2(precision(format)) ? rounding : 0};
  }
  llvm::SmallVector<Fraction, 3> in;
  for (const Term operand : term->operands.take_front(op.code == Code::Nudge ? 1 : 3)) {
    const std::optional<Fraction> own = fractionOf(context, operand, op.source, steps);
    if (!own)
      return std::nullopt;
    in.push_back(*own);
  }
  Fraction result = in[0];
  switch (op.code) {
  case Code::Negate: result.value = -result.value; return result;
  case Code::Sub: in[1].value = -in[1].value; [[fallthrough]];
  case Code::Add: result = sum(in[0], in[1]); break;
  case Code::Mul: result = product(in[0], in[1]); break;
  case Code::Fma: result = sum(product(in[0], in[1]), in[2]); break;
  case Code::Div:
    if (in[1].value != in[1].size || context.range(in[1].value).lo < 1)
      return std::nullopt;
    result = product(in[0], {in[1].denominator, in[1].denominator, in[1].value,
                             in[1].error / (1 - in[1].error)});
    break;
  // A step is at most four roundings, if it crosses a power of two.
  case Code::Nudge: rounding *= 4 * double(term[1]->range.greatestMagnitude()); break;
  case Code::Flush:
  case Code::Convert: break;
  default: return std::nullopt;
  }
  // A size that is not zero is then so far above the subnormal numbers that they do not matter.
  if (context.range(result.denominator).hi > pow2(80))
    return std::nullopt;
  result.error += rounding * (1 + result.error);
  return result;
}

bool is(Term term, Code code) { return term.is(Kind::Float) && FloatOp::of(term).code == code; }

} // namespace

Terms factsAboutConversion(Context &context, Term conversion) {
  const FloatOp op = FloatOp::of(conversion);
  if (!op.yieldsInteger())
    return {};
  const FloatRange range = context.floatRange(conversion[0], op.format);
  const Interval results = op.resultRange();
  if (!isFinite(range) || range.lo < double(results.lo))
    return {};
  Term real = conversion[0];
  // In halves, how far the integer may lie above the float. It is at most one less than that.
  Int above = 0;
  if (is(real, Code::Ceil))
    above = 2;
  else if (is(real, Code::RoundEven) || is(real, Code::RoundAway))
    above = 1;
  else if (!is(real, Code::Floor) && range.lo < 0)
    return {};
  if (above != 0 || is(real, Code::Floor))
    real = real[0];
  try {
    int steps = 16;
    const std::optional<Fraction> fraction = fractionOf(context, real, op.format, steps);
    if (!fraction)
      return {};
    // The error is rounded up to a few digits, with room for those of its own arithmetic.
    constexpr int digits = 26;
    const Term error = fraction->size * (Int(std::ldexp(fraction->error, digits)) + 2),
               half = fraction->denominator * pow2(digits - 1),
               excess = (fraction->denominator * conversion - fraction->value) * pow2(digits);
    Terms facts{half * above + error - excess};
    if (range.hi < double(results.hi))
      facts.push_back(half * (2 - above) + error + excess);
    return facts;
  } catch (const IntOverflow &) {
    return {};
  }
}

Term withClampOutside(Context &context, Term conversion) {
  const FloatOp op = FloatOp::of(conversion);
  const bool isFloored = is(conversion[0], Code::Floor);
  const Term clamp = isFloored ? conversion[0][0] : conversion[0];
  if ((!is(clamp, Code::Min) && !is(clamp, Code::Max)) ||
      !isFinite(context.floatRange(clamp[0], op.format)) ||
      !isFinite(context.floatRange(clamp[1], op.format)))
    return conversion;
  // What is not negative is truncated downwards.
  const bool roundsDown = isFloored || context.floatRange(clamp, op.format).lo >= 0;
  const auto converted = [&](Term real) {
    const bool needsFloor = roundsDown && (isFloored || context.floatRange(real, op.format).lo < 0);
    return floatOperation(op, needsFloor ? floatOperation({Code::Floor, op.format}, real) : real);
  };
  const Term first = converted(clamp[0]);
  return (is(clamp, Code::Min) ? minimum : maximum)(first, converted(clamp[1]));
}

} // namespace kcheck::term

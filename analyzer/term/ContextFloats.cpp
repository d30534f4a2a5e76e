#include "analyzer/term/Context.h"
#include "analyzer/term/Polynomial.h"
#include "analyzer/term/RealBounds.h"

#include <cmath>

namespace kcheck::term {
namespace {

using Code = FloatOp::Code;

/// Keeps exact values clear of every format's subnormal numbers.
unsigned largestShift(FloatFormat format) { return format == FloatFormat::Half ? 14 : 48; }

std::pair<Term, unsigned> keyOf(Term term, FloatFormat format) {
  return {term, static_cast<unsigned>(format)};
}

} // namespace

void Context::applyFloatFact(Term compare) {
  const FloatFormat format = comparedFormat(compare);
  for (const unsigned side : {0, 1}) {
    const unsigned orders = side == 0 ? comparedOrders(compare) : mirrored(comparedOrders(compare));
    narrowFloat(compare[side], format,
                satisfying(orders, format, floatRange(compare[1 - side], format)));
  }
}

void Context::narrowFloat(Term term, FloatFormat format, const FloatRange &allowed) {
  const FloatRange before = floatRange(term, format), after = intersect(before, allowed);
  narrowed |= after.lo != before.lo || after.hi != before.hi || after.maybeNan != before.maybeNan;
  impossible |= !after.hasNumbers() && !after.maybeNan;
  floatBounds[keyOf(term, format)] = floatRanges[keyOf(term, format)] = after;
  if (!term.is(Kind::Float) || FloatOp::of(term).format != format || !after.hasNumbers())
    return;

  const FloatOp op = FloatOp::of(term);
  const auto inFormat = [&](double value) {
    return toDouble(op.source, fromDouble(op.source, value));
  };
  if (op.code == Code::Convert && bitWidth(op.source) < bitWidth(format)) {
    // Widening is exact, and rounding the ends keeps every narrow value between them.
    narrowFloat(term[0], op.source, {inFormat(after.lo), inFormat(after.hi), after.maybeNan});
  } else if (op.code == Code::Abs && after.lo >= 0) {
    narrowFloat(term[0], format, {-after.hi, after.hi, after.maybeNan});
    // Magnitudes are ordered as their bit patterns are, and NaN lies above them all.
    const bool flushed = term[0].is(Kind::Float) && FloatOp::of(term[0]).code == Code::Flush &&
                         FloatOp::of(term[0]).format == format;
    const Int signBit = pow2(bitWidth(format) - 1);
    if (!flushed || after.lo > 0)
      narrow(floorMod(flushed ? term[0][0] : term[0], signBit),
             {fromDouble(format, std::abs(after.lo)),
              after.maybeNan ? signBit - 1 : fromDouble(format, std::abs(after.hi))});
  } else if (op.code == Code::Flush) {
    const double leastNormal = toDouble(format, pow2(precision(format) - 1));
    narrowFloat(term[0], format,
                {after.lo > 0 ? after.lo : std::min(after.lo, -leastNormal),
                 after.hi < 0 ? after.hi : std::max(after.hi, leastNormal), after.maybeNan});
  }
}

FloatRange Context::floatRange(Term term, FloatFormat format) {
  const auto key = keyOf(term, format);
  if (const auto found = floatRanges.find(key); found != floatRanges.end())
    return found->second;
  const FloatRange result = intersect(computeFloatRange(term, format), floatBounds.lookup(key));
  return floatRanges[key] = result;
}

FloatRange Context::computeFloatRange(Term term, FloatFormat format) {
  if (term.isNumber())
    return FloatRange::point(toDouble(format, term->constant));
  if (term.is(Kind::Select)) {
    if (const auto taken = truth(term[0]))
      return floatRange(term[*taken ? 1 : 2], format);
    // A clamp written with a comparison.
    const auto armRange = [&](Term arm, Term condition) {
      FloatRange result = floatRange(arm, format);
      for (const Term part : conjuncts(condition)) {
        if (!part.is(Kind::FloatCompare) || comparedFormat(part) != format)
          continue;
        if (part[0] == arm)
          result = intersect(result,
                             satisfying(comparedOrders(part), format, floatRange(part[1], format)));
        if (part[1] == arm)
          result = intersect(result, satisfying(mirrored(comparedOrders(part)), format,
                                                floatRange(part[0], format)));
      }
      return result;
    };
    return hull(armRange(term[1], term[0]), armRange(term[2], ~term[0]));
  }
  if (!term.is(Kind::Float))
    return {};
  const FloatOp op = FloatOp::of(term);
  if (op.yieldsInteger() || op.format != format)
    return {};
  if (op.code == Code::FromInt)
    return FloatRange::ofIntegers(format, range(term[0]));
  if (op.code == Code::Nudge)
    return floatResultRange(op, {floatRange(term[0], format),
                                 FloatRange::ofIntegers(FloatFormat::Double, term[1]->range)});
  llvm::SmallVector<FloatRange, 3> operands;
  for (const Term operand : term->operands)
    operands.push_back(floatRange(operand, op.source));
  return floatResultRange(op, operands);
}

std::optional<Context::Dyadic> Context::exactValue(Term term, FloatFormat format) {
  if (term.isNumber()) {
    const double value = toDouble(format, term->constant);
    for (unsigned shift = 0; shift <= largestShift(format) && std::abs(value) < 0x1p53; ++shift)
      if (const double scaled = std::ldexp(value, shift); scaled == std::trunc(scaled))
        return Dyadic{term.number(static_cast<Int>(scaled)), shift};
    return std::nullopt;
  }
  if (!term.is(Kind::Float) || FloatOp::of(term).yieldsInteger() ||
      FloatOp::of(term).format != format)
    return std::nullopt;
  if (const auto found = exactValues.find(term); found != exactValues.end())
    return found->second;

  std::optional<Dyadic> result = exactResult(term);
  if (result && (result->shift > largestShift(format) ||
                 range(result->numerator).greatestMagnitude() > pow2(precision(format))))
    result.reset();
  return exactValues[term] = result;
}

std::optional<Context::Dyadic> Context::exactResult(Term term) {
  const FloatOp op = FloatOp::of(term);
  if (op.code == Code::FromInt)
    return Dyadic{term[0]};
  if (op.code == Code::Nudge)
    return std::nullopt;
  llvm::SmallVector<Dyadic, 3> in;
  for (const Term operand : term->operands) {
    const auto value = exactValue(operand, op.source);
    if (!value)
      return std::nullopt;
    in.push_back(*value);
  }

  const auto aligned = [](const Dyadic &a, const Dyadic &b, auto combine) {
    const unsigned shift = std::max(a.shift, b.shift);
    return Dyadic{combine(a.numerator * pow2(shift - a.shift), b.numerator * pow2(shift - b.shift)),
                  shift};
  };
  const auto product = [&] {
    return Dyadic{in[0].numerator * in[1].numerator, in[0].shift + in[1].shift};
  };
  const Term a = in[0].numerator, unit = a.number(pow2(in[0].shift));
  switch (op.code) {
  case Code::Add: return aligned(in[0], in[1], std::plus<>());
  case Code::Sub: return aligned(in[0], in[1], std::minus<>());
  case Code::Min: return aligned(in[0], in[1], minimum);
  case Code::Max: return aligned(in[0], in[1], maximum);
  case Code::Mul: return product();
  case Code::Fma: return aligned(product(), in[2], std::plus<>());
  case Code::Negate: return Dyadic{-a, in[0].shift};
  case Code::Abs: return Dyadic{maximum(a, -a), in[0].shift};
  case Code::Flush:
  case Code::Convert: return in[0];
  case Code::Floor: return Dyadic{floorDiv(a, unit)};
  case Code::Ceil: return Dyadic{-floorDiv(-a, unit)};
  case Code::Trunc: return Dyadic{truncDiv(a, unit)};
  case Code::Div:
    if (range(in[1].numerator).contains(0))
      return std::nullopt;
    for (unsigned extra = 0; extra <= 16; ++extra) {
      const auto [quotient, remainder] =
          longDivision(a * pow2(in[1].shift + extra), in[1].numerator);
      if (remainder.isNumber(0))
        return Dyadic{quotient, in[0].shift + extra};
    }
    return std::nullopt;
  default: return std::nullopt;
  }
}

Term Context::simplifyFloat(Term term) {
  if (term.is(Kind::FloatCompare)) {
    const auto a = exactValue(term[0], comparedFormat(term));
    const auto b = exactValue(term[1], comparedFormat(term));
    if (!a || !b)
      return term;
    const Term difference = a->numerator * pow2(b->shift) - b->numerator * pow2(a->shift);
    const Term never = store.truth(false);
    const unsigned orders = comparedOrders(term);
    const bool orEqual = (orders & FloatOrder::Equal) != 0;
    const Int margin = orEqual ? 0 : 1;
    return anyOf(
        store, {(orders & FloatOrder::Less) ? nonNegative(-difference - margin) : never,
                (orders & FloatOrder::Greater) ? nonNegative(difference - margin) : never,
                orders % FloatOrder::Unordered == FloatOrder::Equal ? isZero(difference) : never});
  }
  const FloatOp op = FloatOp::of(term);
  if (!op.yieldsInteger())
    return term;
  const auto value = exactValue(term[0], op.format);
  if (!value) {
    const Term clamped = withClampOutside(*this, term);
    return clamped == term ? term : simplify(clamped);
  }
  const Term whole = simplify(truncDiv(value->numerator, term.number(pow2(value->shift))));
  return range(whole).within(op.resultRange()) ? whole : term;
}

} // namespace kcheck::term

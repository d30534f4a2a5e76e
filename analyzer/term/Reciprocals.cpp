#include "analyzer/term/Reciprocals.h"

#include "analyzer/term/Polynomial.h"

namespace kcheck::term {
namespace {

constexpr Int leastScale = 1 << 15, greatestScale = pow2(96);

Term withSmallNumbers(Context &context, Term dividend, Int divisor) {
  const auto [x, factor, offset] = linearPart(dividend);
  const Interval values = context.range(x);
  if (factor < 256 || divisor < leastScale || factor > greatestScale ||
      magnitude(offset) > greatestScale || !values.bounded())
    return {};
  Int p = 1, d = 0, earlierP = 0, earlierD = 1;
  for (Int a = factor, b = divisor; b != 0; a = std::exchange(b, a % b)) {
    if (d != 0 && a / b >= pow2(24))
      break;
    earlierP = std::exchange(p, checkedAdd(checkedMul(a / b, p), earlierP));
    earlierD = std::exchange(d, a / b * d + earlierD);
    if (d >= std::min(divisor / 128, pow2(24)))
      break;
    const Interval excess = values * Interval::point(factor * d - p * divisor) +
                            Interval::point(kcheck::floorMod(offset * d, divisor));
    if (p != 0 && excess.within({0, divisor - 1}))
      return floorDiv(x * p + kcheck::floorDiv(offset * d, divisor), d);
  }
  return {};
}

} // namespace

Term asPlainQuotient(Context &context, Term quotient) {
  const Term dividend = quotient[0], divisor = quotient[1];
  if (!divisor.isNumber() || !divisor->range.within({1, pow2(64)}))
    return {};
  // A multiplier of 33 bits is applied as `(mulhi(x, c) + x) >> s`.
  for (const auto &[coefficient, high] : Polynomial(dividend).summands)
    if (coefficient == 1 && high.is(Kind::FloorDiv) && high[1].isNumber() &&
        high[1]->range.within({leastScale, greatestScale / divisor->constant}))
      if (const Term whole = (dividend - high) * high[1] + high[0]; !whole.isNumber())
        return withSmallNumbers(context, whole, high[1]->constant * divisor->constant);
  return divisor->constant < leastScale || dividend.isNumber()
             ? Term()
             : withSmallNumbers(context, dividend, divisor->constant);
}

} // namespace kcheck::term

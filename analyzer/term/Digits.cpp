#include "analyzer/term/Digits.h"

#include "analyzer/term/Polynomial.h"

namespace kcheck::term {
namespace {

/// The numbers that divide the largest coefficients, and the sizes that multiply an index.
Terms likelyRadixes(Term value) {
  Polynomial polynomial(value);
  std::ranges::sort(polynomial.summands, {}, [](const Summand &summand) {
    return std::pair(-magnitude(summand.coefficient), summand.monomial->id);
  });
  Terms radixes;
  const auto add = [&](Term radix) {
    if (!radix.isNumber(1) && !llvm::is_contained(radixes, radix))
      radixes.push_back(radix);
  };
  Int common = 0;
  for (const auto &[coefficient, monomial] : polynomial.summands) {
    add(value.number(common = gcd(common, coefficient)));
    for (const Term factor : factors(monomial))
      if (factor.isLaunchConstant() && !monomial.isLaunchConstant())
        add(factor);
  }
  return radixes;
}

} // namespace

Term isZeroByDigits(Context &context, Term value) {
  if (value.isNumber() || !context.range(value).contains(0))
    return value->store->truth(value.isNumber(0));
  if (const Term plain = isZero(value); plain.is(Kind::Zero))
    value = plain[0];
  else
    return plain;

  constexpr unsigned steps = 40;
  for (const Term radix : likelyRadixes(value)) {
    const auto [quotient, remainder] = longDivision(value, radix);
    // The constant may belong to either of two neighbouring digits.
    for (const Int carry : {0, 1}) {
      const Term high = quotient + carry, low = remainder - radix * carry;
      if (!quotient.isNumber() && !remainder.isNumber() &&
          context.provesNonNegative(radix - low - 1, steps) &&
          context.provesNonNegative(radix + low - 1, steps))
        return both(isZeroByDigits(context, high), isZeroByDigits(context, low));
    }
  }
  return isZero(value);
}

} // namespace kcheck::term

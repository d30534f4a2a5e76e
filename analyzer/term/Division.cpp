#include "analyzer/term/Polynomial.h"
#include "analyzer/term/Store.h"

#include <llvm/ADT/STLExtras.h>

namespace kcheck::term {
namespace {

/// The quotient, if it is the same number for all values of the operands.
std::optional<Int> fixedQuotient(Term a, Term b) {
  const Interval quotient = floorDiv(a->range, b->range);
  return quotient.isPoint() ? std::optional(quotient.lo) : std::nullopt;
}

/// What divides the (positive) divisor and every coefficient of the dividend.
Int commonFactor(Term a, Term b) {
  const Polynomial divisor(b);
  return gcd(Polynomial(a).content(), gcd(divisor.content(), divisor.constant));
}

Term divided(Term a, Int divisor) {
  Polynomial polynomial(a);
  polynomial.divide(divisor);
  return polynomial.term();
}

/// Multiples of a divisor with several summands are only taken out if that leaves less behind.
LongDivision takeOutMultiples(Term a, Term b) {
  const LongDivision parts = longDivision(a, b);
  if (Polynomial(parts.remainder).summands.size() >= Polynomial(a).summands.size() && !b.isNumber())
    return {a.number(0), a};
  return parts;
}

/// Modulo `modulus`, an inner remainder may equal its own dividend: a wrap within a wrap.
Term dropInnerRemainders(Term a, Int modulus) {
  const Polynomial whole(a);
  Polynomial result(*a->store);
  result.constant = whole.constant;
  for (const auto &[coefficient, monomial] : whole.summands) {
    const bool redundant = (monomial.is(Kind::FloorMod) || monomial.is(Kind::TruncMod)) &&
                           monomial[1].isNumber() &&
                           monomial[1]->constant % (modulus / gcd(modulus, coefficient)) == 0;
    result.add(redundant ? monomial[0] : monomial, coefficient);
  }
  return result.term();
}

/// `y + t / c` as `(c * y + t) / c`. TVM writes the digits of one index at several scales, and this
/// gives them one dividend again.
struct Fraction {
  Term numerator, denominator;
};
std::optional<Fraction> asFraction(Term a) {
  if (!a.is(Kind::Sum) || a->operands.size() < 2)
    return std::nullopt;
  const auto isQuotient = [](Term monomial) { return monomial.is(Kind::FloorDiv); };
  const auto *found = llvm::find_if(a->operands, isQuotient);
  if (llvm::count_if(a->operands, isQuotient) != 1 ||
      a->coefficients[found - a->operands.begin()] != 1)
    return std::nullopt;
  const Term quotient = *found;
  constexpr Int largestScale = 1024;
  if (!quotient[1].isNumber() || !quotient[1]->range.within({1, largestScale}))
    return std::nullopt;
  return Fraction{(a - quotient) * quotient[1] + quotient[0], quotient[1]};
}

} // namespace

Term floorDiv(Term a, Term b) {
  if (const auto quotient = fixedQuotient(a, b))
    return a.number(*quotient);
  if (b->range.hi < 0)
    return floorDiv(-a, -b);
  if (b->range.lo > 0) {
    if (const auto [quotient, remainder] = takeOutMultiples(a, b); !quotient.isNumber(0))
      return quotient + floorDiv(remainder, b);
    if (const Int factor = commonFactor(a, b); factor > 1)
      return floorDiv(divided(a, factor), divided(b, factor));
    if (a.is(Kind::FloorDiv) && a[1]->range.lo > 0)
      return floorDiv(a[0], a[1] * b);
    if (const auto fraction = asFraction(a))
      return floorDiv(fraction->numerator, fraction->denominator * b);
  }
  return a->store->make(Kind::FloorDiv, {a, b});
}

Term floorMod(Term a, Term b) {
  if (const auto quotient = fixedQuotient(a, b))
    return a - b * *quotient;
  if (b->range.hi < 0)
    return -floorMod(-a, -b);
  if (b->range.lo > 0) {
    if (b.isNumber() && a->congruence.modulus % b->constant == 0)
      return a.number(kcheck::floorMod(a->congruence.residue, b->constant));
    if (const auto [quotient, remainder] = takeOutMultiples(a, b); !quotient.isNumber(0))
      return floorMod(remainder, b);
    if (const Int factor = commonFactor(a, b); factor > 1)
      return floorMod(divided(a, factor), divided(b, factor)) * factor +
             kcheck::floorMod(Polynomial(a).constant, factor);
    if (b.isNumber())
      if (const Term simpler = dropInnerRemainders(a, b->constant); simpler != a)
        return floorMod(simpler, b);
    // A wrap stays as it is, to be recognised and removed later.
    if (const auto fraction = b->range.hi < pow2(24) ? asFraction(a) : std::nullopt)
      return floorDiv(floorMod(fraction->numerator, fraction->denominator * b),
                      fraction->denominator);
  }
  return a->store->make(Kind::FloorMod, {a, b});
}

Term truncDiv(Term a, Term b) {
  if (b->range.hi < 0)
    return -truncDiv(a, -b);
  if (b->range.lo >= 0 && a->range.lo >= 0)
    return floorDiv(a, b);
  if (b->range.lo >= 0 && a->range.hi <= 0)
    return -floorDiv(-a, b);
  if (b.isNumber() && floorMod(a, b).isNumber(0))
    return floorDiv(a, b);
  if (const Interval quotient = truncDiv(a->range, b->range); quotient.isPoint())
    return a.number(quotient.lo);
  return a->store->make(Kind::TruncDiv, {a, b});
}

Term truncMod(Term a, Term b) {
  if (b->range.hi < 0)
    return truncMod(a, -b);
  if (b->range.lo >= 0 && a->range.lo >= 0)
    return floorMod(a, b);
  if (b->range.lo >= 0 && a->range.hi <= 0)
    return -floorMod(-a, b);
  if (b.isNumber() && floorMod(a, b).isNumber(0))
    return a.number(0);
  if (const Interval quotient = truncDiv(a->range, b->range); quotient.isPoint())
    return a - b * quotient.lo;
  return a->store->make(Kind::TruncMod, {a, b});
}

Term wrapInto(Term a, const Interval &range) {
  if (a->range.within(range))
    return a;
  return floorMod(a - range.lo, range.hi - range.lo + 1) + range.lo;
}

} // namespace kcheck::term

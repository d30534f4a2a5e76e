#include "analyzer/term/Context.h"
#include "analyzer/term/Polynomial.h"
#include "analyzer/term/Reciprocals.h"
#include "analyzer/term/Rewrite.h"

namespace kcheck::term {

bool Context::surelyNonNegative(Term term) {
  // Most questions that simplifying asks have the answer no, so each gets little time.
  constexpr unsigned steps = 40;
  return provesNonNegative(term, steps);
}

Term Context::simplify(Term term) {
  if (term.isNumber())
    return term;
  if (const Term done = simplified.lookup(term))
    return done;
  const Term result = rewrite(term);
  // Facts may be filed under either form.
  if (result != term && !term.isTruthValue() && !result.isNumber() && bounds.contains(term))
    ranges[result] = intersect(range(result), range(term));
  simplified[term] = result;
  return result;
}

Term Context::rewrite(Term term) {
  if (term.isTruthValue()) {
    if (const auto decided = truth(term))
      return store.truth(*decided);
  } else if (const Interval value = range(term); value.isPoint()) {
    return store.number(value.lo);
  }
  if (term.is(Kind::Select))
    if (const Term condition = simplify(term[0]); condition.isTrue() || condition.isFalse())
      return simplify(term[condition.isTrue() ? 1 : 2]);

  Terms operands;
  for (const Term operand : term->operands)
    operands.push_back(simplify(operand));
  const Term rebuilt = rebuild(term, operands);
  if (rebuilt.is(Kind::Sum) && term.is(Kind::Sum))
    return rebuilt;
  if (rebuilt == term)
    return simplifyAtom(term);
  // Folding can make new atoms. The entry stops a cycle of rules.
  simplified[term] = rebuilt;
  return simplify(rebuilt);
}

Term Context::simplifyAtom(Term term) {
  switch (term->kind) {
  case Kind::FloorDiv:
  case Kind::FloorMod: return simplifyFloorDivision(term);
  case Kind::TruncDiv:
  case Kind::TruncMod: return simplifyTruncatingDivision(term);
  case Kind::Min:
  case Kind::Max:
    if (surelyNonNegative(term[1] - term[0]))
      return term[term.is(Kind::Min) ? 0 : 1];
    if (surelyNonNegative(term[0] - term[1]))
      return term[term.is(Kind::Min) ? 1 : 0];
    return term;
  case Kind::Float:
  case Kind::FloatCompare: return simplifyFloat(term);
  case Kind::NonNegative:
  case Kind::Zero:
  case Kind::NonZero: return simplifyComparison(term);
  default: return term;
  }
}

Term Context::simplifyComparison(Term term) {
  const Term value = term[0];
  if (term.is(Kind::NonNegative)) {
    if (surelyNonNegative(value))
      return store.truth(true);
    return surelyNonNegative(-value - 1) ? store.truth(false) : term;
  }
  if (surelyNonNegative(value - 1) || surelyNonNegative(-value - 1))
    return store.truth(term.is(Kind::NonZero));
  return term;
}

Term Context::simplifyFloorDivision(Term term) {
  const Term a = term[0], b = term[1];
  const auto given = [&](Int quotient) {
    return term.is(Kind::FloorDiv) ? store.number(quotient) : a - b * quotient;
  };
  const Interval quotient = floorDiv(range(a), range(b));
  if (quotient.isPoint())
    return given(quotient.lo);
  if (range(b).lo < 0)
    return term;
  if (term.is(Kind::FloorDiv))
    if (const Term plain = asPlainQuotient(*this, term))
      return simplify(plain);
  // The normal form takes multiples out only of a divisor that is positive in every context.
  if (b->range.lo <= 0 && range(b).lo > 0)
    if (const auto [multiple, rest] = longDivision(a, b);
        Polynomial(rest).summands.size() < Polynomial(a).summands.size())
      return simplify(term.is(Kind::FloorDiv) ? multiple + floorDiv(rest, b) : floorMod(rest, b));
  // A wrap has a large constant divisor, and its normal form may have moved it by one period.
  constexpr Int leastWrap = 256;
  if (!b.isNumber() || b->constant >= leastWrap || quotient.hi == quotient.lo + 1)
    for (const Int candidate : {0, 1})
      if (quotient.contains(candidate) && (candidate == 0 || b.isNumber()) &&
          surelyNonNegative(a - b * candidate) && surelyNonNegative(b * (candidate + 1) - a - 1))
        return given(candidate);
  return term.is(Kind::FloorMod) && b.isNumber() ? useResidues(term) : term;
}

/// After `if (n % 4 == 0)`, every multiple of n is one of 4.
Term Context::useResidues(Term remainder) {
  Substitution multiples;
  bool any = false;
  for (const Term fact : known) {
    if (!fact.is(Kind::Zero))
      continue;
    const auto [linear, scale, offset] = linearPart(fact[0]);
    if (linear.is(Kind::FloorMod) && linear[0].isLeaf() && linear[1].isNumber()) {
      multiples.set(linear[0], floorDiv(linear[0], linear[1]) * linear[1] - offset / scale);
      any = true;
    }
  }
  if (!any)
    return remainder;
  const Term result = multiples(remainder);
  return result.isNumber() ? result : remainder;
}

Term Context::simplifyTruncatingDivision(Term term) {
  const Term a = term[0], b = term[1];
  const auto floored = [&](Term dividend) {
    return simplify(term.is(Kind::TruncDiv) ? floorDiv(dividend, b) : floorMod(dividend, b));
  };
  if (!surelyNonNegative(b))
    return term;
  if (surelyNonNegative(a))
    return floored(a);
  return surelyNonNegative(-a) ? -floored(-a) : term;
}

} // namespace kcheck::term

#include "analyzer/term/Remainders.h"

#include "analyzer/term/Polynomial.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLExtras.h>

namespace kcheck::term {
namespace {

/// Writes the newest remainder among the summands as its dividend less a multiple of the divisor.
/// Null if there is none.
Term expandRemainder(Term sum) {
  const Polynomial whole(sum);
  Term newest;
  for (const Summand &summand : whole.summands)
    for (const Term atom : factors(summand.monomial))
      if ((atom.is(Kind::FloorMod) || atom.is(Kind::TruncMod)) &&
          (!newest || olderThan(newest, atom)))
        newest = atom;
  if (!newest)
    return {};
  const Term quotient =
      newest.is(Kind::FloorMod) ? floorDiv(newest[0], newest[1]) : truncDiv(newest[0], newest[1]);
  Polynomial result(*sum->store);
  result.constant = whole.constant;
  for (const auto &[coefficient, monomial] : whole.summands) {
    const Term rest = divideMonomial(monomial, newest);
    result.add(rest ? rest * (newest[0] - newest[1] * quotient) : monomial, coefficient);
  }
  return result.term();
}

size_t divisionsIn(Term sum) {
  return llvm::count_if(Polynomial(sum).summands, [](const Summand &summand) {
    return llvm::any_of(factors(summand.monomial), [](Term atom) {
      return !atom.isLaunchConstant() && atom->kind >= Kind::FloorDiv &&
             atom->kind <= Kind::TruncMod;
    });
  });
}

Term rejoin(Term term, llvm::DenseMap<Term, Term> &results) {
  if (term.isLaunchConstant() || term.is(Kind::Variable))
    return term;
  if (const Term known = results.lookup(term))
    return known;
  Terms operands;
  for (const Term operand : term->operands)
    operands.push_back(rejoin(operand, results));
  Term best = llvm::equal(operands, term->operands) ? term : rebuild(term, operands);
  constexpr unsigned mostDigits = 16;
  Term tried = best;
  for (unsigned round = 0; best.is(Kind::Sum) && divisionsIn(best) > 1 && round < mostDigits &&
                           (tried = expandRemainder(tried));
       ++round)
    if (divisionsIn(tried) < divisionsIn(best))
      best = tried;
  return results[term] = best;
}

} // namespace

Term rejoinDigits(Term term) {
  llvm::DenseMap<Term, Term> results;
  return rejoin(term, results);
}

} // namespace kcheck::term

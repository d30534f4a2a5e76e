#include "analyzer/solver/RoundSplitter.h"

#include "analyzer/term/Polynomial.h"

namespace kcheck::solver {
namespace {

using term::Kind;
using term::Term;

/// The count in `(count + start) / length`, if nothing else there is as new as it.
Term countIn(Term division) {
  constexpr Int leastWrap = 1 << 18;
  if (division[1]->range.lo >= leastWrap)
    return {};
  for (const auto &[coefficient, monomial] : term::Polynomial(division[0]).summands)
    if (coefficient == 1 && monomial.is(Kind::Variable) && monomial->roles == term::Counter &&
        (division[0] - monomial)->level < monomial->level && division[1]->level < monomial->level)
      return monomial;
  return {};
}

} // namespace

std::optional<RoundSplitter::Implication> RoundSplitter::split(Term guard, Term goal) {
  Term division;
  term::visit(goal, [&](Term part) {
    if ((part.is(Kind::FloorDiv) || (part.is(Kind::FloorMod) && !division)) && countIn(part))
      division = part;
    return (part->roles & term::Counter) != 0 && !(division && division.is(Kind::FloorDiv));
  });
  if (!division)
    return std::nullopt;
  const Term count = countIn(division), shifted = division[0], length = division[1];
  if (!prover.proves(guard, nonNegative(length - 1), 2))
    return std::nullopt;

  const auto [found, isNew] = changes.try_emplace(division);
  Change &change = found->second;
  if (isNew) {
    term::Store &store = *goal->store;
    const term::Interval lengths{std::max<Int>(length->range.lo, 1),
                                 std::max<Int>(length->range.hi, 1)};
    const Term round = store.variable("round", term::Counter, floorDiv(shifted->range, lengths));
    const Term place = store.variable("place", term::Counter, {0, lengths.hi - 1});
    const Term rewritten = length * round + place - (shifted - count);
    change.substitution.set(count, rewritten);
    change.limits = both(lessThan(place, length), inRange(rewritten, count->range));
  }
  return Implication{both(change.substitution(guard), change.limits), change.substitution(goal)};
}

} // namespace kcheck::solver

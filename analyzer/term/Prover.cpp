#include "analyzer/term/Prover.h"

#include "analyzer/term/LoadFacts.h"
#include "analyzer/term/Polynomial.h"
#include "analyzer/term/Rewrite.h"

#include <llvm/ADT/DenseSet.h>

namespace kcheck::term {
namespace {

constexpr unsigned searchSteps = 300;

/// A condition that, once known either way, makes the outermost choice in `term` disappear.
Term choiceIn(Term term) {
  Term choice, extremum;
  visit(term, [&](Term part) {
    if (choice || part.is(Kind::Load))
      return false;
    if (part.is(Kind::Select))
      choice = part[0];
    else if ((part.is(Kind::TruncDiv) || part.is(Kind::TruncMod)) && !extremum)
      extremum = nonNegative(part[part[1]->range.lo < 0 && part[0]->range.lo >= 0 ? 1 : 0]);
    else if ((part.is(Kind::Min) || part.is(Kind::Max)) && !extremum)
      extremum = lessEqual(part[0], part[1]);
    return true;
  });
  return choice ? choice : extremum;
}

/// The greatest value of a digit: a remainder, or anything with a small range of its own. Any other
/// atom stands for itself.
Term greatestDigit(Context &context, Term atom) {
  constexpr Int largestDigit = 1 << 18;
  const Interval range = context.range(atom);
  if (atom.isLaunchConstant() || atom.is(Kind::Variable))
    return atom;
  if (atom.is(Kind::FloorMod) && !atom[1].isNumber() && atom[1].isLaunchConstant() &&
      context.range(atom[1]).lo > 0)
    return atom[1] - 1;
  const bool growsWithSizes = atom.is(Kind::FloorDiv) && (atom->roles & (Dim | Scalar)) != 0;
  return !growsWithSizes && range.hi <= largestDigit ? atom.number(range.hi) : atom;
}

/// A lower bound without the digits, whose dividends can lead a search astray.
Term withGreatestDigits(Context &context, Term value) {
  if ((value->roles & (Dim | Scalar)) == 0)
    return value;
  Polynomial bound(*value->store);
  bound.constant = Polynomial(value).constant;
  for (const auto &[coefficient, monomial] : Polynomial(value).summands) {
    const bool falls =
        coefficient < 0 &&
        llvm::all_of(factors(monomial), [&](Term atom) { return context.range(atom).lo >= 0; });
    Term greatest = falls ? value.number(1) : monomial;
    if (falls)
      for (const Term atom : factors(monomial))
        greatest = greatest * greatestDigit(context, atom);
    bound.add(greatest, coefficient);
  }
  return bound.term();
}

/// The newest open disjunction among the facts that shares a leaf with the goal.
Term disjunctionAbout(Context &context, Term goal) {
  const Terms leaves = leavesOf(goal);
  for (const Term fact : llvm::reverse(context.facts())) {
    if (!fact.is(Kind::Or) ||
        llvm::any_of(fact->operands, [&](Term option) { return context.truth(option) == true; }))
      continue;
    if (leaves.empty() ||
        llvm::any_of(leavesOf(fact), [&](Term leaf) { return llvm::is_contained(leaves, leaf); }))
      return fact;
  }
  return {};
}

} // namespace

Prover::Prover(Term given)
    : root(given), empty(*given->store), base(std::make_shared<Context>(empty, given)) {}

std::shared_ptr<Context> Prover::under(Term guard) {
  if (guard.isTrue())
    return base;
  if (auto found = contexts.lookup(guard))
    return found;
  constexpr size_t mostContexts = 128;
  if (contexts.size() >= mostContexts)
    contexts.clear();
  return contexts[guard] = std::make_shared<Context>(*base, withLoadFacts(guard));
}

bool Prover::provesByRanges(Term guard, Term goal) {
  if (goal.isTrue() || guard.isFalse())
    return true;
  try {
    if (base->truth(goal) == true)
      return true;
    const auto context = under(guard);
    return context->truth(goal) == true || context->contradictory();
  } catch (const IntOverflow &) {
    return false;
  }
}

bool Prover::proves(Term guard, Term goal, unsigned splits) {
  if (provesByRanges(guard, goal))
    return true;
  splitsLeft = splits;
  try {
    return goal.isFalse() ? isImpossible(guard) : holds(*under(withLoadFacts(guard, goal)), goal);
  } catch (const IntOverflow &) {
    return false;
  }
}

/// The newest parts of a guard are the likeliest to be ruled out by the others.
bool Prover::isImpossible(Term guard) {
  constexpr size_t mostTries = 3;
  const Terms parts = conjuncts(guard);
  for (size_t tried = 0; tried < std::min(mostTries, parts.size()); ++tried) {
    Terms others = parts;
    const Term last = parts[parts.size() - 1 - tried];
    llvm::erase(others, last);
    if (holds(*under(allOf(*guard->store, others)), ~last))
      return true;
  }
  return false;
}

bool Prover::holds(Context &context, Term goal) {
  if (context.contradictory() || context.truth(goal) == true)
    return true;
  if (goal.is(Kind::And))
    return llvm::all_of(goal->operands, [&](Term part) { return holds(context, part); });
  if (holdsDirectly(context, goal) || context.contradictory())
    return true;
  const Term simpler = context.simplify(goal);
  return simpler.is(Kind::And) ? holds(context, simpler) : holdsByCases(context, simpler);
}

bool Prover::holdsDirectly(Context &context, Term goal) {
  const auto direct = [&](Term part) { return holdsDirectly(context, part); };
  if (const auto decided = context.truth(goal))
    return *decided;
  // Deeper junctions share subterms, which only the simplifier remembers.
  constexpr unsigned mostParts = 8;
  if ((goal.is(Kind::And) || goal.is(Kind::Or)) && goal->operands.size() <= mostParts &&
      llvm::all_of(goal->operands, [](Term part) {
        return llvm::none_of(part->operands, [](Term inner) { return inner.is(Kind::Or); });
      }))
    return goal.is(Kind::And) ? llvm::all_of(goal->operands, direct)
                              : llvm::any_of(goal->operands, direct);
  if (!goal.is(Kind::NonNegative) && !goal.is(Kind::Zero) && !goal.is(Kind::NonZero))
    return context.simplify(goal).isTrue();

  const Term value = context.simplify(goal[0]);
  const auto proved = [&](Term term) { return context.provesNonNegative(term, searchSteps); };
  if (context.truth(rebuild(goal, value)) == true)
    return true;
  if (goal.is(Kind::NonNegative)) {
    if (proved(value))
      return true;
    const Term weaker = withGreatestDigits(context, value);
    return weaker != value && proved(weaker);
  }
  return goal.is(Kind::Zero) ? proved(value) && proved(-value)
                             : proved(value - 1) || proved(-value - 1);
}

bool Prover::holdsGiven(Context &context, Term condition, Term goal) {
  Context inner(context, condition);
  return holds(inner, goal);
}

bool Prover::holdsByCases(Context &context, Term goal) {
  if (splitsLeft == 0)
    return false;
  --splitsLeft;
  if (goal.is(Kind::Or) && !goal.isFalse())
    return holdsGiven(context, ~anyOf(*goal->store, goal->operands.drop_back()),
                      goal->operands.back());
  if (const Term choice = choiceIn(goal); choice && !context.truth(choice))
    return holdsGiven(context, choice, goal) && holdsGiven(context, ~choice, goal);
  if (const Term options = disjunctionAbout(context, goal))
    return llvm::all_of(options->operands,
                        [&](Term option) { return holdsGiven(context, option, goal); });
  return false;
}

} // namespace kcheck::term

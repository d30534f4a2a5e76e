#include "analyzer/term/Inequalities.h"

#include "analyzer/term/Context.h"
#include "analyzer/term/Polynomial.h"
#include "analyzer/term/RealBounds.h"

#include <llvm/Support/SaveAndRestore.h>

namespace kcheck::term {
namespace {

/// An atom's bounds mention only atoms that rank below it. A remainder ranks above the quotient of
/// the same operands, by which it can be expressed.
auto rank(Term atom) {
  return std::tuple(!atom.isLaunchConstant(), atom->level, atom->depth, atom.is(Kind::FloorMod),
                    atom->id);
}

Term leadingAtom(Term polynomial) {
  Term best;
  for (const Summand &summand : Polynomial(polynomial).summands)
    for (const Term atom : factors(summand.monomial))
      if (!best || rank(best) < rank(atom))
        best = atom;
  return best;
}

Term slopeOf(Term polynomial, Term atom) {
  Polynomial slope(*atom->store);
  for (const auto &[coefficient, monomial] : Polynomial(polynomial).summands)
    if (const Term cofactor = divideMonomial(monomial, atom))
      slope.add(cofactor, coefficient);
  return slope.term();
}

/// Over the integers, 4x + 3 >= 0 says no more than x >= 0.
Term withoutCommonFactor(Term term) {
  Polynomial polynomial(term);
  const Int content = polynomial.content();
  if (content <= 1)
    return term;
  polynomial.divide(content);
  return polynomial.term();
}

/// `m * x + c` is not negative if none of m, x and c is. Null unless all summands share such an m.
Term withoutSharedAtom(Context &context, Term term) {
  if (!term.is(Kind::Sum) || term->constant < 0 || term->operands.size() < 2)
    return {};
  for (const Term atom : factors(term->operands.front()))
    if (llvm::all_of(term->operands,
                     [&](const Term &other) { return llvm::is_contained(factors(other), atom); }) &&
        context.range(atom).lo >= 0)
      return slopeOf(term, atom);
  return {};
}

/// A flat index takes some steps for each axis. The usual budgets suit a tensor with few.
unsigned stepsForAxes(Term polynomial) {
  constexpr size_t usualAxes = 6, stepsEach = 8;
  size_t axes = usualAxes;
  for (const Summand &summand : Polynomial(polynomial).summands)
    axes = std::max(axes, factors(summand.monomial).size());
  return (axes - usualAxes) * stepsEach;
}

} // namespace

void Inequalities::forget() {
  indexed = false;
  stated.clear();
  defining.clear();
  settled.clear();
}

bool Inequalities::prove(Term polynomial, unsigned steps) try {
  const llvm::SaveAndRestore budget(stepsLeft, steps + stepsForAxes(polynomial));
  return search(polynomial);
} catch (const IntOverflow &) {
  return false;
}

bool Inequalities::search(Term goal) {
  const Interval range = context.range(goal);
  if (range.lo >= 0 || range.hi < 0)
    return range.lo >= 0;
  goal = withoutCommonFactor(goal);
  if (const auto found = settled.find(goal); found != settled.end())
    return found->second;
  if (stepsLeft == 0)
    return false;
  --stepsLeft;

  settled[goal] = false;
  const Term cofactor = withoutSharedAtom(context, goal);
  const auto byCofactor = [&] { return cofactor && search(cofactor); };
  // That drops the constant. Where it is a machine word's limit, it is what the proof needs, and a
  // search without it would use up all steps.
  const bool needsConstant = goal->constant >= pow2(15) - 1;
  const bool proved =
      (!needsConstant && byCofactor()) ||
      std::ranges::any_of(eliminate(goal, false), [&](Term next) { return search(next); }) ||
      (needsConstant && byCofactor());
  if (proved || stepsLeft > 0)
    settled[goal] = proved;
  else
    settled.erase(goal);
  return proved;
}

Terms Inequalities::eliminate(Term goal, bool exact) {
  const Term atom = leadingAtom(goal);
  Term slope = slopeOf(goal, atom);
  bool rising = search(slope);
  if (!rising && !search(-slope)) {
    // Where the slope has no one sign, take the summands that surely fall, or else one that rises.
    Polynomial falling(*goal->store), climbing(*goal->store);
    const Polynomial whole(slope);
    (whole.constant < 0 ? falling : climbing).constant = whole.constant;
    for (const auto &[coefficient, monomial] : whole.summands) {
      const Interval own = context.range(monomial) * Interval::point(coefficient);
      if (own.hi > 0 && own.lo < 0)
        return {};
      (own.hi <= 0 ? falling : climbing).add(monomial, coefficient);
    }
    rising = falling.term().isNumber(0);
    slope = rising ? climbing.term() : falling.term();
  }

  Terms results;
  for (const Bound &bound : boundsOf(atom))
    if (bound.lower == rising)
      if (const Term next = combine(goal, slope, bound, exact); next && next != goal)
        results.push_back(next);
  return results;
}

/// The slopes of the goal and of the bound have the same sign, and the bound's is never zero.
Term Inequalities::combine(Term goal, Term slope, const Bound &bound, bool exact) {
  try {
    const auto [multiple, remainder] = longDivision(slope, bound.slope);
    if (remainder.isNumber(0))
      return goal - multiple * bound.polynomial;
    if (exact)
      return {};
    // For integers and a scale of at least 1, goal >= 0 follows from scale * (goal + 1) > 0.
    const Term scale = bound.lower ? bound.slope : -bound.slope;
    return scale * (goal + 1) - 1 - (bound.lower ? slope : -slope) * bound.polynomial;
  } catch (const IntOverflow &) {
    return {};
  }
}

Terms Inequalities::upperBounds(Term polynomial) {
  constexpr unsigned steps = 48;
  const llvm::SaveAndRestore budget(stepsLeft, steps + stepsForAxes(polynomial));
  Terms found;
  collectUpperBounds(-polynomial, found);
  return found;
}

void Inequalities::collectUpperBounds(Term negated, Terms &found) {
  constexpr size_t mostBounds = 6;
  if (negated.isLaunchConstant()) {
    if (!llvm::is_contained(found, -negated))
      found.push_back(-negated);
    return;
  }
  if (stepsLeft == 0)
    return;
  --stepsLeft;
  for (const Term next : eliminate(negated, true))
    if (found.size() < mostBounds)
      collectUpperBounds(next, found);
}

std::optional<Inequalities::Bound> Inequalities::asBound(Term polynomial, Term atom) {
  const Term slope = slopeOf(polynomial, atom);
  const Interval range = context.range(slope);
  if (range.contains(0))
    return std::nullopt;
  return Bound{polynomial, slope, range.lo > 0};
}

Inequalities::Bounds Inequalities::boundsOf(Term atom) {
  indexFacts();
  Bounds bounds = stated.lookup(atom);
  // The latest facts are the innermost guards, and the likeliest to matter.
  std::ranges::reverse(bounds);
  if (!defining.contains(atom)) {
    // Deriving a quotient's bounds searches, and may come back to this atom.
    defining[atom] = ownBounds(atom);
    if (atom.is(Kind::FloorDiv)) {
      Terms facts;
      addQuotientFacts(atom, facts);
      for (const Term fact : facts)
        if (const auto bound = asBound(fact, atom))
          defining[atom].insert(defining[atom].begin(), *bound);
    }
  }
  llvm::append_range(bounds, defining[atom]);
  return bounds;
}

Inequalities::Bounds Inequalities::ownBounds(Term atom) {
  Terms facts = definingFacts(atom);
  const Interval range = context.range(atom);
  // For a remainder by a number the range nearly always decides, so it goes first.
  const bool rangeFirst = atom.is(Kind::FloorMod) && atom[1].isNumber();
  if (range.boundedBelow())
    facts.insert(rangeFirst || range.lo == 0 ? facts.begin() : facts.end(), atom - range.lo);
  if (range.boundedAbove())
    facts.insert(rangeFirst ? facts.begin() : facts.end(), -atom + range.hi);
  Bounds bounds;
  for (const Term fact : facts)
    if (const auto bound = asBound(fact, atom))
      bounds.push_back(*bound);
  return bounds;
}

Terms Inequalities::definingFacts(Term atom) {
  if (atom.isLeaf() || atom.is(Kind::Group))
    return {};
  const Term a = atom[0], b = atom->operands.back();
  const auto atLeast = [&](Term term, Int least) { return context.range(term).lo >= least; };
  switch (atom->kind) {
  case Kind::FloorDiv:
    if (!atLeast(b, 1))
      return {};
    return {a - b * atom, b * atom + b - 1 - a};
  case Kind::FloorMod: {
    if (!atLeast(b, 1))
      return {};
    const Term excess = atom - a + b * floorDiv(a, b);
    if (atLeast(a, 0))
      return {b - 1 - atom, excess, -excess, a - atom};
    return {b - 1 - atom, excess, -excess};
  }
  case Kind::TruncMod:
    if (!atLeast(b, 1))
      return {};
    return {b - 1 - atom, atom + b - 1};
  case Kind::Float: return factsAboutConversion(context, atom);
  case Kind::Min: return {a - atom, b - atom};
  case Kind::Max: return {atom - a, atom - b};
  case Kind::BitAnd: {
    Terms facts;
    for (const Term operand : {a, b})
      if (atLeast(operand, 0))
        facts.push_back(operand - atom);
    return facts;
  }
  case Kind::BitOr:
  case Kind::BitXor:
    if (!atLeast(a, 0) || !atLeast(b, 0))
      return {};
    if (atom.is(Kind::BitOr))
      return {a + b - atom, atom - a, atom - b};
    return {a + b - atom, atom - a + b, atom - b + a};
  default: return {};
  }
}

/// From 0 <= x < A * B follows x / B <= A - 1, which is tighter than what B * (x / B) <= x gives.
void Inequalities::addQuotientFacts(Term quotient, Terms &facts) {
  const Term divisor = quotient[1];
  if (quotient.isLaunchConstant() || context.range(divisor).lo < 0)
    return;
  // With a divisor of zero the quotient is 0, which the limits below need not cover.
  if (!prove(divisor - 1, 16))
    return;
  const Terms limits = upperBounds(quotient[0]);
  for (const Term limit : llvm::reverse(limits)) {
    if (limit.isNumber() && divisor.isNumber())
      continue;
    const auto [multiple, remainder] = longDivision(limit + 1, divisor);
    if (prove(-remainder, 16))
      facts.push_back(multiple - 1 - quotient);
    else if (prove(divisor - remainder, 16))
      facts.push_back(multiple - quotient);
    else if (divisor.isNumber())
      facts.push_back(floorDiv(limit, divisor) - quotient);
  }
}

void Inequalities::indexFacts() {
  if (std::exchange(indexed, true))
    return;
  for (const Term fact : context.facts()) {
    if (fact.is(Kind::NonNegative) || fact.is(Kind::Zero))
      indexFact(fact[0], 0);
    if (fact.is(Kind::Zero))
      indexFact(-fact[0], 0);
  }
}

/// Files a fact under its leading atom, and what follows from it under the others.
void Inequalities::indexFact(Term polynomial, unsigned depth) {
  constexpr unsigned deepest = 4;
  constexpr size_t mostBoundsPerAtom = 12;
  if (polynomial.isNumber())
    return;
  const Term atom = leadingAtom(polynomial);
  // Plain bounds on one atom are in its range already.
  const bool isPlain = linearPart(polynomial).linear == atom;
  const auto bound = asBound(polynomial, atom);
  if (!bound)
    return;
  if (!isPlain) {
    Bounds &filed = stated[atom];
    if (llvm::any_of(filed, [&](const Bound &other) { return other.polynomial == polynomial; }) ||
        (depth > 0 && filed.size() >= mostBoundsPerAtom))
      return;
    filed.insert(depth == 0 ? filed.end() : filed.begin(), *bound);
  }
  if (depth == deepest || !bound->slope.isNumber())
    return;
  // Only the bounds of a quotient, a minimum or a maximum keep enough to be worth following.
  Bounds opposite = ownBounds(atom);
  if (atom.is(Kind::Variable) && depth == 0)
    llvm::append_range(opposite, stated.lookup(atom));
  for (const Bound &other : opposite) {
    const bool isRange = linearPart(other.polynomial).linear == atom;
    if (other.lower == bound->lower || !other.slope.isNumber() ||
        (atom.is(Kind::FloorMod) && !isRange))
      continue;
    const Term consequence =
        withoutCommonFactor(polynomial * magnitude(other.slope->constant) +
                            other.polynomial * magnitude(bound->slope->constant));
    if (consequence->range.lo < 0)
      indexFact(consequence, depth + 1);
  }
}

} // namespace kcheck::term

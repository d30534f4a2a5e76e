#include "analyzer/model/Masks.h"

#include "analyzer/term/Rewrite.h"

#include <llvm/Analysis/LoopInfo.h>

namespace kcheck::model {
namespace {

using effects::Combination;
using term::Kind;

constexpr Int lanes = launch::warpSize;

/// A simpler term with the same low 32 bits.
Term unwrapped(Term mask) {
  if (mask.is(Kind::FloorMod) && mask[1].isNumber(pow2(lanes)))
    return unwrapped(mask[0]);
  if (!mask.is(Kind::Sum) || mask->operands.size() != 1)
    return mask;
  const Term inner = unwrapped(mask[0]);
  return inner == mask[0] ? mask : unwrapped(inner * mask->coefficients[0] + mask->constant);
}

/// Comparisons are easier on the prover than a division by a power.
Term isSetIn(Int bits, Term position) {
  Terms runs;
  for (Int first = 0; first < lanes; ++first) {
    Int end = first;
    while (end < lanes && (bits >> end & 1) != 0)
      ++end;
    if (end != first)
      runs.push_back(inRange(position, {first, end - 1}));
    first = end;
  }
  return anyOf(*position->store, runs);
}

Term isSetIn(Term mask, Term position) {
  if (mask.isNumber())
    return isSetIn(mask->constant, position);
  const bool isScaled = mask.is(Kind::Sum) && mask->operands.size() == 1;
  if (const Term power = isScaled ? mask[0] : mask;
      power.is(Kind::Pow2) && power[0]->range.within({0, 64})) {
    const Int factor = isScaled ? mask->coefficients[0] : 1, added = isScaled ? mask->constant : 0;
    if (added == 0)
      return isSetIn(factor, position - power[0]);
    if (factor == 1 && added == -1)
      return lessThan(position, power[0]);
  }
  return ~isZero(floorMod(floorDiv(mask, powerOfTwo(position)), 2));
}

bool isMask(const ExchangeResult &result) {
  return result.combination == Combination::Ballot || result.combination == Combination::Match;
}

} // namespace

/// After its loop, a variable stands for an exchange that each lane made at a time of its own.
const ExchangeResult *Masks::resultOf(Term variable) const {
  const auto found = model.exchangeResults.find(variable);
  return found != model.exchangeResults.end() &&
                 encloses(model, found->second.point.iteration, iteration)
             ? &found->second
             : nullptr;
}

bool Masks::isOneResult(Term mask) const {
  const ExchangeResult *result = resultOf(unwrapped(mask));
  return result && isMask(*result);
}

Term Masks::eitherWay() {
  return isZero(model.store.variable("named", term::Approximation, {0, 1}));
}

/// Whether the other lane made an exchange with the thread, provided that its mask names it.
Term Masks::tookPart(const ExchangeResult &result) {
  if (result.branchesBefore > together.branchesBefore ||
      (together.repeated && together.repeated->contains(result.point.site)))
    return model.store.truth(false);
  const Terms given = conjuncts(together.point.guard);
  const bool isOnTheWay = llvm::all_of(conjuncts(result.point.guard),
                                       [&](Term part) { return llvm::is_contained(given, part); });
  return isOnTheWay ? model.store.truth(true) : eitherWay();
}

Term Masks::namedByResult(Term variable, const ExchangeResult &result, Lane lane) {
  const bool isBallot = result.combination == Combination::Ballot;
  if (lane == Lane::Own)
    return isBallot ? result.value : model.store.truth(true);
  // The active lanes are those that get the same answer.
  const Term key = result.value ? result.value : variable;
  return allOf(model.store, {tookPart(result), names(result.mask, lane, false),
                             isBallot ? other(key) : equal(key, other(key))});
}

Term Masks::names(Term mask, Lane lane, bool isLater) {
  mask = unwrapped(mask);
  if (const ExchangeResult *result = resultOf(mask); result && isMask(*result))
    return namedByResult(mask, *result, lane);
  const auto part = [&](size_t index) { return names(mask[index], lane, isLater); };
  if (mask.is(Kind::Select))
    return select(isLater && mayChange(mask[0]) ? eitherWay() : mask[0], part(1), part(2));
  if (mask.is(Kind::BitAnd))
    return both(part(0), part(1));
  if (mask.is(Kind::BitOr))
    return either(part(0), part(1));
  if (mask.is(Kind::BitXor)) {
    const Term first = part(0), second = part(1);
    return select(first, ~second, second);
  }
  if (mask.is(Kind::Sum) && mask->operands.size() == 1) {
    if (mask->coefficients[0] == 1 && floorMod(mask->constant, pow2(lanes)) == 0)
      return part(0);
    if (mask->coefficients[0] == -1 && floorMod(mask->constant + 1, pow2(lanes)) == 0)
      return ~part(0);
  }
  if (isLater && mayChange(mask))
    return eitherWay();
  return isSetIn(mask,
                 lane == Lane::Own ? floorMod(threadNumber(model.launch), lanes) : other.lane);
}

Term Masks::sharedResults(Term term) {
  Terms facts;
  for (const Term variable : leavesOf(term)) {
    const ExchangeResult *result = resultOf(variable);
    if (!result)
      continue;
    Term shared = result->combination == Combination::Match
                      ? namedByResult(variable, *result, Lane::Other)
                      : both(tookPart(*result), names(result->mask, Lane::Other, false));
    if (result->lane)
      shared = both(shared, equal(result->lane, other(result->lane)));
    facts.push_back(either(~shared, equal(variable, other(variable))));
  }
  return allOf(model.store, facts);
}

} // namespace kcheck::model

#include "analyzer/model/Masks.h"

#include "analyzer/term/Rewrite.h"

#include <llvm/Analysis/LoopInfo.h>

namespace kcheck::model {
namespace {

using effects::Combination;
using term::Kind;

constexpr Int lanes = launch::warpSize, byte = 256;

/// A simpler term with the same low 32 bits: a mask may have shared a word with other fields.
Term unwrapped(Term mask) {
  const auto isHigh = [](Int number) { return floorMod(number, pow2(lanes)) == 0; };
  if (mask.is(Kind::FloorMod) && mask[1].isNumber() && isHigh(mask[1]->constant))
    return unwrapped(mask[0]);
  if (!mask.is(Kind::Sum))
    return mask;
  Term low = mask.number(mask->constant);
  for (const auto [operand, coefficient] : llvm::zip_equal(mask->operands, mask->coefficients))
    if (!isHigh(coefficient))
      low = low + unwrapped(operand) * coefficient;
  return low.is(Kind::Sum) && isHigh(low->constant) ? low - low->constant : low;
}

/// A word that has the low byte of `field` at the place that `unit` gives.
Term holding(Term field, Int unit) {
  if (field.is(Kind::FloorMod) && field[1].isNumber() && floorMod(field[1]->constant, byte) == 0)
    return holding(field[0], unit);
  if (field.is(Kind::FloorDiv) && field[1].isNumber(unit))
    return unwrapped(field[0]);
  if (field.is(Kind::Select))
    return select(field[0], holding(field[1], unit), holding(field[2], unit));
  return unwrapped(field * unit);
}

/// Copying a struct can cut a mask into bytes. For each, from the lowest, the word that it is from.
Terms wordsOfBytes(Term mask) {
  if (!mask.is(Kind::Sum) || mask->operands.size() != 4 || mask->constant != 0)
    return {};
  Terms words;
  for (Int unit = 1; unit < pow2(lanes); unit *= byte) {
    const size_t index = llvm::find(mask->coefficients, unit) - mask->coefficients.begin();
    if (index == mask->operands.size() || !mask[index]->range.within({0, byte - 1}))
      return {};
    words.push_back(holding(mask[index], unit));
  }
  return words;
}

Term simplified(Term mask) {
  mask = unwrapped(mask);
  const Terms words = wordsOfBytes(mask);
  return !words.empty() && llvm::all_equal(words) ? simplified(words.front()) : mask;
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

Term withoutLaneCounts(const KernelModel &model, Term term) {
  term::Substitution simpler;
  for (const Term mask : leavesOf(term)) {
    if (!model.exchangeResults.contains(mask) || !(mask->range == Interval::ofSigned(lanes)))
      continue;
    Term count = mask.number(0);
    for (unsigned lane = 0; lane < lanes; ++lane)
      count =
          count + floorMod(floorDiv(wrapInto(mask, Interval::ofUnsigned(lanes)), pow2(lane)), 2);
    simpler.set(isZero(count - lanes), isZero(mask + 1));
    simpler.set(~isZero(count - lanes), ~isZero(mask + 1));
  }
  return simpler(term);
}

/// After its loop, a variable stands for an exchange that each lane made at a time of its own.
const ExchangeResult *Masks::resultOf(Term variable) const {
  const auto found = model.exchangeResults.find(variable);
  return found != model.exchangeResults.end() &&
                 encloses(model, found->second.point.iteration, iteration)
             ? &found->second
             : nullptr;
}

const ExchangeResult *Masks::sourceOf(Term mask) const {
  const ExchangeResult *result = resultOf(simplified(mask));
  return result && isMask(*result) ? result : nullptr;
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
  mask = simplified(mask);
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
  if (mask.is(Kind::Sum) && mask->operands.size() == 1 && mask->coefficients[0] == -1 &&
      floorMod(mask->constant + 1, pow2(lanes)) == 0)
    return ~part(0);
  const Term position =
      lane == Lane::Own ? floorMod(threadNumber(model.launch), lanes) : other.lane;
  Terms named;
  for (const auto [index, word] : llvm::enumerate(wordsOfBytes(mask)))
    named.push_back(
        both(inRange(position, {Int(index) * 8, Int(index) * 8 + 7}), names(word, lane, isLater)));
  if (!named.empty())
    return anyOf(model.store, named);
  return isLater && mayChange(mask) ? eitherWay() : isSetIn(mask, position);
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
    if (result->combination != Combination::Match)
      continue;
    facts.push_back(either(shared, ~isZero(variable + 1)));
    if (tookPart(*result).isTrue())
      facts.push_back(either(shared, ~isZero(other(variable) + 1)));
  }
  return allOf(model.store, facts);
}

} // namespace kcheck::model

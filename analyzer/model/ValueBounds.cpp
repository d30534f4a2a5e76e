#include "analyzer/model/ValueBounds.h"

#include "analyzer/term/Rewrite.h"

namespace kcheck::model {
namespace {

constexpr unsigned splits = 8;

/// An integer with the word's low bits, and its range: the word itself unless that may have
/// wrapped.
std::pair<Term, Interval> measured(KernelModel &model, const Offer &offer, unsigned width) {
  const auto context = model.prover.under(offer.guard);
  const Interval words{-pow2(width - 1), pow2(width) - 1}, range = context->range(offer.word);
  if (context->contradictory())
    return {offer.word, {1, 0}};
  if (const Term flag = offer.word;
      flag.is(term::Kind::Select) && flag[1].isNumber() && flag[2].isNumber() && !range.isPoint())
    for (const Term arm : {flag[1], flag[2]})
      if (model.prover.proves(offer.guard, arm == flag[1] ? flag[0] : ~flag[0], 2))
        return measured(model, {offer.guard, arm}, width);
  if (range.within(words))
    return {offer.word, range};
  const Term wrapped = wrapInto(offer.word, Interval::ofSigned(width));
  return {wrapped, context->range(wrapped)};
}

/// Guesses at limits of `sign * value` in the dims, from the values between which it chooses. A
/// number counts if dims have cancelled, so that it is less than `known`.
void guessLimits(term::Context &context, Term value, Int sign, Int known, Terms &guesses) {
  constexpr size_t mostGuesses = 4;
  int armsLeft = 6;
  term::visit(value, [&](Term part) {
    if (part.is(term::Kind::Select))
      return true;
    if (!part.isTruthValue() && !part.isNumber() && armsLeft-- > 0)
      for (const Term limit : context.upperBounds(part * sign))
        if ((!limit.isNumber() || (part == value && limit->constant < known &&
                                   limit->constant < context.range(part * sign).hi)) &&
            guesses.size() < mostGuesses && !llvm::is_contained(guesses, limit * sign))
          guesses.push_back(limit * sign);
    return false;
  });
}

} // namespace

bool ValueBounds::saysNothing(unsigned width) const {
  return range.hi - range.lo >= pow2(width) - 1 && lower.empty() && upper.empty();
}

ValueBounds boundsOf(KernelModel &model, llvm::ArrayRef<Offer> offers, unsigned width) {
  ValueBounds bounds{.range = {1, 0}};
  llvm::SmallVector<Offer, 8> values;
  for (const Offer &offer : offers) {
    const auto [value, range] = measured(model, offer, width);
    if (range.empty())
      continue;
    const auto [modulus, residue] = value->congruence;
    if (values.empty())
      bounds.congruence = value->congruence;
    bounds.congruence.modulus =
        gcd(gcd(bounds.congruence.modulus, modulus), bounds.congruence.residue - residue);
    bounds.range = hull(bounds.range, range);
    if (bounds.saysNothing(width))
      break;
    values.push_back({offer.guard, value});
  }
  if (bounds.range.empty() || bounds.saysNothing(width))
    return {.range = Interval::ofSigned(width)};
  if (bounds.range.isPoint())
    return {.range = bounds.range};

  for (const auto &[guard, value] : values)
    if (((guard->roles | value->roles) & (term::Dim | term::Scalar)) != 0) {
      const auto context = model.prover.under(guard);
      guessLimits(*context, value, 1, bounds.range.hi, bounds.upper);
      if (bounds.range.lo < -1)
        guessLimits(*context, value, -1, -bounds.range.lo, bounds.lower);
    }
  keepLimits(model, values, width, bounds);
  return bounds;
}

void keepLimits(KernelModel &model, llvm::ArrayRef<Offer> offers, unsigned width,
                ValueBounds &bounds) {
  for (const Offer &offer : offers) {
    if (bounds.upper.empty() && bounds.lower.empty())
      return;
    const Term value = measured(model, offer, width).first;
    llvm::erase_if(bounds.upper, [&](Term limit) {
      return !model.prover.proves(offer.guard, lessEqual(value, limit), splits);
    });
    llvm::erase_if(bounds.lower, [&](Term limit) {
      return !model.prover.proves(offer.guard, lessEqual(limit, value), splits);
    });
  }
}

bool obeys(KernelModel &model, const Offer &offer, unsigned width, const ValueBounds &bounds) {
  const auto [value, range] = measured(model, offer, width);
  Terms conditions{inRange(value, bounds.range)};
  if (const auto [modulus, residue] = bounds.congruence; modulus > 1)
    conditions.push_back(isZero(floorMod(value - residue, modulus)));
  for (const Term limit : bounds.lower)
    conditions.push_back(lessEqual(limit, value));
  for (const Term limit : bounds.upper)
    conditions.push_back(lessEqual(value, limit));
  return range.empty() || model.prover.proves(offer.guard, allOf(model.store, conditions), splits);
}

Term anyWithin(Machine &machine, const ValueBounds &bounds, const std::string &what, Reason why) {
  if (bounds.range.isPoint())
    return machine.store.number(bounds.range.lo);
  const Int step = std::max<Int>(bounds.congruence.modulus, 1),
            residue = kcheck::floorMod(bounds.congruence.residue, step);
  const Interval steps = solveScaled(bounds.range + Interval::point(-residue), step);
  Term value =
      machine.approximate(steps.empty() ? Interval::point(0) : steps, what, why) * step + residue;
  for (const Term limit : bounds.lower)
    value = maximum(value, limit);
  for (const Term limit : bounds.upper)
    value = minimum(value, limit);
  return value;
}

} // namespace kcheck::model

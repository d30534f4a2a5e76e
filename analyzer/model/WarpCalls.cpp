#include "analyzer/effects/Ordering.h"
#include "analyzer/model/Executor.h"
#include "analyzer/model/Handovers.h"
#include "analyzer/term/Bounds.h"
#include "analyzer/term/Rewrite.h"

#include <llvm/IR/InstrTypes.h>

namespace kcheck::model {
namespace {

using effects::Combination;

constexpr Int warp = launch::warpSize;
constexpr unsigned ownToEachThread = term::Approximation | term::Arbitrary;

term::Substitution inLane(const KernelModel &model, Term lane) {
  const Term thread = model.launch.threadIndex[0];
  term::Substitution result;
  result.set(thread, floorDiv(thread, warp) * warp + lane);
  return result;
}

/// The lanes in which a value is made of nothing that a masked load has left undefined.
Term whereDefined(Term value) {
  Terms conditions;
  term::visit(value, [&](Term part) {
    if (part.is(term::Kind::Select) && part[0]->roles == term::ThreadIndex)
      for (const unsigned arm : {1, 2})
        if (part[arm].is(term::Kind::Variable) && (part[arm]->roles & ownToEachThread) != 0 &&
            !part[arm]->range.within(part[3 - arm]->range))
          conditions.push_back(arm == 2 ? part[0] : ~part[0]);
    return (part->roles & ownToEachThread) != 0 && conditions.empty();
  });
  return allOf(*value->store, conditions);
}

/// What combining a warp's values can give. Nothing if that may be any word.
std::optional<ValueBounds> combined(Combination combination, ValueBounds each) {
  const Interval values = each.range;
  switch (combination) {
  // One of the values comes out.
  case Combination::Min:
  case Combination::Max:
  case Combination::UnsignedMin:
  case Combination::UnsignedMax: return each;
  case Combination::Add: return ValueBounds{.range = values * Interval::point(warp)};
  case Combination::And:
  case Combination::Or:
    if (values.isPoint())
      return each;
    if (values.lo < 0)
      return std::nullopt;
    return ValueBounds{.range = combination == Combination::And
                                    ? Interval{0, values.hi}
                                    : Interval{values.lo, term::fillLowBits(values.hi)}};
  case Combination::Ballot:
    return values.isPoint() ? std::optional(ValueBounds{.range = -values}) : std::nullopt;
  default: return std::nullopt;
  }
}

} // namespace

std::optional<Cells> Executor::exchange(const llvm::CallBase &call) {
  const std::optional<effects::Exchange> exchange = effects::exchangeOf(call);
  if (exchange && !machine.probing)
    model.meetings.push_back({.point = machine.point,
                              .branchesBefore = model.branches.size(),
                              .mask = valueOf(*exchange->mask).front().bits});
  if (exchange && !machine.probing && effects::isWarpBarrier(call))
    recordWarpBarrier(*exchange);
  if (!follows(call))
    return std::nullopt;

  Cells result;
  if (const Term value = exchange && exchange->lane ? shuffle(*exchange) : Term()) {
    // Another lane's overflow is this thread's in some other instance of the model.
    handOver(call, valueOf(*exchange->value).front().taint);
    result = {{value, {}, valueOf(*exchange->lane).front().taint}};
    reductions.noteShuffle(value, valueOf(*exchange->value).front().bits,
                           valueOf(*exchange->lane).front().bits);
  } else {
    for (const llvm::Value *operand : call.args())
      handOver(call, valueOf(*operand).front().taint);
    const Term reduced = exchange && !exchange->lane ? reduce(*exchange, call.getType()) : Term();
    result = reduced ? Cells{{reduced}} : compute(call);
  }
  if (!machine.probing && (!exchange || exchange->value))
    recordResult(exchange, result.front().bits);
  return result;
}

void Executor::handOver(const llvm::CallBase &call, unsigned taint) {
  if (kernel.flow.feeds(call))
    machine.flow.use(machine.point.guard, taint);
  else
    memory.noteData(taint);
}

bool Executor::takesPart(const effects::Exchange &exchange, Term lane) {
  if (!floorMod(valueOf(*exchange.mask).front().bits + 1, pow2(warp)).isNumber(0) ||
      !floorMod(model.launch.block[0], warp).isNumber(0) || model.launch.threadIndex[0].isNumber())
    return false;
  term::Substitution there = inLane(model, lane);
  const Terms ways = conjuncts(machine.point.reach);
  // Lanes that have left a loop at different times and met again differ in its count.
  const auto isOwn = [&](Term leaf) {
    const Term stayed = stayedUntil.lookup(leaf);
    return (leaf->roles & ownToEachThread) != 0 ||
           (stayed && !std::ranges::includes(ways, conjuncts(stayed), term::olderThan));
  };
  // The other lane goes each way that this one has gone, in each iteration.
  return llvm::all_of(ways, [&](Term part) {
    return machine.isUniform(part) ||
           (llvm::none_of(leavesOf(part), isOwn) &&
            (there(part) == part ||
             model.prover.proves(both(machine.point.guard, part), there(part))));
  });
}

bool Executor::allTakePart(const effects::Exchange &exchange) {
  return takesPart(exchange, model.store.variable("lane", term::Approximation, {0, warp - 1}));
}

void Executor::recordWarpBarrier(const effects::Exchange &exchange) {
  const Term mask = model.meetings.back().mask;
  if (allTakePart(exchange))
    model.handovers->warpBarriers.push_back(model.orderings.size());
  else if (!machine.surely(~isZero(floorMod(mask + 1, pow2(warp)))))
    model.handovers->hasStrayWarpBarrier = true;
  model.orderings.push_back({machine.point, model.accesses.size(), model.barriers.size(), mask});
}

/// A shuffle yields its operand as another lane computes it, provided that this lane takes part.
Term Executor::shuffle(const effects::Exchange &exchange) {
  const Term lane = valueOf(*exchange.lane).front().bits, guard = machine.point.guard;
  if (!takesPart(exchange, lane))
    return {};
  term::Substitution inSourceLane = inLane(model, lane);
  const unsigned width = machine.widthOf(exchange.value->getType());
  const Term value = machine.asSigned(valueOf(*exchange.value).front().bits, width);
  if ((value->roles & (ownToEachThread | term::Counter)) == 0 && !isLarge(value))
    return inSourceLane(value);

  // The last step of a block's reduction runs in the few lanes that have loaded a partial result.
  Term defined = whereDefined(value);
  if (!model.prover.proves(both(guard, defined), inSourceLane(defined)))
    defined = model.store.truth(true);
  const std::string what = "a value from another lane";
  const ValueBounds bounds = boundsOf(model, Offer{both(guard, defined), value}, width);
  const Term result = anyWithin(machine, bounds, what, reason::unmodelledValue);
  const Term other = defined.isTrue() || bounds.saysNothing(width)
                         ? result
                         : machine.approximate(exchange.value->getType(), what).bits;
  if (!machine.probing) {
    const Handover handover{Handover::Kind::Exchanged, machine.point, width, value, lane};
    model.handovers->add(other, {.range = other->range}, handover);
    model.handovers->add(result, bounds, handover);
  }
  return select(defined, result, other);
}

Term Executor::reduce(const effects::Exchange &exchange, llvm::Type *type) {
  if (!exchange.value || !type->isIntegerTy() || !exchange.value->getType()->isIntegerTy())
    return {};
  const bool isWhole = allTakePart(exchange),
             isBallot = exchange.combination == Combination::Ballot;
  if (!isWhole && !isBallot)
    return {};
  const unsigned width = std::max(machine.widthOf(exchange.value->getType()), 8U);
  const Offer offer{machine.point.guard, machine.toInteger(valueOf(*exchange.value).front().bits)};
  std::optional<ValueBounds> bounds;
  if (isWhole)
    bounds = combined(exchange.combination, boundsOf(model, offer, width));
  const unsigned resultWidth = machine.widthOf(type);
  if (!bounds || bounds->saysNothing(resultWidth))
    bounds = {.range = resultWidth == 1 ? Interval{0, 1} : Interval::ofSigned(resultWidth)};
  const Term result =
      anyWithin(machine, *bounds, "the result of '" + effects::describe(*machine.point.site) + "'",
                reason::unmodelledValue);
  if (isWhole && exchange.combination != Combination::Match &&
      reductions.isSameInEachWarp(offer.word))
    machine.markUniform(result);
  if (!machine.probing)
    model.handovers->add(result, *bounds,
                         {.kind = isWhole ? Handover::Kind::Exchanged : Handover::Kind::OwnVote,
                          .point = machine.point,
                          .width = resultWidth,
                          .operand = offer.word,
                          .combination = exchange.combination});
  return machine.toType(result, type);
}

void Executor::recordResult(const std::optional<effects::Exchange> &exchange, Term result) {
  Terms leaves = leavesOf(result);
  llvm::erase_if(leaves, [](Term leaf) { return leaf.isLaunchConstant(); });
  if (leaves.size() != 1 || model.approximations.lookup(leaves.front()).site != machine.point.site)
    return;
  const auto termOf = [&](const llvm::Value *value) {
    const Term bits = value ? valueOf(*value).front().bits : Term();
    return !bits || bits.isTruthValue() ? bits
                                        : machine.asSigned(bits, machine.widthOf(value->getType()));
  };
  ExchangeResult &made = model.exchangeResults[leaves.front()];
  made = {machine.point, model.branches.size(), effects::Combination::Match,
          model.store.number(-1)};
  if (exchange)
    made = {made.point,
            made.branchesBefore,
            exchange->combination,
            termOf(exchange->mask),
            termOf(exchange->value),
            termOf(exchange->lane)};
}

void Executor::recordConvergence(const effects::Convergence &convergence) {
  if (machine.probing)
    return;
  WarpMeeting meeting{machine.point, model.branches.size(), convergence.threads};
  for (const llvm::Value *operand : convergence.same)
    meeting.same.push_back(valueOf(*operand).front());
  model.meetings.push_back(std::move(meeting));
}

} // namespace kcheck::model

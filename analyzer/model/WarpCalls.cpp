#include "analyzer/effects/Ordering.h"
#include "analyzer/model/Executor.h"
#include "analyzer/term/Rewrite.h"

#include <llvm/IR/InstrTypes.h>

namespace kcheck::model {

std::optional<Cells> Executor::exchange(const llvm::CallBase &call) {
  const std::optional<effects::Exchange> exchange = effects::exchangeOf(call);
  if (exchange && !machine.probing)
    model.meetings.push_back({.point = machine.point,
                              .branchesBefore = model.branches.size(),
                              .mask = valueOf(*exchange->mask).front().bits});
  if (exchange && !machine.probing && effects::isWarpBarrier(call))
    model.orderings.push_back(
        {machine.point, model.accesses.size(), model.barriers.size(), model.meetings.back().mask});
  if (!follows(call))
    return std::nullopt;

  Cells result;
  if (const Term value = exchange && exchange->lane ? shuffle(*exchange) : Term()) {
    // Another lane's overflow is this thread's in some other instance of the model.
    machine.flow.use(machine.point.guard, valueOf(*exchange->value).front().taint);
    result = {{value, {}, valueOf(*exchange->lane).front().taint}};
  } else {
    for (const llvm::Value *operand : call.args())
      machine.flow.use(machine.point.guard, valueOf(*operand).front().taint);
    result = compute(call);
  }
  if (!machine.probing && (!exchange || exchange->value))
    recordResult(exchange, result.front().bits);
  return result;
}

/// A shuffle yields its operand as another lane computes it, provided that this lane takes part.
Term Executor::shuffle(const effects::Exchange &exchange) {
  constexpr Int warp = launch::warpSize;
  const auto bitsOf = [&](const llvm::Value *operand) { return valueOf(*operand).front().bits; };
  const Term thread = model.launch.threadIndex[0];
  if (!floorMod(bitsOf(exchange.mask) + 1, pow2(warp)).isNumber(0) ||
      !floorMod(model.launch.block[0], warp).isNumber(0) || thread.isNumber())
    return {};
  term::Substitution inSourceLane;
  inSourceLane.set(thread, floorDiv(thread, warp) * warp + bitsOf(exchange.lane));

  constexpr unsigned ownToEachThread = term::Approximation | term::Arbitrary;
  for (const Term part : conjuncts(machine.point.guard))
    if ((part->roles & ownToEachThread) != 0 ||
        !model.prover.proves(machine.point.guard, inSourceLane(part)))
      return {};
  const Term value =
      machine.asSigned(bitsOf(exchange.value), machine.widthOf(exchange.value->getType()));
  if ((value->roles & (ownToEachThread | term::Counter)) == 0)
    return inSourceLane(value);
  return machine.approximate(intersect(value->range, Interval::ofSigned(64)),
                             "a value from another lane");
}

void Executor::recordResult(const std::optional<effects::Exchange> &exchange, Term result) {
  const Terms leaves = leavesOf(result);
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

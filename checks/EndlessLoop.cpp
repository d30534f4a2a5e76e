#include "analyzer/effects/Threads.h"
#include "analyzer/model/LoweredKernel.h"
#include "analyzer/model/Polls.h"
#include "checks/Check.h"

namespace kcheck::checks {
namespace {

using Carried = model::Iteration::Carried;

std::string describe(const Fault &fault) {
  if (fault.detail.period == 0)
    return "this loop may wait for ever: blocks can run in an order in which all threads that "
           "could end it have exited, or wait too";
  return "this loop never ends: all that decides it " +
         (fault.detail.period == 1
              ? std::string("stays the same from one round to the next")
              : "is the same again after " + toString(fault.detail.period) + " rounds");
}

/// Whether one integer, or the distance of two, moves the same way in every round. A word cannot
/// do so for ever.
bool makesProgress(model::KernelModel &model, const model::Iteration &iteration) {
  constexpr size_t mostValues = 6;
  term::Terms gains;
  for (const Carried &value : llvm::ArrayRef(iteration.carried).take_front(mostValues))
    for (const Interval word : {Interval::ofSigned(value.width), Interval::ofUnsigned(value.width)})
      if (const Term gain =
              model.prover.under(iteration.repeats)
                  ->simplify(wrapInto(value.next, word) - wrapInto(value.current, word));
          !llvm::is_contained(gains, gain))
        gains.push_back(gain);
  const auto isPositive = [&](Term gain) {
    return model.prover.proves(iteration.repeats, nonNegative(gain - 1), 4);
  };
  return llvm::any_of(gains, [&](Term gain) { return isPositive(gain) || isPositive(-gain); }) ||
         llvm::any_of(gains, [&](Term gain) {
           return llvm::any_of(gains, [&](Term other) { return isPositive(gain - other); });
         });
}

void collect(model::KernelModel &model, Obligations &obligations) {
  std::vector<std::pair<const model::Iteration *, Term>> unproved;
  for (const model::Iteration &iteration : model.iterations) {
    if (!iteration.repeats)
      continue;
    // The model counts up to 2^64, and no loop that ends gets that far.
    const Term isBounded = nonNegative(-iteration.count + (pow2(64) - 2));
    const bool isHopeless = obligations.isSearch && !unproved.empty();
    if (model.prover.provesByRanges(iteration.repeats, isBounded) ||
        (!isHopeless && makesProgress(model, iteration)))
      ++obligations.plainlyTrue;
    else
      unproved.emplace_back(&iteration, isBounded);
  }
  // A replay lacks the outsider, and a thread that waits for one may hold up any other wait.
  const bool needsOutsiders = llvm::any_of(llvm::make_first_range(unproved), [&](const auto *each) {
    return model::waitsForOutsiders(model, *each->loop);
  });
  for (const auto &[iteration, isBounded] : unproved) {
    Obligation &ends = obligations.open.emplace_back(
        Obligation{.point = {iteration->loop->getHeader()->getTerminator(), iteration->repeats},
                   .goal = isBounded});
    if (needsOutsiders && model::polls(model, *iteration->loop)) {
      ends.claim = "whether this loop ends may depend on the host or on another GPU";
      ends.reason = reason::writtenMemory;
    } else {
      ends.evidence = Obligation::Evidence::Replay;
      ends.claim = "this loop ends";
    }
  }
  for (const model::Ordering &wait : model.orderings)
    if (effects::waitsForOthers(*wait.point.site))
      obligations.open.push_back({.point = wait.point,
                                  .goal = model.store.truth(false),
                                  .claim = "whether this wait ends is not modelled",
                                  .reason = reason::unmodelledBarrier});
}

} // namespace

extern const Check checkEndlessLoop{
    .name = "endless-loop",
    .summary = "A thread comes back to a state that it was in, and nothing can end its loop.",
    .advice = R"(Searched in every run; --checks endless-loop demands its proof.
    for (unsigned char i = 0; i < 256; ++i)    // wraps round to 0
Widen the counter, make sure that the step is not zero, or limit the number of rounds
of a search in floats, which an infinity or a NaN can keep from closing in.)",
    .collect = collect,
    .kind = FaultKind::EndlessLoop,
    .describe = describe,
    .isSearched = true,
    .followsStores = true,
    .rank = 13,
};

} // namespace kcheck::checks

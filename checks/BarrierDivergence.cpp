#include "analyzer/model/LoweredKernel.h"
#include "analyzer/model/SecondThread.h"
#include "checks/Check.h"

#include <llvm/IR/Constants.h>

namespace kcheck::checks {
namespace {

std::string describe(const Example &example) {
  if (!example.otherSite)
    return "threads of one block part here, and wait at different barriers";
  return "a thread waits at this barrier while another of its block waits at the one in line " +
         std::to_string(frontend::locate(*example.otherSite).line);
}

/// Threads can only come to disagree on a barrier by parting at a branch that they got to together.
void collectBranches(model::KernelModel &model, Obligations &obligations) {
  llvm::DenseMap<const llvm::Instruction *, bool> critical;
  for (const auto &[point, condition] : model.branches) {
    const auto [known, isNew] = critical.try_emplace(point.site);
    if (isNew)
      known->second = model.kernel.intervals.mustAgreeOn(*point.site);
    const bool onlyBypasses = !known->second && model.kernel.intervals.bypassesBarrier(*point.site);
    if (!known->second && !onlyBypasses)
      continue;
    model::SecondThread other(model, point.iteration);
    const Term same = other(condition);
    if (same == condition) {
      ++obligations.plainlyTrue;
      continue;
    }
    obligations.open.push_back({
        .evidence = Obligation::Evidence::BarrierDivergence,
        .point = {point.site,
                  allOf(model.store, {point.guard, other(point.guard), other.isOther(), condition}),
                  point.iteration},
        .goal = same,
        .claim =
            "all threads of a block go the same way here, which decides the barrier they get to",
        .describe = describe,
    });
    // The hardware opens the barrier once the others have exited, so no replay can show a fault.
    if (Obligation &added = obligations.open.back(); onlyBypasses) {
      added.evidence = Obligation::Evidence::None;
      added.claim = "some threads of a block may wait at a barrier that others go past, which CUDA "
                    "leaves undefined";
      added.hint = "move the barrier out of the branch or loop, or let the other threads return";
    }
  }
}

void collect(model::KernelModel &model, Obligations &obligations) {
  if (model.barriers.empty())
    return;
  collectBranches(model, obligations);
  for (const model::Point &barrier : model.barriers)
    if (!model::isBlockBarrier(*barrier.site) ||
        !llvm::isa<llvm::ConstantInt>(barrier.site->getOperand(0)))
      obligations.open.push_back(
          {.point = barrier,
           .goal = model.store.truth(false),
           .claim = "a barrier for part of a block, or with a computed number, is not modelled",
           .hint = "--checks -barrier-divergence leaves barriers unchecked"});
}

} // namespace

extern const Check checkBarrierDivergence{
    .name = "barrier-divergence",
    .summary = "Threads of one block that have not exited disagree on reaching a block barrier.",
    .advice = R"(Threads that return early are no fault.

    for (int i = threadIdx.x; i < n; i += 256) { ...; __syncthreads(); }
    __syncthreads();    // some threads wait here while others wait in the loop

Hoist the barrier out of any branch or loop that depends on the thread.)",
    .collect = collect,
    .onByDefault = true,
    .rank = 7,
};

} // namespace kcheck::checks

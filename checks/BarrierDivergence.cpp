#include "analyzer/effects/ClusterBarriers.h"
#include "analyzer/model/BarrierSchedule.h"
#include "analyzer/model/LoweredKernel.h"
#include "analyzer/model/Partings.h"
#include "analyzer/model/SecondThread.h"
#include "checks/Check.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/InstrTypes.h>

namespace kcheck::checks {
namespace {

constexpr const char *switchOff = "--checks -barrier-divergence leaves barriers unchecked";

/// Whether only BarrierSchedule can tell who meets there.
bool isOneOfSeveral(const llvm::Instruction &site) {
  const std::optional<effects::Barrier> barrier = effects::barrierOf(site);
  return barrier && (!model::isBlockBarrier(site) || !llvm::isa<llvm::Constant>(barrier->number));
}

std::string describe(const Fault &fault) {
  if (fault.otherSite == fault.site)
    return "threads wait at this barrier for ever: too few others arrive at it";
  if (!fault.otherSite)
    return "threads of one block part here, and wait at different barriers";
  return "a thread waits at this barrier while another of its block waits at the one in line " +
         std::to_string(frontend::locate(*fault.otherSite).line);
}

/// That two threads which get to a branch together go the same way. Null if they plainly do.
Obligation *requireAgreement(model::KernelModel &model, const model::Branch &branch,
                             Obligations &obligations) {
  const auto &[point, condition] = branch;
  model::SecondThread other(model, point.iteration);
  const Term same = other(condition);
  if (same == condition) {
    ++obligations.plainlyTrue;
    return nullptr;
  }
  return &obligations.open.emplace_back(Obligation{
      .evidence = Obligation::Evidence::Replay,
      .point = {point.site,
                allOf(model.store, {point.guard, other(point.guard), other.isOther(), condition}),
                point.iteration},
      .goal = same,
      .claim = "all threads of a block go the same way here, which decides the barrier they get to",
  });
}

/// What threads that part at a branch may do.
enum class Risk { None, WaitApart, GoPast, MissCount };

Risk riskAt(const model::BarrierIntervals &intervals, const llvm::Instruction &branch) {
  return intervals.mustAgreeOn(branch)       ? Risk::WaitApart
         : intervals.bypassesBarrier(branch) ? Risk::GoPast
         : intervals.decidesCount(branch)    ? Risk::MissCount
                                             : Risk::None;
}

/// Threads can only come to disagree on a barrier by parting at a branch that they got to together.
void collectBranches(model::KernelModel &model, bool isScheduled, Obligations &obligations) {
  llvm::DenseMap<const llvm::Instruction *, Risk> risks;
  for (const model::Branch &branch : model.branches) {
    const auto [known, isNew] = risks.try_emplace(branch.point.site);
    if (isNew)
      known->second = riskAt(model.kernel.intervals, *branch.point.site);
    const Risk risk = known->second;
    if (risk == Risk::None || (risk == Risk::MissCount && isScheduled))
      continue;
    Obligation *added = requireAgreement(model, branch, obligations);
    if (!added || risk == Risk::WaitApart)
      continue;
    // The hardware may open such a barrier all the same, so no replay can show a fault.
    added->evidence = Obligation::Evidence::None;
    added->claim =
        risk == Risk::GoPast
            ? "some threads of a block may wait at a barrier that others go past, which CUDA "
              "leaves undefined"
            : "threads may part here before a barrier that counts them, or that they meet at "
              "different places, and its arrivals could not be matched";
    added->reason = risk == Risk::GoPast ? reason::undefinedBehaviour : reason::unmodelledBarrier;
    added->hint =
        risk == Risk::GoPast
            ? "move the barrier out of the branch or loop, or let the other threads return"
            : switchOff;
  }
}

/// A cluster's barrier never opens for some threads while others of their block wait at its own.
void collectClusterWaits(model::KernelModel &model, Obligations &obligations) {
  std::vector<const llvm::Instruction *> sites;
  for (const llvm::Instruction &instruction : llvm::instructions(model.kernel.function))
    if (effects::waitsForCluster(instruction))
      sites.push_back(&instruction);
  if (sites.empty())
    return;
  for (const model::Point &barrier : model.barriers)
    sites.push_back(barrier.site);
  const model::Partings partings(model, sites, /*returnsCount=*/false);
  const auto waitsIn = [&](const llvm::BasicBlock *block) {
    return llvm::any_of(sites,
                        [&](const llvm::Instruction *site) { return site->getParent() == block; });
  };
  const auto isBlocks = [](const llvm::Instruction &site) {
    return !effects::waitsForCluster(site);
  };
  for (const model::Branch &branch : model.branches) {
    const llvm::BasicBlock &block = *branch.point.site->getParent();
    if (llvm::none_of(partings.at(block).blocks, waitsIn) || partings.allAfter(block, isBlocks) ||
        partings.allAfter(block, effects::waitsForCluster))
      continue;
    if (Obligation *added = requireAgreement(model, branch, obligations)) {
      added->evidence = Obligation::Evidence::None;
      added->claim = "threads that part here may wait for each other at the cluster's barrier and "
                     "at the block's";
      added->reason = reason::unmodelledBarrier;
      added->hint = "move the barrier out of the branch or loop";
    }
  }
}

/// That a barrier has a fixed number and waits for the whole block.
Term waitsForAll(model::KernelModel &model, size_t index) {
  const effects::Barrier barrier = *effects::barrierOf(*model.barriers[index].site);
  const bool isNumbered = llvm::isa<llvm::ConstantInt>(barrier.number);
  if (!isNumbered || !barrier.count)
    return model.store.truth(isNumbered);
  if (!barrier.waits || barrier.vote)
    return model.store.truth(false);
  const auto &[x, y, z] = model.launch.block;
  constexpr Int warp = launch::warpSize;
  return isZero(floorDiv(x * y * z + (warp - 1), warp) * warp - model.barrierCounts.at(index));
}

void collect(model::KernelModel &model, Obligations &obligations) {
  if (model.barriers.empty())
    return;
  const auto several = llvm::find_if(
      model.barriers, [](const model::Point &barrier) { return isOneOfSeveral(*barrier.site); });
  const bool isScheduled = several != model.barriers.end() && model::allBarriersOpen(model);
  collectBranches(model, isScheduled, obligations);
  collectClusterWaits(model, obligations);
  if (isScheduled) {
    ++obligations.plainlyTrue;
    return;
  }
  for (const auto [index, barrier] : llvm::enumerate(model.barriers))
    if (const Term goal = waitsForAll(model, index); !goal.isTrue())
      obligations.open.push_back(
          {.point = barrier,
           .goal = goal,
           .claim = "the arrivals at a barrier for part of a block, or with a computed number, "
                    "could not be matched",
           .hint = switchOff,
           .reason = reason::unmodelledBarrier});
  const auto unmatched = llvm::find_if(obligations.open, [](const Obligation &each) {
    return each.reason.code == reason::unmodelledBarrier.code;
  });
  if (several == model.barriers.end() || unmatched == obligations.open.end())
    return;
  // Only a replay can tell whether a barrier stays closed.
  const Term opens = model.store.variable("opens", term::Approximation, {-1, 0});
  model.approximations[opens] = {several->site, "who meets at the barrier",
                                 reason::unmodelledBarrier};
  obligations.open.push_back({.evidence = Obligation::Evidence::Replay,
                              .point = unmatched->point,
                              .goal = either(unmatched->goal, nonNegative(opens)),
                              .claim = "every barrier opens"});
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
    .kind = FaultKind::BarrierDivergence,
    .describe = describe,
    .onByDefault = true,
    .rank = 7,
};

} // namespace kcheck::checks

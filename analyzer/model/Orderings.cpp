#include "analyzer/model/Orderings.h"

#include "analyzer/effects/Ordering.h"
#include "analyzer/model/LoweredKernel.h"
#include "analyzer/model/OtherLane.h"
#include "analyzer/term/Rewrite.h"

namespace kcheck::model {
namespace {

using Kind = effects::Ordering::Kind;

/// Control flow alone cannot tell that a loop runs at all, or which way a branch goes.
bool waitsAt(KernelModel &model, const Point &barrier, const Access &before, const Access &after,
             unsigned together) {
  term::Substitution inFirstIteration;
  Terms commonCounts;
  for (unsigned at = barrier.iteration; at != 0; at = model.iterations[at].parent) {
    const Term count = model.iterations[at].count;
    if (count.isNumber())
      continue;
    if (encloses(model, at, before.point.iteration) && !encloses(model, at, together))
      return false;
    if (encloses(model, at, after.point.iteration))
      commonCounts.push_back(count);
    else
      inFirstIteration.set(count, count.number(0));
  }
  // Other variables may stand for another iteration's values in the two guards.
  const auto meansTheSame = [&](Term leaf) {
    return (leaf->roles & (term::Counter | term::Approximation | term::Arbitrary)) == 0 ||
           leaf.is(term::Kind::Load) || llvm::is_contained(commonCounts, leaf) ||
           encloses(model, barrier.iteration, after.point.iteration);
  };
  const Term reached = inFirstIteration(barrier.guard);
  return isBlockBarrier(*barrier.site) && llvm::all_of(leavesOf(reached), meansTheSame) &&
         model.prover.proves(after.point.guard, reached);
}

bool isMadeByWholeWarps(KernelModel &model, const Ordering &barrier) {
  if (!floorMod(barrier.mask + 1, pow2(launch::warpSize)).isNumber(0))
    return false;
  const auto isCommon = [&](Term condition, unsigned iteration) {
    OtherLane other(model, iteration, launch::warpSize);
    return model.prover.proves(both(condition, other.exists), other(condition));
  };
  return isCommon(barrier.point.guard, barrier.point.iteration) &&
         llvm::all_of(loopsAround(model, barrier.point, barrier.point),
                      [&](unsigned at) { return isCommon(model.iterations[at].repeats, at); });
}

} // namespace

llvm::SmallVector<unsigned, 4> iterationsAround(const KernelModel &model, const Point &point) {
  llvm::SmallVector<unsigned, 4> chain;
  for (unsigned at = point.iteration; at != 0; at = model.iterations[at].parent)
    chain.insert(chain.begin(), at);
  return chain;
}

llvm::SmallVector<unsigned, 4> loopsAround(const KernelModel &model, const Point &a,
                                           const Point &b) {
  llvm::SmallVector<unsigned, 4> chain = iterationsAround(model, a);
  llvm::erase_if(chain, [&](unsigned at) {
    return model.iterations[at].count.isNumber() || !encloses(model, at, b.iteration);
  });
  return chain;
}

bool alsoGetsTo(KernelModel &model, const Point &from, const Point &to) {
  return loopsAround(model, to, to) == loopsAround(model, to, from) &&
         model.prover.proves(from.guard, to.guard);
}

bool hasBarrierBetween(KernelModel &model, const Access &before, size_t firstBarrier,
                       const Access &after, unsigned together) {
  for (size_t i = after.barriersBefore; i-- > firstBarrier;)
    if (waitsAt(model, model.barriers[i], before, after, together))
      return true;
  return false;
}

const Ordering *waitFor(KernelModel &model, const Access &copy) {
  const std::optional<effects::Queue> queue = effects::queueOf(*copy.point.site);
  uint64_t commits = 0;
  for (const Ordering &later : model.orderings) {
    if (later.mask || later.accessesBefore <= positionOf(model, copy))
      continue;
    const effects::Ordering does = effects::orderingOf(*later.point.site);
    const bool completes =
        does.kind == Kind::WaitForAll ||
        (does.kind == Kind::WaitForGroups && does.pending && *does.pending < commits &&
         (!does.onlyReads || copy.kind == effects::AccessKind::Read));
    if (does.queue != queue || !(completes || does.kind == Kind::Commit) ||
        !alsoGetsTo(model, copy.point, later.point))
      continue;
    if (completes)
      return &later;
    ++commits;
  }
  return nullptr;
}

bool spansBarrier(const KernelModel &model, const Access &copy, const Ordering &wait) {
  const size_t common = loopsAround(model, copy.point, wait.point).size();
  return wait.barriersBefore != copy.barriersBefore ||
         llvm::any_of(model.barriers, [&](const Point &barrier) {
           return loopsAround(model, copy.point, barrier).size() > common;
         });
}

bool hasProxyFence(KernelModel &model, const Access &write, const Access &copy) {
  return llvm::any_of(model.orderings, [&](const Ordering &fence) {
    if (fence.mask || effects::orderingOf(*fence.point.site).kind != Kind::ProxyFence ||
        fence.accessesBefore <= positionOf(model, write))
      return false;
    const auto isBeside = [&](const Access &access) {
      return !spansBarrier(model, access, fence) && alsoGetsTo(model, access.point, fence.point);
    };
    // One that lies outside a loop around both is not between them in its later iterations.
    return loopsAround(model, write.point, copy.point).size() <=
               loopsAround(model, write.point, fence.point).size() &&
           fence.accessesBefore <= positionOf(model, copy) &&
           (isBeside(write) || (write.barriersBefore < fence.barriersBefore && isBeside(copy)));
  });
}

WarpBarriers::WarpBarriers(KernelModel &model) : model(model) {
  for (const Ordering &ordering : model.orderings)
    if (ordering.mask)
      barriers.push_back(&ordering);
  if (!llvm::all_of(barriers,
                    [&](const Ordering *each) { return isMadeByWholeWarps(model, *each); }))
    barriers.clear();
}

bool WarpBarriers::adjoins(const Access &access, unsigned iteration, bool after) const {
  return llvm::any_of(barriers, [&](const Ordering *barrier) {
    return (barrier->accessesBefore > positionOf(model, access)) == after &&
           encloses(model, iteration, barrier->point.iteration) &&
           alsoGetsTo(model, access.point, barrier->point);
  });
}

bool WarpBarriers::liesBetween(const Access &a, const Access &b, const Access &made) const {
  const auto [first, last] = std::minmax({positionOf(model, a), positionOf(model, b)});
  const size_t common = loopsAround(model, a.point, b.point).size();
  return llvm::any_of(barriers, [&](const Ordering *barrier) {
    const Point &point = barrier->point;
    return first < barrier->accessesBefore && barrier->accessesBefore <= last &&
           loopsAround(model, point, point).size() == common &&
           alsoGetsTo(model, made.point, point);
  });
}

Term WarpBarriers::order(const Access &a, const Access &b, SecondThread &other) const {
  if (barriers.empty())
    return model.store.truth(false);
  Term ordered = model.store.truth(liesBetween(a, b, a) || liesBetween(a, b, b));
  for (const auto loops = loopsAround(model, a.point, b.point);
       const unsigned at : llvm::reverse(loops)) {
    const Term count = model.iterations[at].count;
    const bool acrossIterations = (adjoins(a, at, true) || adjoins(b, at, false)) &&
                                  (adjoins(b, at, true) || adjoins(a, at, false));
    const Term together = equal(count, other(count));
    ordered = acrossIterations ? either(~together, ordered) : both(together, ordered);
  }
  const Term warp = floorDiv(threadNumber(model.launch), launch::warpSize);
  return both(ordered, equal(warp, other(warp)));
}

} // namespace kcheck::model

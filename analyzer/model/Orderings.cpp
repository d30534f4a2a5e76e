#include "analyzer/model/Orderings.h"

#include "analyzer/effects/Ordering.h"
#include "analyzer/model/LoweredKernel.h"
#include "analyzer/model/OtherLane.h"
#include "analyzer/term/Evaluator.h"
#include "analyzer/term/Rewrite.h"

#include <bit>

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

/// The size of the aligned groups of lanes of which each names just itself in the mask, or 0.
unsigned groupNamedBy(const KernelModel &model, const Ordering &barrier) {
  constexpr unsigned warp = launch::warpSize;
  const Term mask = floorMod(barrier.mask, pow2(warp));
  if (mask.isNumber(pow2(warp) - 1))
    return warp;
  const auto isOfThread = [](Term term) { return (term->roles & ~term::ThreadIndex) == 0; };
  const auto &[width, height, depth] = model.launch.block;
  const Term threads = threadsPerBlock(model.launch);
  if (!isOfThread(mask) || !threads.isNumber() || !width.isNumber() || !height.isNumber())
    return 0;
  Terms tests = conjuncts(barrier.point.guard);
  llvm::erase_if(tests, std::not_fn(isOfThread));
  term::Evaluator evaluate;
  unsigned size = 0;
  for (Int thread = 0; thread < std::min<Int>(threads->constant, warp * warp); ++thread) {
    evaluate.set(model.launch.threadIndex[0], thread % width->constant);
    evaluate.set(model.launch.threadIndex[1], thread / width->constant % height->constant);
    evaluate.set(model.launch.threadIndex[2], thread / width->constant / height->constant);
    if (!llvm::all_of(tests, [&](Term test) { return evaluate.holds(test); }))
      continue;
    const Int named = evaluate(mask);
    size = size != 0 ? size : std::popcount(static_cast<uint32_t>(named));
    if (!std::has_single_bit(size) || named != (pow2(size) - 1) << (thread % warp / size * size))
      return 0;
  }
  return size;
}

bool isMadeByWholeGroups(KernelModel &model, const Point &barrier, unsigned size) {
  const auto isCommon = [&](Term condition, unsigned iteration) {
    OtherLane other(model, iteration, size);
    return model.prover.proves(both(condition, other.exists), other(condition));
  };
  if (isCommon(barrier.guard, barrier.iteration) &&
      llvm::all_of(loopsAround(model, barrier, barrier),
                   [&](unsigned at) { return isCommon(model.iterations[at].repeats, at); }))
    return true;
  // Lanes may have left an inner loop at different times. The earlier rounds that `reach` speaks
  // of are the same for both.
  OtherLane other(model, barrier.iteration, size);
  term::Substitution sameRounds;
  for (const Term leaf : leavesOf(barrier.reach))
    if (leaf->roles == term::Counter && !model.uniform.contains(leaf))
      sameRounds.set(other(leaf), leaf);
  const Term given = allOf(model.store, {barrier.guard, barrier.reach, other.exists});
  return llvm::all_of(conjuncts(sameRounds(other(barrier.reach))),
                      [&](Term part) { return model.prover.proves(given, part); });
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
         (model.prover.proves(from.guard, to.guard) ||
          (to.reach != to.guard &&
           model.prover.proves(from.reach ? both(from.guard, from.reach) : from.guard, to.reach)));
}

bool hasBarrierBetween(KernelModel &model, const Access &before, size_t firstBarrier,
                       const Access &after, unsigned together) {
  for (size_t i = after.barriersBefore; i-- > firstBarrier;)
    if (waitsAt(model, model.barriers[i], before, after, together))
      return true;
  return false;
}

bool mayComplete(const Ordering &wait, const Access &copy) {
  if (wait.mask)
    return false;
  const effects::Ordering does = effects::orderingOf(*wait.point.site);
  return (does.kind == Kind::WaitForAll ||
          (does.kind == Kind::WaitForGroups && does.pending &&
           (!does.onlyReads || copy.kind == effects::AccessKind::Read))) &&
         does.queue == effects::queueOf(*copy.point.site);
}

const Ordering *waitFor(KernelModel &model, const Access &copy) {
  const std::optional<effects::Queue> queue = effects::queueOf(*copy.point.site);
  uint64_t commits = 0;
  for (const Ordering &later : model.orderings) {
    if (later.mask || later.accessesBefore <= positionOf(model, copy))
      continue;
    const effects::Ordering does = effects::orderingOf(*later.point.site);
    const bool completes =
        mayComplete(later, copy) && (does.kind == Kind::WaitForAll || *does.pending < commits);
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
  for (const Ordering &ordering : model.orderings) {
    if (!ordering.mask)
      continue;
    const unsigned size = groupNamedBy(model, ordering);
    // It could meet lanes that are at one of the others.
    if (size == 0 || !isMadeByWholeGroups(model, ordering.point, size)) {
      barriers.clear();
      sizes.clear();
      return;
    }
    barriers.push_back({&ordering, size});
    sizes.insert(size);
  }
}

bool WarpBarriers::adjoins(const Access &access, unsigned iteration, bool after,
                           unsigned lanes) const {
  return llvm::any_of(barriers, [&](const auto &each) {
    const auto &[barrier, size] = each;
    return size >= lanes && (barrier->accessesBefore > positionOf(model, access)) == after &&
           encloses(model, iteration, barrier->point.iteration) &&
           alsoGetsTo(model, access.point, barrier->point);
  });
}

bool WarpBarriers::liesBetween(const Access &a, const Access &b, const Access &made,
                               unsigned lanes) const {
  const auto [first, last] = std::minmax({positionOf(model, a), positionOf(model, b)});
  const size_t common = loopsAround(model, a.point, b.point).size();
  return llvm::any_of(barriers, [&](const auto &each) {
    const auto &[barrier, size] = each;
    const Point &point = barrier->point;
    return size >= lanes && first < barrier->accessesBefore && barrier->accessesBefore <= last &&
           loopsAround(model, point, point).size() == common &&
           alsoGetsTo(model, made.point, point);
  });
}

Term WarpBarriers::order(const Access &a, const Access &b, SecondThread &other) const {
  Terms ways;
  for (const unsigned lanes : sizes) {
    Term ordered = model.store.truth(liesBetween(a, b, a, lanes) || liesBetween(a, b, b, lanes));
    for (const auto loops = loopsAround(model, a.point, b.point);
         const unsigned at : llvm::reverse(loops)) {
      const Term count = model.iterations[at].count;
      const bool acrossIterations = (adjoins(a, at, true, lanes) || adjoins(b, at, false, lanes)) &&
                                    (adjoins(b, at, true, lanes) || adjoins(a, at, false, lanes));
      const Term together = equal(count, other(count));
      ordered = acrossIterations ? either(~together, ordered) : both(together, ordered);
    }
    const Term group = floorDiv(threadNumber(model.launch), lanes);
    ways.push_back(both(ordered, equal(group, other(group))));
  }
  return anyOf(model.store, ways);
}

} // namespace kcheck::model

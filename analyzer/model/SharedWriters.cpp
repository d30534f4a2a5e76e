// Walking back from a load, each barrier that the thread has surely passed shows that the stores
// before it are done, and hides the older contents of the bytes that are surely stored after it.
// Writes that come later in the kernel count too, unless a barrier keeps them from the load.

#include "analyzer/model/SharedWriters.h"

#include "analyzer/effects/Ordering.h"
#include "analyzer/model/Handovers.h"
#include "analyzer/model/LoweredKernel.h"

#include <llvm/IR/IntrinsicInst.h>

namespace kcheck::model {

bool hasPassed(const KernelModel &model, const Point &earlier, const Point &later) {
  return encloses(model, summarisedAround(model, earlier.iteration), later.iteration) &&
         std::ranges::includes(conjuncts(later.reach), conjuncts(earlier.reach), term::olderThan);
}

bool separates(const KernelModel &model, const Point &barrier, const Point &later) {
  return isBlockBarrier(*barrier.site) && hasPassed(model, barrier, later);
}

bool writesStorageOf(const KernelModel &model, const Access &access, const Access &load) {
  return access.kind != effects::AccessKind::Read &&
         model.objects[access.object].storage == model.objects[load.object].storage;
}

const Point *warpBarrierBetween(const KernelModel &model, size_t earlier, size_t later) {
  if (model.handovers->hasStrayWarpBarrier)
    return nullptr;
  for (const size_t index : model.handovers->warpBarriers)
    if (const Ordering &step = model.orderings[index];
        earlier < step.accessesBefore && step.accessesBefore <= later &&
        hasPassed(model, step.point, model.accesses[later].point))
      return &step.point;
  return nullptr;
}

unsigned commonLoop(const KernelModel &model, const Point &a, const Point &b) {
  unsigned iteration = summarisedAround(model, a.iteration);
  while (!encloses(model, iteration, b.iteration))
    iteration = summarisedAround(model, model.iterations[iteration].parent);
  return iteration;
}

namespace {

/// Whether each thread has waited for an asynchronous copy when it gets to a barrier.
bool hasLanded(const KernelModel &model, size_t copy, const Point &barrier) {
  using Kind = effects::Ordering::Kind;
  if (effects::queueOf(*model.accesses[copy].point.site) != effects::Queue::Plain)
    return false;
  uint64_t commits = 0;
  for (const Ordering &step : model.orderings) {
    if (step.accessesBefore <= copy || step.mask ||
        step.barriersBefore > size_t(&barrier - model.barriers.data()) ||
        !hasPassed(model, step.point, barrier))
      continue;
    const effects::Ordering ordering = effects::orderingOf(*step.point.site);
    if (ordering.queue != effects::Queue::Plain)
      continue;
    commits += ordering.kind == Kind::Commit;
    if (ordering.kind == Kind::WaitForAll ||
        (ordering.kind == Kind::WaitForGroups && ordering.pending && *ordering.pending < commits))
      return true;
  }
  return false;
}

class Search {
public:
  Search(const KernelModel &model, Footprints &footprints, size_t index)
      : model(model), footprints(footprints), index(index), load(model.accesses[index]),
        read(footprints.mayTouch(index)) {}

  std::optional<Writers> run() {
    if (!walkBack())
      return std::nullopt;
    for (size_t other = 0; other < model.accesses.size(); ++other)
      if (writesStorageOf(model, model.accesses[other], load) &&
          !llvm::is_contained(writers, other) && (other == index || mayInterfere(other)))
        writers.push_back(other);
    return Writers{writers, oldest};
  }

private:
  bool isOwnStore(const Access &store) const {
    return store.offset == load.offset && store.bytes == load.bytes &&
           hasPassed(model, store.point, load.point);
  }

  /// Notes what each warp has stored itself, and returns whether that is all it can still read.
  bool completesEachWarp(size_t store, const Point &meeting, const llvm::BitVector &open) {
    if (openInWarps.empty())
      openInWarps = footprints.mayTouchByWarp(index);
    for (const auto &[offset, thread] : footprints.touchesBefore(store, meeting).list) {
      llvm::BitVector &bytes = openInWarps[thread / launch::warpSize];
      const Int size = bytes.size();
      bytes.reset(std::clamp<Int>(offset, 0, size),
                  std::clamp<Int>(offset + model.accesses[store].bytes->constant, 0, size));
    }
    return !openInWarps.empty() &&
           llvm::none_of(openInWarps, [&](const auto &bytes) { return bytes.anyCommon(open); });
  }

  /// Returns whether all that the load reads has been written.
  bool walkBack() {
    llvm::BitVector open = read, stored(read.size());
    const Point *next = nullptr, *last = nullptr;
    size_t barriers = load.barriersBefore;
    for (size_t other = index; other-- > 0;) {
      if (!writesStorageOf(model, model.accesses[other], load))
        continue;
      const Access &write = model.accesses[other];
      while (barriers > write.barriersBefore) {
        const Point &barrier = model.barriers[--barriers];
        if (!separates(model, barrier, load.point))
          continue;
        next = &barrier;
        last = last ? last : next;
        if (open.reset(stored).none()) {
          oldest = &barrier;
          return true;
        }
      }
      if (!open.anyCommon(footprints.mayTouch(other)))
        continue;
      writers.push_back(other);
      // What an atomic operation leaves depends on what was there.
      if (write.kind == effects::AccessKind::Atomic)
        continue;
      // What it leaves is not modelled, so the search is in vain.
      if (write.stored.empty() && !llvm::isa<llvm::MemIntrinsic>(write.point.site))
        return false;
      if (write.asynchronous) {
        if (last && hasLanded(model, other, *last))
          stored |= footprints.surelyTouched(other, *last);
      } else if (isOwnStore(write)) {
        stored = read;
      } else {
        if (next)
          stored |= footprints.surelyTouched(other, *next);
        if (const Point *meeting = warpBarrierBetween(model, other, index);
            meeting && completesEachWarp(other, *meeting, open))
          stored = read;
      }
    }
    return open.reset(stored).none();
  }

  /// For a write that the walk has not met, or has found to be overwritten.
  bool mayInterfere(size_t other) {
    const Access &write = model.accesses[other];
    const unsigned loop = commonLoop(model, load.point, write.point);
    const bool isLater = other > index;
    // An asynchronous copy may land at any later time, and another block keeps its own time.
    const bool mayComeFirst =
        effects::mayReachOtherBlocks(*write.point.site) ||
        (write.asynchronous && (!isLater || loop != 0)) ||
        (isLater && loop != 0 && !(oldest && encloses(model, loop, oldest->iteration)));
    const auto isHeldBack = [&] {
      const auto between = llvm::ArrayRef(model.barriers)
                               .take_front(write.barriersBefore)
                               .drop_front(load.barriersBefore);
      return llvm::any_of(between,
                          [&](const Point &b) { return separates(model, b, write.point); });
    };
    const bool mayOvertake =
        (loop != 0 || (isLater && !isHeldBack())) &&
        model.kernel.intervals.mayCoincide(*write.point.site, *load.point.site);
    return (mayComeFirst || mayOvertake) && read.anyCommon(footprints.mayTouch(other)) &&
           (mayComeFirst || !footprints.staysInThread(index, other));
  }

  const KernelModel &model;
  Footprints &footprints;
  const size_t index;
  const Access &load;
  const llvm::BitVector &read;
  std::vector<size_t> writers;
  std::vector<llvm::BitVector> openInWarps;
  /// Nothing that was written before this barrier is left to be read.
  const Point *oldest = nullptr;
};

} // namespace

std::optional<Writers> writersOf(const KernelModel &model, Footprints &footprints, size_t load) {
  return Search(model, footprints, load).run();
}

bool mayBeDisturbed(const KernelModel &model, Footprints &footprints, size_t load) {
  const Access &read = model.accesses[load];
  for (const auto &[index, write] : llvm::enumerate(model.accesses))
    if (writesStorageOf(model, write, read) &&
        (write.asynchronous || effects::mayReachOtherBlocks(*write.point.site) ||
         model.kernel.intervals.mayCoincide(*write.point.site, *read.point.site)) &&
        footprints.mayTouch(load).anyCommon(footprints.mayTouch(index)))
      return true;
  return false;
}

bool agreesOnBarriers(const KernelModel &model) {
  const BarrierIntervals &intervals = model.kernel.intervals;
  const auto isTogether = [&](const std::pair<Term, unsigned> &departure) {
    return isUniform(model, departure.first, departure.second);
  };
  return llvm::all_of(model.handovers->departures, isTogether) &&
         llvm::all_of(model.branches, [&](const Branch &branch) {
           const llvm::Instruction &site = *branch.point.site;
           return isUniform(model, branch.condition, branch.point.iteration) ||
                  !(intervals.mustAgreeOn(site) || intervals.bypassesBarrier(site));
         });
}

} // namespace kcheck::model

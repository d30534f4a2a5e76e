#pragma once

#include "analyzer/model/KernelModel.h"

/// What puts one access before another: the order of a thread, barriers, waits and fences.
namespace kcheck::model {

class SecondThread;

/// Where an access is in KernelModel::accesses, which is in the order of the program.
inline size_t positionOf(const KernelModel &model, const Access &access) {
  return &access - model.accesses.data();
}

/// Outermost first.
llvm::SmallVector<unsigned, 4> iterationsAround(const KernelModel &model, const Point &point);

/// Those of them that stand for any iteration of their loop, and are around both points.
llvm::SmallVector<unsigned, 4> loopsAround(const KernelModel &model, const Point &a,
                                           const Point &b);

/// Whether a thread that gets to `from` gets to `to` too, earlier or later in the same iterations.
bool alsoGetsTo(KernelModel &model, const Point &from, const Point &to);

/// Whether a thread that gets to `after` has waited at a block barrier later than `before`, from
/// the barrier with that index on. Both are in the iteration `together`.
bool hasBarrierBetween(KernelModel &model, const Access &before, size_t firstBarrier,
                       const Access &after, unsigned together);

/// Whether it waits for copies of that kind, once enough groups have been committed.
bool mayComplete(const Ordering &wait, const Access &copy);

/// The wait at which an asynchronous access is surely complete, or null.
const Ordering *waitFor(KernelModel &model, const Access &copy);

/// Whether a thread may pass a barrier between beginning a copy and that wait.
bool spansBarrier(const KernelModel &model, const Access &copy, const Ordering &wait);

/// Whether a proxy fence follows the write, or precedes the copy, with no barrier in between.
bool hasProxyFence(KernelModel &model, const Access &write, const Access &copy);

/// The calls of `__syncwarp`, if each names the warp or an aligned group of its lanes, and all
/// lanes of a group make the same ones.
class WarpBarriers {
public:
  explicit WarpBarriers(KernelModel &model);

  /// Whether one lies between two accesses in the same iterations, on the way of a thread that
  /// makes the third. Those for fewer lanes do not count.
  bool liesBetween(const Access &a, const Access &b, const Access &made,
                   unsigned lanes = launch::warpSize) const;
  /// Implies that one lies between the model's thread at `a` and another of its block at `b`.
  Term order(const Access &a, const Access &b, SecondThread &other) const;

private:
  /// Whether one in that iteration comes after the access, or else before it.
  bool adjoins(const Access &access, unsigned iteration, bool after, unsigned lanes) const;

  KernelModel &model;
  /// Each with the size of its groups.
  std::vector<std::pair<const Ordering *, unsigned>> barriers;
  std::set<unsigned> sizes;
};

} // namespace kcheck::model

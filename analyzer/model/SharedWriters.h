#pragma once

#include "analyzer/model/Footprints.h"

namespace kcheck::model {

/// Whether a thread that gets to `later` has been at `earlier`, which was recorded before it.
bool hasPassed(const KernelModel &model, const Point &earlier, const Point &later);
/// The same for a barrier of the whole block.
bool separates(const KernelModel &model, const Point &barrier, const Point &later);
/// A `__syncwarp` of a whole warp, which a thread passes after one access if it gets to the other.
const Point *warpBarrierBetween(const KernelModel &model, size_t earlier, size_t later);
/// The innermost summarised iteration around both points, or 0.
unsigned commonLoop(const KernelModel &model, const Point &a, const Point &b);
bool writesStorageOf(const KernelModel &model, const Access &access, const Access &load);

struct Writers {
  /// Indices into KernelModel::accesses.
  std::vector<size_t> accesses;
  /// If not null: nothing that was written before this barrier is left to be read.
  const Point *since = nullptr;
};

/// The writes that make up what a load from shared memory returns, among those recorded so far.
/// Nothing if it may read a byte that has not been written. Valid only if agreesOnBarriers().
std::optional<Writers> writersOf(const KernelModel &model, Footprints &footprints, size_t load);

/// Whether a write among those recorded so far may change what a load reads, between the barriers
/// around it.
bool mayBeDisturbed(const KernelModel &model, Footprints &footprints, size_t load);

/// Whether all threads of a block go the same way wherever that decides which barrier they get to,
/// and none leaves while others go on to one.
bool agreesOnBarriers(const KernelModel &model);

} // namespace kcheck::model

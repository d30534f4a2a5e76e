#pragma once

#include "analyzer/model/Footprints.h"

namespace kcheck::model {

/// The writes whose values a load from shared memory can return, among those recorded so far, as
/// indices into KernelModel::accesses. Nothing if it may read a byte that has not been written.
/// Valid only if the block agrees on its barriers, and no thread leaves while others go on to one.
std::optional<std::vector<size_t>> writersOf(const KernelModel &model, Footprints &footprints,
                                             size_t load);

/// Every write so far to the storage that a load reads.
std::vector<size_t> allWritersOf(const KernelModel &model, size_t load);

/// Whether a write among those recorded so far may change what a load reads, between the barriers
/// around it.
bool mayBeDisturbed(const KernelModel &model, Footprints &footprints, size_t load);

/// Whether all threads of a block go the same way wherever that decides which barrier they get to.
bool agreesOnBarriers(const KernelModel &model);

} // namespace kcheck::model

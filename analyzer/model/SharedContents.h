#pragma once

#include "analyzer/model/Machine.h"

namespace kcheck::model {

/// What the barriers tell about a load from shared memory at the current point: that all threads
/// read the same, or that it reads one of the values that the block stored just before. The result
/// has no bits if they tell nothing.
Cell readShared(Machine &machine, const Cell &pointer, llvm::Type *type);

} // namespace kcheck::model

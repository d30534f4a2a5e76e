#pragma once

#include "analyzer/effects/Emitter.h"

namespace kcheck::effects {

/// The tile that one wgmma reads through a descriptor. Each of its rows holds 32 bytes along K.
struct Tile {
  /// Its extent along M or N.
  unsigned rows;
  /// Whether neighbours along M or N, not along K, are neighbours in memory.
  bool transposed;
};

/// Emits the read of the shared memory that a 64-bit matrix descriptor names. Null if the
/// descriptor is not visibly made from a shared address and a fixed swizzle mode.
llvm::Value *readThroughDescriptor(Emitter &ir, llvm::Value *descriptor, Tile tile);

} // namespace kcheck::effects

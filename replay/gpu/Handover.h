#pragma once

#include "replay/gpu/Survey.h"

/// Threads may hand each other pointers through shared memory, as Triton's do when it changes a
/// tensor's layout.
namespace kcheck::replay::gpu {

/// The arguments whose addresses are written to shared memory. None if other pointers may be too.
std::vector<unsigned> objectsHandedOver(const llvm::Function &function, const Survey &meanings,
                                        const instrument::Objects &objects);

/// Whether a pointer derives from a value that was read from shared memory.
bool wasHandedOver(const llvm::Value &pointer, const Survey &meanings);

} // namespace kcheck::replay::gpu

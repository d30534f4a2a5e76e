#pragma once

#include <cstdint>
#include <optional>

namespace llvm {
class Value;
} // namespace llvm

/// Where NVIDIA's compilers put a kernel's variables. docs/memory.md has the measurements.
namespace kcheck::frontend {

/// Where a variable starts.
struct Placement {
  /// The alignment that its declaration promises, and the one that it has in every layout.
  uint64_t declared = 1, alignment = 1;
  /// From the start of a block's shared memory, if its order and that of all before it is known.
  std::optional<uint64_t> offset;
};

/// Takes an alloca or a global of a prepared kernel, or of a copy of one.
Placement placementOf(const llvm::Value &variable);

/// Whether it is an `extern __shared__` array.
bool isDynamicShared(const llvm::Value &variable);

/// A size that depends on what the optimiser keeps.
struct ByteRange {
  uint64_t least = 0, most = 0;
};

/// How much of each limited memory a kernel takes.
struct Footprint {
  /// With the padding between its variables and before dynamic shared memory.
  ByteRange staticShared;
  /// For each thread.
  ByteRange local;
  uint64_t parameterBytes = 0;
  /// Of the whole file's `__constant__` variables that the host may write.
  uint64_t constantBytes = 0;
};

} // namespace kcheck::frontend

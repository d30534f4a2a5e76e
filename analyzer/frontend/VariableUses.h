#pragma once

#include <cstdint>

namespace llvm {
class Function;
class Value;
} // namespace llvm

namespace kcheck::frontend {

/// How a kernel uses a variable, as far as that decides what an optimiser makes of it.
struct VariableUses {
  /// Every use is a plain store, so it is dropped.
  bool isOnlyWritten = true;
  /// It cannot be dropped, shrunk, split or kept in registers.
  bool staysWhole = false;
  /// Some offset is known only at run time, so it is not split into its elements.
  bool isIndexedAtRunTime = false;
  /// Every offset is a constant once short loops are unrolled.
  bool hasConstantOffsets = true;
  /// The greatest alignment of a whole vector that is accessed at its first byte, and the greatest
  /// of any access that the optimiser may find to be there. nvcc raises the variable's to that.
  uint64_t alignmentAtStart = 1, mayBeRaisedTo = 1;
};

/// Takes an alloca or a global, in a function without constant expressions.
VariableUses usesOf(const llvm::Value &variable, const llvm::Function &function);

} // namespace kcheck::frontend

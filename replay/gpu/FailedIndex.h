#pragma once

#include "replay/instrument/Instrumenter.h"

namespace kcheck::replay::gpu {

/// An index that an assertion found outside 0 to `limit` - 1. Both are 64-bit integers.
struct FailedIndex {
  /// False if the assertion failed in another way.
  llvm::Value *isKnown;
  llvm::Value *value, *limit;
};

/// Emits, before a trap, the search for the range test that led to it.
FailedIndex findFailedIndex(instrument::Builder &builder, llvm::Instruction &trap);

} // namespace kcheck::replay::gpu

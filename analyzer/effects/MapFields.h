#pragma once

#include "analyzer/effects/Emitter.h"

#include <optional>
#include <vector>

namespace kcheck::effects {

/// What a tensor map says about the axes that a copy names. Axis 0 is the innermost, and its stride
/// is the size of an element. The integers have 64 bits, and all but extents and sides count bytes.
struct MapFields {
  llvm::Value *address = nullptr;
  /// 0 if the launch does not describe the map.
  llvm::Value *rank = nullptr;
  llvm::Value *swizzle = nullptr;
  llvm::SmallVector<llvm::Value *, 5> extents, strides, sides;
  /// Of a map that the kernel makes: the writes that these were read from.
  std::vector<llvm::Instruction *> makers;
};

/// Each emits the fields of the map at an address, which may be an integer, or returns nothing if
/// the map is not of its kind.
std::optional<MapFields> readParameterMap(Emitter &ir, llvm::Value *address, unsigned axes);
/// Needs everything but the copies through maps to be lowered.
std::optional<MapFields> readMadeMap(Emitter &ir, llvm::Value *address, unsigned axes);

} // namespace kcheck::effects

#pragma once

#include <llvm/IR/DerivedTypes.h>

namespace kcheck::effects {

/// NVPTX address spaces.
enum Space : unsigned {
  Generic = 0,
  Global = 1,
  Shared = 3,
  ConstantBank = 4,
  Local = 5,
  SharedCluster = 7
};

/// Of a pointer type, or a vector of them.
inline Space spaceOf(const llvm::Type *pointer) {
  return static_cast<Space>(pointer->getPointerAddressSpace());
}

} // namespace kcheck::effects

#pragma once

#include "analyzer/effects/Emitter.h"

namespace kcheck::effects {

/// Surrounds LLVM's own float instructions, and calls of libdevice, with what a GPU's compiler
/// makes of them: flushing, the licences of fast-math flags, and the bits of NaN. What is left to
/// the compiler's choice is opaque. New instructions get the origin of the one that they belong to.
void lowerPlainFloats(Emitter &ir);

/// A float of a lowered kernel without the negations and flushes around it, which do not keep a
/// product from being fused.
struct BareFloat {
  const llvm::Value *value;
  bool isNegated;
};
BareFloat bareFloat(const llvm::Value &value);

} // namespace kcheck::effects

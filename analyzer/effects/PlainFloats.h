#pragma once

#include "analyzer/effects/Emitter.h"

namespace kcheck::effects {

/// Surrounds LLVM's own float instructions, and calls of libdevice, with what a GPU's compiler
/// makes of them: flushing, the licences of fast-math flags, and the bits of NaN. What is left to
/// the compiler's choice is opaque. New instructions get the origin of the one that they belong to.
void lowerPlainFloats(Emitter &ir);

} // namespace kcheck::effects

#pragma once

#include "analyzer/frontend/Kernel.h"
#include "analyzer/launch/FloatMode.h"

namespace kcheck::frontend {

/// Writes into the IR what the compiler's options, and the attributes that stand for options, make
/// of its float operations. Lowering and LLVM's back end then read one mode:
///
/// - `contract` marks the products and sums that may be fused;
/// - "denormal-fp-math-f32" says whether plain instructions flush, and the module flag
///   "nvvm-reflect-ftz" whether libdevice does;
/// - an approximate division is NVVM's intrinsic, and an approximate root carries `afn`.
void applyFloatMode(Kernel &kernel, const launch::FloatMode &mode);

} // namespace kcheck::frontend

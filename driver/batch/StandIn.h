#pragma once

#include <llvm/IR/Function.h>

namespace kcheck::batch {

/// Whether a lowered kernel can trap, and has no path on which it writes a result and returns. Such
/// code stands in for what a toolchain lacks.
bool onlyTraps(const llvm::Function &kernel);

} // namespace kcheck::batch

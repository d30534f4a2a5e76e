#pragma once

#include "analyzer/frontend/ptx/Syntax.h"

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace kcheck::frontend::ptx {

/// Adds a kernel to an empty module, with all that it may call or touch. Registers are in SSA form
/// and hold integers or floats, never pointers. A `.param` or `.local` variable is an alloca, and
/// a kernel's struct a `byval` array of bytes. Throws InputError.
llvm::Function &liftKernel(const File &file, const Function &kernel, llvm::Module &module);

} // namespace kcheck::frontend::ptx

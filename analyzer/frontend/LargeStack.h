#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <cstddef>

namespace kcheck::frontend {

/// Runs `work`, which must not throw, on a stack of its own, and tells it that stack's size. Clang
/// and LLVM's parser recurse once for each level of nesting.
void runOnLargeStack(llvm::function_ref<void(size_t stackBytes)> work);

} // namespace kcheck::frontend

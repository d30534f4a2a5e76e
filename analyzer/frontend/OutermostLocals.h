#pragma once

#include <llvm/IR/Instructions.h>

/// The variables that a kernel declares outside any inner block. They live as long as the kernel
/// does, so no two share their place.
namespace kcheck::frontend {

inline constexpr llvm::StringLiteral outermostMetadata = "kcheck.outermost";

inline bool isOutermost(const llvm::AllocaInst &local) {
  return local.hasMetadata(outermostMetadata);
}

} // namespace kcheck::frontend

#pragma once

#include <llvm/IR/Instructions.h>

/// A struct parameter is copied into a local. That of a `__grid_constant__` one is read-only.
namespace kcheck::frontend {

/// On the local, and on the stores that fill it.
inline constexpr llvm::StringLiteral gridConstantMetadata = "kcheck.grid_constant";

inline bool isGridConstant(const llvm::AllocaInst &local) {
  return local.hasMetadata(gridConstantMetadata);
}

inline bool fillsGridConstant(const llvm::Instruction &instruction) {
  return !llvm::isa<llvm::AllocaInst>(instruction) && instruction.hasMetadata(gridConstantMetadata);
}

} // namespace kcheck::frontend

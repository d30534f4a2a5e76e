#pragma once

#include <llvm/IR/Instructions.h>

namespace kcheck::frontend {

/// On the local that a tensor map is copied into.
inline constexpr llvm::StringLiteral tensorMapMetadata = "kcheck.tensor_map";

/// Whether a parameter in IR has a tensor map's form, and nothing but PTX for tensor maps uses it.
bool isTensorMap(const llvm::Argument &argument);

/// The local copy of the tensor map that a pointer, which may be null, is the address of; else
/// null.
inline llvm::Value *tensorMapAt(llvm::Value *pointer) {
  auto *local = pointer ? llvm::dyn_cast<llvm::AllocaInst>(pointer->stripPointerCasts()) : nullptr;
  return local && local->hasMetadata(tensorMapMetadata) ? local : nullptr;
}

} // namespace kcheck::frontend

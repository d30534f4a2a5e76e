#pragma once

#include <llvm/ADT/StringRef.h>

#include <cstdint>

namespace llvm {
class CallInst;
class Function;
class Instruction;
class Value;
} // namespace llvm

/// Binding a reference to `tile[0][i]` is no access, and whoever gets it may leave it alone. So its
/// address is marked, and after inlining the subscript is required wherever the element is touched.
namespace kcheck::frontend {

struct Subscript {
  llvm::Value *index;
  bool isSigned;
  uint64_t size;
  /// "tile[]" or "node.keys".
  llvm::StringRef array;

  /// Adds the `llvm.assume` of subscriptMetadata.
  llvm::Instruction *requireBefore(llvm::Instruction &place) const;
};

/// Marks the address that is computed from the result of `index`. False if there is none.
bool markReference(llvm::CallInst &index, const Subscript &subscript);

/// Replaces the marks by requirements, and says whether there were any. Until then they keep a
/// local in memory.
bool boundReferences(llvm::Function &function);

} // namespace kcheck::frontend

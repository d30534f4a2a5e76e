#pragma once

#include <llvm/IR/Instruction.h>
#include <llvm/IR/Metadata.h>

#include <optional>

namespace kcheck::frontend {

/// On the arbitrary value with which a local in a register starts: the local's name.
inline constexpr llvm::StringLiteral unsetMetadata = "kcheck.unset";

/// The local whose lack of a value an instruction stands for. A part of a struct has no name.
inline std::optional<llvm::StringRef> unsetLocalOf(const llvm::Instruction &instruction) {
  const llvm::MDNode *node = instruction.getMetadata(unsetMetadata);
  const auto *name = node && node->getNumOperands() == 1
                         ? llvm::dyn_cast_or_null<llvm::MDString>(node->getOperand(0))
                         : nullptr;
  return name ? std::optional(name->getString()) : std::nullopt;
}

} // namespace kcheck::frontend

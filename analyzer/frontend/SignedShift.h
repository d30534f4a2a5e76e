#pragma once

#include <llvm/IR/Instruction.h>

namespace kcheck::frontend {

/// On a `shl` of a signed type in C++ before C++20. It overflows if the exact result fits neither
/// the signed nor the unsigned type. LLVM has no flag for that: `nsw` also forbids `1 << 31`.
inline constexpr llvm::StringLiteral signedShiftMetadata = "kcheck.signed";

inline bool isSignedShift(const llvm::Instruction &instruction) {
  return instruction.getOpcode() == llvm::Instruction::Shl &&
         instruction.hasMetadata(signedShiftMetadata);
}

} // namespace kcheck::frontend

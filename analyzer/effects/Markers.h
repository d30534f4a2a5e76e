#pragma once

#include <llvm/ADT/StringRef.h>

/// The names by which lowering tells classify(), describe() and accessesOf() what it meant.
namespace kcheck::effects::marker {

constexpr llvm::StringLiteral arbitrary = "kcheck.arbitrary.";
constexpr llvm::StringLiteral opaque = "kcheck.opaque.";
constexpr llvm::StringLiteral unknown = "kcheck.unknown.";
constexpr llvm::StringLiteral ordering = "kcheck.ordering.";
/// Takes the mask, the value and the lane to read. The mode follows in its name.
constexpr llvm::StringLiteral shuffle = "kcheck.shuffle.";
/// Takes the condition, the FaultKind of a violation, and perhaps the operand that it tests.
constexpr llvm::StringLiteral requirement = "kcheck.requirement.";
/// Takes whether it is for a warpgroup, and the operands that must be the same.
constexpr llvm::StringLiteral convergence = "kcheck.convergence.";
/// Takes a pointer, the bytes, the alignment, the flags below and then any data that it writes.
constexpr llvm::StringLiteral memory = "kcheck.memory.";

enum MemoryOperand : unsigned { Pointer, Bytes, Alignment, Flags };
enum MemoryFlag : unsigned {
  Reads = 1,
  Writes = 2,
  Asynchronous = 4,
  Collective = 8,
  WithinBlock = 16,
  WithinCluster = 32
};

constexpr llvm::StringLiteral originMetadata = "kcheck.origin";
constexpr llvm::StringLiteral needMetadata = "kcheck.need";
constexpr llvm::StringLiteral spacesMetadata = "kcheck.spaces";
constexpr llvm::StringLiteral textMetadata = "kcheck.text";
constexpr llvm::StringLiteral asynchronousMetadata = "kcheck.async";

} // namespace kcheck::effects::marker

#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>

namespace llvm {
class Function;
class Instruction;
class Value;
} // namespace llvm

namespace kcheck::effects {

/// Whether the language leaves its result undefined if that does not fit. Divisions are left out.
bool isSignedArithmetic(const llvm::Instruction &instruction);

/// Which values of a lowered kernel can decide what it touches. It errs towards "can".
class IndexFlow {
public:
  explicit IndexFlow(const llvm::Function &lowered);

  /// Whether a branch or switch is a guard: an access, trap, barrier or unknown call is control
  /// dependent on it (loop exits included), or it chooses among the inputs of a phi that feeds.
  bool isGuard(const llvm::Instruction &terminator) const { return guards.contains(&terminator); }

  /// Whether a value flows into an address, an access's size or a guard: through operands, and
  /// from a store into a local or shared array to the loads of that array.
  bool feeds(const llvm::Value &value) const { return feeding.contains(&value); }

  /// Whether it is signed arithmetic whose overflow counts. That of data does not, even where it
  /// shares a word with an index.
  bool mayOverflow(const llvm::Instruction &instruction) const;

private:
  llvm::DenseSet<const llvm::Instruction *> guards;
  /// Each with those of its bits that decide something.
  llvm::DenseMap<const llvm::Value *, uint64_t> feeding;
};

} // namespace kcheck::effects

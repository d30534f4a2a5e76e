#pragma once

#include <llvm/ADT/SmallVector.h>

#include <vector>

namespace llvm {
class Function;
class Instruction;
class PHINode;
} // namespace llvm

namespace kcheck::replay::cpu {

/// All that decides whether a loop goes on.
struct LoopState {
  /// A new phi in its header, which counts its rounds.
  llvm::PHINode *round = nullptr;
  const llvm::Instruction *headerEnd = nullptr;
  llvm::SmallVector<llvm::PHINode *, 4> carried;
  llvm::SmallVector<const llvm::Instruction *, 2> loads;
  /// How many neighbouring threads have a say.
  unsigned company = 1;
  /// Whether it looks for what other threads write, and neither writes nor meets them otherwise.
  bool polls = false;
};

/// Leaves out the loops that a clock or the like may end.
std::vector<LoopState> findLoopStates(llvm::Function &function);

} // namespace kcheck::replay::cpu

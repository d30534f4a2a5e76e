#pragma once

#include <llvm/Analysis/PostDominators.h>

#include <optional>

namespace kcheck::replay::cpu {

/// The code between a branch and the block where its paths meet again.
struct Region {
  llvm::BasicBlock *end = nullptr;
  llvm::SmallVector<llvm::BasicBlock *> blocks;
};

/// Passes each value that leaves a loop through a phi, so that loops can be skipped.
void closeLoops(llvm::Function &function);

/// The region of a branch, if a thread surely leaves it without waiting for others, and its results
/// are all in the phis of its end.
std::optional<Region> skippableRegion(llvm::BasicBlock &branch,
                                      const llvm::PostDominatorTree &postDominators);

} // namespace kcheck::replay::cpu

#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

namespace kcheck::effects {

/// What the values of a lowered kernel are computed from, as far as its instructions show.
class Sources {
public:
  enum Source : unsigned {
    /// The thread's place in its block.
    Thread = 1,
    /// What the threads of a block share: parameters, sizes, the block's index, a loop's round.
    Block = 2,
    /// Memory that is not the thread's own.
    Memory = 4,
    Other = 8,
  };

  explicit Sources(llvm::Function &function) : dominators(function), loops(dominators) {}

  /// A set of Source. That of a branch is that of its condition.
  unsigned of(const llvm::Value &value) const;
  bool followsThreadAlone(const llvm::Value &value) const { return (of(value) & ~Thread) == 0; }
  /// Provided that threads which load one address get one value.
  bool isSameInBlock(const llvm::Value &value) const { return (of(value) & (Thread | Other)) == 0; }

  /// The blocks on the ways from a block's dominator to it, with the first and without the last.
  static llvm::SmallVector<const llvm::BasicBlock *> between(const llvm::BasicBlock &dominator,
                                                             const llvm::BasicBlock &block);

  const llvm::DominatorTree dominators;

private:
  const llvm::LoopInfo loops;
};

} // namespace kcheck::effects

#pragma once

#include "analyzer/model/KernelModel.h"
#include "analyzer/model/LoweredKernel.h"

namespace kcheck::model {

/// What lanes that go different ways at a branch can execute before they are together again.
struct Parting {
  llvm::SmallVector<const llvm::BasicBlock *> blocks;
  /// The loops around the branch in which one lane may go on to later iterations without another.
  llvm::SmallVector<const llvm::Loop *, 2> repeated;
  /// Where the lanes that still count meet, in one iteration. Null if they need not.
  const llvm::BasicBlock *meeting = nullptr;
};

/// Follows lanes through the control flow for as long as they count.
class Partings {
public:
  /// A lane counts while it may yet get to one of the sites. With `returnsCount`, so does one that
  /// returns: only a trap ends the interest in it.
  Partings(const KernelModel &model, llvm::ArrayRef<const llvm::Instruction *> sites,
           bool returnsCount);

  Parting at(const llvm::BasicBlock &branch) const;
  /// Whether all the sites that lanes may get to after a branch pass a test.
  bool allAfter(const llvm::BasicBlock &branch,
                llvm::function_ref<bool(const llvm::Instruction &)> test) const;

private:
  const KernelModel &model;
  const LoweredKernel &kernel;
  bool returnsCount;
  llvm::DenseMap<const llvm::BasicBlock *, llvm::SmallVector<const llvm::Instruction *, 2>> sitesIn;
  /// The blocks from whose start a site can be reached, and those in which a lane counts.
  llvm::DenseSet<const llvm::BasicBlock *> beforeSite, counting;
  /// In LoweredKernel::blocksOf() of the innermost loop that the block is in and does not head.
  llvm::DenseMap<const llvm::BasicBlock *, unsigned> positions;
};

} // namespace kcheck::model

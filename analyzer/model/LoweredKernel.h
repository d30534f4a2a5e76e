#pragma once

#include "analyzer/effects/IndexFlow.h"
#include "analyzer/frontend/Kernel.h"
#include "analyzer/model/BarrierIntervals.h"

#include <llvm/Analysis/LoopInfo.h>

namespace kcheck::model {

/// A kernel in the form that models are built from, with the analyses that all its launches share.
/// Values leave a loop only through phis in its exit blocks.
class LoweredKernel {
public:
  explicit LoweredKernel(frontend::Kernel kernel);

  const frontend::Kernel source;
  llvm::LoopInfo loops;
  llvm::Function &function;
  const effects::IndexFlow flow;
  const BarrierIntervals intervals;
  /// Whether every cycle is a loop with one header.
  bool reducible = true;

  /// The blocks of a loop, or of the function, in an order in which all edges but back edges run
  /// forwards. An inner loop appears as its header alone.
  llvm::ArrayRef<const llvm::BasicBlock *> blocksOf(const llvm::Loop *loop) const;

private:
  llvm::DenseMap<const llvm::Loop *, std::vector<const llvm::BasicBlock *>> regions;
};

} // namespace kcheck::model

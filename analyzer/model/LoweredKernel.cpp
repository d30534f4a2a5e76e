#include "analyzer/model/LoweredKernel.h"

#include "analyzer/effects/Effects.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

namespace kcheck::model {
namespace {

llvm::Function &lowerAndCloseLoops(llvm::Function &original, llvm::LoopInfo &loops) {
  llvm::Function &function = *effects::lower(original);
  const llvm::DominatorTree dominators(function);
  loops.analyze(dominators);
  for (llvm::Loop *loop : loops)
    llvm::formLCSSARecursively(*loop, dominators, &loops, nullptr);
  return function;
}

} // namespace

LoweredKernel::LoweredKernel(frontend::Kernel kernel)
    : source(std::move(kernel)), function(lowerAndCloseLoops(*source.function, loops)),
      flow(function), intervals(function, loops) {
  llvm::ReversePostOrderTraversal<const llvm::Function *> order(&function);
  reducible = !llvm::containsIrreducibleCFG<const llvm::BasicBlock *>(order, loops);
  for (const llvm::BasicBlock *block : order) {
    const llvm::Loop *loop = loops.getLoopFor(block);
    regions[loop].push_back(block);
    if (loop && loop->getHeader() == block)
      regions[loop->getParentLoop()].push_back(block);
  }
}

llvm::ArrayRef<const llvm::BasicBlock *> LoweredKernel::blocksOf(const llvm::Loop *loop) const {
  return regions.find(loop)->second;
}

} // namespace kcheck::model

#include "analyzer/model/Partings.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/Instructions.h>

namespace kcheck::model {

using llvm::BasicBlock;

Partings::Partings(const KernelModel &model, llvm::ArrayRef<const llvm::Instruction *> sites,
                   bool returnsCount)
    : model(model), kernel(model.kernel), returnsCount(returnsCount) {
  for (const llvm::Instruction *site : sites) {
    sitesIn[site->getParent()].push_back(site);
    beforeSite.insert(site->getParent());
  }
  markPredecessors(beforeSite);
  counting = beforeSite;
  if (returnsCount) {
    for (const BasicBlock &block : kernel.function)
      if (llvm::isa<llvm::ReturnInst>(block.getTerminator()))
        counting.insert(&block);
    markPredecessors(counting);
  }
  for (const auto [position, block] : llvm::enumerate(kernel.blocksOf(nullptr)))
    positions[block] = position;
  for (const llvm::Loop *loop : kernel.loops.getLoopsInPreorder())
    for (const auto [position, block] : llvm::enumerate(kernel.blocksOf(loop).drop_front()))
      positions[block] = position;
}

/// Advances whichever lane is furthest behind, until all are in one place.
Parting Partings::at(const BasicBlock &branch) const {
  Parting parting;
  // Null stands for lanes that have returned.
  llvm::SmallSetVector<const BasicBlock *, 4> places;
  const auto leave = [&](const BasicBlock &block, const llvm::Loop *passed) {
    if (returnsCount && llvm::isa<llvm::ReturnInst>(block.getTerminator()))
      places.insert(nullptr);
    for (const BasicBlock *next : llvm::successors(&block))
      if (counting.contains(next) && model.ways.contains({&block, next}) &&
          !(passed && passed->contains(next)))
        places.insert(next);
  };
  const auto pass = [&](const BasicBlock *start) {
    const llvm::Loop *loop =
        kernel.loops.isLoopHeader(start) ? kernel.loops.getLoopFor(start) : nullptr;
    places.remove(start);
    for (const BasicBlock *block :
         loop ? llvm::ArrayRef<const BasicBlock *>(loop->getBlocks()) : llvm::ArrayRef(start)) {
      parting.blocks.push_back(block);
      leave(*block, loop);
    }
  };
  const auto matters = [&](const BasicBlock *place) { return beforeSite.contains(place); };

  leave(branch, nullptr);
  for (const llvm::Loop *loop = kernel.loops.getLoopFor(&branch);
       places.size() > 1 && llvm::any_of(places, matters);) {
    const BasicBlock *last = nullptr;
    for (const BasicBlock *place : places)
      if (place && (!loop || (loop->contains(place) && place != loop->getHeader())) &&
          (!last || positions.lookup(place) < positions.lookup(last)))
        last = place;
    if (last) {
      pass(last);
      continue;
    }
    if (places.contains(loop->getHeader())) {
      parting.repeated.push_back(loop);
      pass(loop->getHeader());
    }
    loop = loop->getParentLoop();
  }
  parting.meeting = places.size() == 1 ? places.front() : nullptr;
  return parting;
}

bool Partings::allAfter(const BasicBlock &branch,
                        llvm::function_ref<bool(const llvm::Instruction &)> test) const {
  llvm::SmallSetVector<const BasicBlock *, 16> reached;
  reached.insert_range(llvm::successors(&branch));
  for (size_t i = 0; i < reached.size(); ++i) {
    if (!llvm::all_of(llvm::make_pointee_range(sitesIn.lookup(reached[i])), test))
      return false;
    if (beforeSite.contains(reached[i]))
      reached.insert_range(llvm::successors(reached[i]));
  }
  return true;
}

} // namespace kcheck::model

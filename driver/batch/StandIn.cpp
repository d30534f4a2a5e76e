#include "driver/batch/StandIn.h"

#include "analyzer/effects/Effects.h"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/Instructions.h>

namespace kcheck::batch {
namespace {

using effects::CallKind;
using Blocks = llvm::df_iterator_default_set<const llvm::BasicBlock *>;

bool isTrap(const llvm::Instruction &instruction) {
  const auto *call = llvm::dyn_cast<llvm::CallBase>(&instruction);
  return call && effects::classify(*call) == CallKind::Trap;
}

bool mayWriteResult(const llvm::Instruction &instruction) {
  if (const auto *call = llvm::dyn_cast<llvm::CallBase>(&instruction))
    return llvm::is_contained({CallKind::Memory, CallKind::Unknown}, effects::classify(*call));
  if (const auto *store = llvm::dyn_cast<llvm::StoreInst>(&instruction))
    return !llvm::isa<llvm::AllocaInst>(llvm::getUnderlyingObject(store->getPointerOperand()));
  return instruction.mayWriteToMemory();
}

} // namespace

bool onlyTraps(const llvm::Function &kernel) {
  Blocks traps;
  for (const llvm::BasicBlock &block : kernel)
    if (llvm::any_of(block, isTrap))
      traps.insert(&block);
  if (traps.empty())
    return false;

  // The searches do not enter a block that they take for visited.
  Blocks fromEntry = traps, toReturn = traps;
  llvm::SmallPtrSet<const llvm::BasicBlock *, 8> reached;
  reached.insert_range(llvm::depth_first_ext(&kernel.getEntryBlock(), fromEntry));
  for (const llvm::BasicBlock *last : reached)
    if (llvm::succ_empty(last))
      for (const llvm::BasicBlock *block : llvm::inverse_depth_first_ext(last, toReturn))
        if (reached.contains(block) && llvm::any_of(*block, mayWriteResult))
          return false;
  return true;
}

} // namespace kcheck::batch

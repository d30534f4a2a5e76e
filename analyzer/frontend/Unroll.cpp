// Unrolls the short loops that walk over local arrays of sizes, strides or indices, so that those
// arrays can leave memory. Only peels: what is left of a loop goes when its condition folds, so a
// wrong estimate of the trip count cannot lose an iteration.

#include "analyzer/frontend/LocalUses.h"
#include "analyzer/frontend/Prepare.h"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

namespace kcheck::frontend {
namespace {

using namespace llvm;

constexpr StringLiteral peeledMetadata = "kcheck.peeled";
/// The header runs once more than the body.
constexpr unsigned maxRounds = 33;
constexpr size_t maxLoopGrowth = 4'000;
constexpr size_t maxFunctionSize = 20'000;

/// The phis from which the addresses of accesses to index arrays are computed.
SmallPtrSet<const PHINode *, 8> indexingPhis(Function &function) {
  SmallVector<Value *> pending;
  for (AllocaInst *local : indexLocals(function))
    for (Instruction *user : usersThroughPointers(*local))
      if (isa<GetElementPtrInst, PHINode>(user))
        pending.push_back(user);
  SmallPtrSet<const PHINode *, 8> phis;
  SmallPtrSet<const Value *, 32> seen;
  while (!pending.empty()) {
    Value *value = pending.pop_back_val();
    if (auto *phi = dyn_cast<PHINode>(value))
      phis.insert(phi);
    else if (isa<GetElementPtrInst, BinaryOperator, CastInst>(value) && seen.insert(value).second)
      append_range(pending, cast<User>(value)->operand_values());
  }
  return phis;
}

/// Puts a copy of one iteration in front of a loop in closed SSA form, whose header comes first.
void peel(ArrayRef<BasicBlock *> loop) {
  BasicBlock *header = loop.front();
  const SmallPtrSet<BasicBlock *, 16> inside(from_range, loop);
  const SmallVector<BasicBlock *> arrivals(predecessors(header));
  ValueToValueMapTy copies;
  SmallVector<BasicBlock *> iteration;
  for (BasicBlock *block : loop) {
    iteration.push_back(CloneBasicBlock(block, copies));
    iteration.back()->insertInto(header->getParent(), header);
    copies[block] = iteration.back();
  }
  const auto copyOf = [&](Value *value) { return copies.count(value) ? &*copies[value] : value; };
  for (PHINode &phi : iteration.front()->phis())
    phi.removeIncomingValueIf([&](unsigned i) { return inside.contains(phi.getIncomingBlock(i)); },
                              false);
  remapInstructionsInBlocks(iteration, copies);

  for (PHINode &phi : header->phis())
    phi.removeIncomingValueIf([&](unsigned i) { return !inside.contains(phi.getIncomingBlock(i)); },
                              false);
  for (const auto [block, copy] : zip(loop, iteration)) {
    copy->getTerminator()->replaceSuccessorWith(iteration.front(), header);
    for (BasicBlock *next : successors(block))
      if (next == header || !inside.contains(next))
        for (PHINode &phi : next->phis())
          phi.addIncoming(copyOf(phi.getIncomingValueForBlock(block)), copy);
  }
  for (BasicBlock *arrival : arrivals)
    if (!inside.contains(arrival))
      arrival->getTerminator()->replaceSuccessorWith(header, iteration.front());
}

} // namespace

bool unrollIndexLoops(Function &function) {
  const auto phis = indexingPhis(function);
  if (phis.empty())
    return false;
  DominatorTree dominators(function);
  LoopInfo loops(dominators);
  const TargetLibraryInfoImpl noLibrary(function.getParent()->getTargetTriple());
  TargetLibraryInfo library(noLibrary);
  AssumptionCache assumptions(function);

  std::vector<std::pair<Loop *, unsigned>> chosen;
  {
    ScalarEvolution evolution(function, library, assumptions, dominators, loops);
    size_t size = function.getInstructionCount();
    for (Loop *loop : loops.getLoopsInPreorder()) {
      BasicBlock *header = loop->getHeader();
      if (header->getTerminator()->getMetadata(peeledMetadata) ||
          none_of(header->phis(), [&](const PHINode &phi) { return phis.contains(&phi); }) ||
          any_of(chosen, [&](const auto &outer) { return outer.first->contains(loop); }))
        continue;
      const unsigned rounds = evolution.getSmallConstantMaxTripCount(loop);
      size_t growth = 0;
      for (const BasicBlock *block : loop->blocks())
        growth += block->size() * rounds;
      if (rounds == 0 || rounds > maxRounds || growth > maxLoopGrowth ||
          size + growth > maxFunctionSize)
        continue;
      size += growth;
      chosen.emplace_back(loop, rounds);
    }
  }
  for (const auto &[loop, rounds] : chosen)
    formLCSSARecursively(*loop, dominators, &loops, nullptr);
  for (const auto &[loop, rounds] : chosen) {
    for (unsigned round = 0; round < rounds; ++round)
      peel(loop->getBlocks());
    loop->getHeader()->getTerminator()->setMetadata(peeledMetadata,
                                                    MDNode::get(function.getContext(), {}));
  }
  return !chosen.empty();
}

} // namespace kcheck::frontend

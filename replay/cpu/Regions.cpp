#include "replay/cpu/Regions.h"

#include "analyzer/effects/Effects.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

using namespace llvm;

namespace kcheck::replay::cpu {

void closeLoops(Function &function) {
  const DominatorTree dominators(function);
  const LoopInfo loops(dominators);
  for (Loop *loop : loops)
    formLCSSARecursively(*loop, dominators, &loops, nullptr);
}

std::optional<Region> skippableRegion(BasicBlock &branch, const PostDominatorTree &postDominators) {
  const DomTreeNode *parent = postDominators.getNode(&branch)->getIDom();
  BasicBlock *end = parent ? parent->getBlock() : nullptr;
  if (!end)
    return std::nullopt;

  SetVector<BasicBlock *> inside;
  const auto enter = [&](BasicBlock *block) {
    for (BasicBlock *next : successors(block))
      if (next != end)
        inside.insert(next);
  };
  enter(&branch);
  for (size_t i = 0; i < inside.size(); ++i) // NOLINT(modernize-loop-convert): it grows.
    enter(inside[i]);

  const auto escapes = [&](const Use &use) {
    auto *user = cast<Instruction>(use.getUser());
    const auto *phi = dyn_cast<PHINode>(user);
    return !inside.contains(phi ? phi->getIncomingBlock(use) : user->getParent());
  };
  using effects::CallKind;
  for (const BasicBlock *block : inside) {
    for (const Instruction &instruction : *block) {
      const auto *call = dyn_cast<CallBase>(&instruction);
      if (any_of(instruction.uses(), escapes) ||
          (call && is_contained({CallKind::Unknown, CallKind::Barrier, CallKind::Shuffle,
                                 CallKind::Warp, CallKind::Trap},
                                effects::classify(*call))))
        return std::nullopt;
    }
  }
  return Region{end, {inside.begin(), inside.end()}};
}

} // namespace kcheck::replay::cpu

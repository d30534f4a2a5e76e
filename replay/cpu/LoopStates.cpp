#include "replay/cpu/LoopStates.h"

#include "analyzer/effects/Effects.h"
#include "analyzer/effects/Threads.h"
#include "analyzer/launch/Architecture.h"
#include "replay/cpu/Regions.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/IRBuilder.h>

using namespace llvm;

namespace kcheck::replay::cpu {
namespace {

using effects::CallKind;

/// The instructions of a loop that its ways out depend on, through values or through branches.
SetVector<Instruction *> sliceOf(const Loop &loop, const PostDominatorTree &postDominators) {
  SetVector<Instruction *> slice;
  std::vector<std::pair<Instruction *, Region>> detours;
  for (BasicBlock *block : loop.blocks()) {
    if (succ_size(block) < 2)
      continue;
    const std::optional<Region> region =
        loop.isLoopExiting(block) ? std::nullopt : skippableRegion(*block, postDominators);
    if (region && loop.contains(region->end))
      detours.emplace_back(block->getTerminator(), *region);
    else
      slice.insert(block->getTerminator());
  }
  for (size_t i = 0; i < slice.size(); ++i) { // NOLINT(modernize-loop-convert): it grows.
    Instruction *member = slice[i];
    for (Value *operand : member->operand_values())
      if (auto *source = dyn_cast<Instruction>(operand); source && loop.contains(source))
        slice.insert(source);
    for (const auto &[branch, region] : detours)
      if (is_contained(region.blocks, member->getParent()) ||
          (isa<PHINode>(member) && member->getParent() == region.end))
        slice.insert(branch);
  }
  return slice;
}

/// False if the instruction may give another result from the same operands and memory.
bool addTo(LoopState &state, const Loop &loop, Instruction &member) {
  if (auto *phi = dyn_cast<PHINode>(&member); phi && phi->getParent() == loop.getHeader())
    state.carried.push_back(phi);
  if (const auto *load = dyn_cast<LoadInst>(&member)) {
    state.loads.push_back(load);
    state.polls |= !load->isSimple();
    return true;
  }
  if (isa<AtomicRMWInst, AtomicCmpXchgInst>(member))
    return state.polls = true;
  const auto *call = dyn_cast<CallBase>(&member);
  if (!call)
    return !member.mayReadOrWriteMemory();
  constexpr unsigned wholeBlock = 1024;
  if (effects::exchangeOf(*call) || effects::barrierOf(*call)) {
    state.company = std::max<unsigned>(state.company,
                                       effects::barrierOf(*call) ? wholeBlock : launch::warpSize);
    return true;
  }
  return is_contained({CallKind::Pure, CallKind::Register, CallKind::Opaque},
                      effects::classify(*call));
}

/// Whether a round that leaves the slice and memory as they were cannot affect another thread.
bool onlyPolls(const Loop &loop, const SetVector<Instruction *> &slice) {
  return all_of(loop.blocks(), [&](BasicBlock *block) {
    return all_of(*block, [&](Instruction &each) {
      if (const auto *call = dyn_cast<CallBase>(&each))
        return !effects::waitsForOthers(each) &&
               is_contained({CallKind::Pure, CallKind::Register, CallKind::Opaque,
                             CallKind::Ordering, CallKind::Ignored},
                            effects::classify(*call));
      return effects::accessesOf(each).empty() || slice.contains(&each);
    });
  });
}

PHINode *countRounds(const Loop &loop) {
  BasicBlock *header = loop.getHeader();
  IRBuilder<> builder(header, header->begin());
  PHINode *round = builder.CreatePHI(builder.getInt64Ty(), 2);
  builder.SetInsertPoint(header, header->getFirstInsertionPt());
  Value *next = builder.CreateAdd(round, builder.getInt64(1));
  for (BasicBlock *from : predecessors(header))
    round->addIncoming(loop.contains(from) ? next : builder.getInt64(0), from);
  return round;
}

} // namespace

std::vector<LoopState> findLoopStates(Function &function) {
  const DominatorTree dominators(function);
  const LoopInfo loops(dominators);
  std::vector<LoopState> states;
  if (loops.empty())
    return states;
  const PostDominatorTree postDominators(function);
  for (const Loop *loop : loops.getLoopsInPreorder()) {
    LoopState state{.headerEnd = loop->getHeader()->getTerminator()};
    const SetVector<Instruction *> slice = sliceOf(*loop, postDominators);
    if (!all_of(slice, [&](Instruction *member) { return addTo(state, *loop, *member); }) ||
        (state.polls && !onlyPolls(*loop, slice)))
      continue;
    state.round = countRounds(*loop);
    states.push_back(std::move(state));
  }
  return states;
}

} // namespace kcheck::replay::cpu

#include "analyzer/model/BarrierIntervals.h"

#include "analyzer/effects/Effects.h"
#include "analyzer/effects/Protocols.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/Instructions.h>

namespace kcheck::model {
namespace {

using llvm::BasicBlock;
using llvm::Instruction;

bool mayBeShared(const llvm::Value &pointer) {
  llvm::SmallVector<const llvm::Value *, 4> bases;
  llvm::getUnderlyingObjects(&pointer, bases, nullptr, 0);
  return llvm::any_of(bases, [](const llvm::Value *base) {
    const effects::Space space = effects::spaceOf(base->getType());
    return space == effects::Shared || space == effects::SharedCluster ||
           (space == effects::Generic && !llvm::isa<llvm::Argument, llvm::AllocaInst>(base));
  });
}

} // namespace

void markPredecessors(llvm::DenseSet<const BasicBlock *> &marked) {
  llvm::SmallVector<const BasicBlock *> pending(marked.begin(), marked.end());
  while (!pending.empty())
    for (const BasicBlock *before : llvm::predecessors(pending.pop_back_val()))
      if (marked.insert(before).second)
        pending.push_back(before);
}

bool isBlockBarrier(const Instruction &instruction) {
  const std::optional<effects::Barrier> barrier = effects::barrierOf(instruction);
  return barrier && !barrier->count && !effects::isSpecialised(instruction);
}

BarrierIntervals::BarrierIntervals(const llvm::Function &function, const llvm::LoopInfo &loops)
    : loops(loops) {
  for (const BasicBlock &block : function) {
    for (const Instruction &instruction : block)
      if (isBlockBarrier(instruction)) {
        barriers[&block].push_back(&instruction);
        beforeBarrier.insert(&block);
      } else if (effects::barrierOf(instruction)) {
        counting.insert(&block);
      }
    if (llvm::isa<llvm::ReturnInst>(block.getTerminator()))
      beforeReturn.insert(&block);
  }
  if (!barriers.empty() || !counting.empty())
    findMeetings(function);
  if (barriers.empty())
    return;
  markPredecessors(beforeBarrier);
  markPredecessors(beforeReturn);

  const BasicBlock &entry = function.getEntryBlock();
  onEntry[&entry].emplace_back();
  if (!barriers.contains(&entry))
    spread(nullptr, entry);
  for (const BasicBlock &block : function) {
    if (const auto found = barriers.find(&block); found != barriers.end())
      spread(found->second.back(), block);
    for (const Instruction &instruction : block)
      if (llvm::any_of(effects::accessesOf(instruction), [](const effects::Access &access) {
            return access.kind != effects::AccessKind::Read && mayBeShared(*access.pointer);
          }))
        writes.push_back(&instruction);
  }
  anyAsynchronous = llvm::any_of(writes, [](const Instruction *write) {
    return llvm::any_of(effects::accessesOf(*write),
                        [](const effects::Access &access) { return access.asynchronous; });
  });
}

void BarrierIntervals::findMeetings(const llvm::Function &function) {
  const llvm::PostDominatorTree tree(const_cast<llvm::Function &>(function));
  for (const BasicBlock &block : function) {
    if (llvm::any_of(block,
                     [](const Instruction &each) { return !effects::accessesOf(each).empty(); }))
      beforeAccess.insert(&block);
    if (const auto *meeting = tree.getNode(&block)->getIDom();
        meeting && llvm::succ_size(&block) > 1)
      meetings[&block] = meeting->getBlock();
  }
  markPredecessors(beforeAccess);
}

void BarrierIntervals::spread(const Instruction *barrier, const BasicBlock &from) {
  llvm::SmallVector<std::pair<const BasicBlock *, const llvm::Loop *>> pending{{&from, nullptr}};
  while (!pending.empty()) {
    const auto [block, repeated] = pending.pop_back_val();
    for (const BasicBlock *next : llvm::successors(block)) {
      Origin origin{barrier, repeated};
      const llvm::Loop *loop = loops.getLoopFor(next);
      if (barrier && loop && loop->getHeader() == next && loop->contains(block) &&
          loop->contains(barrier) && (!repeated || loop->contains(repeated)))
        origin.repeated = loop;
      Origins &known = onEntry[next];
      if (llvm::is_contained(known, origin))
        continue;
      known.push_back(origin);
      if (!barriers.contains(next))
        pending.emplace_back(next, origin.repeated);
    }
  }
}

BarrierIntervals::Origins BarrierIntervals::originsOf(const Instruction &instruction) const {
  if (barriers.empty())
    return {Origin{}};
  if (const auto found = barriers.find(instruction.getParent()); found != barriers.end())
    for (const Instruction *barrier : llvm::reverse(found->second))
      if (barrier != &instruction && barrier->comesBefore(&instruction))
        return {Origin{barrier}};
  return onEntry.lookup(instruction.getParent());
}

bool BarrierIntervals::mayCoincide(const Instruction &a, const Instruction &b) const {
  const Origins others = originsOf(b);
  return llvm::any_of(originsOf(a), [&](const Origin &origin) {
    return llvm::any_of(others,
                        [&](const Origin &other) { return other.barrier == origin.barrier; });
  });
}

bool BarrierIntervals::synchronises(const llvm::Loop &loop) const {
  llvm::SmallSetVector<const BasicBlock *, 16> reached;
  reached.insert(loop.getHeader());
  for (size_t i = 0; i < reached.size(); ++i) {
    if (barriers.contains(reached[i]))
      continue;
    for (const BasicBlock *next : llvm::successors(reached[i])) {
      if (next == loop.getHeader())
        return false;
      if (loop.contains(next))
        reached.insert(next);
    }
  }
  return true;
}

bool BarrierIntervals::meetIn(const BasicBlock &branch, const BasicBlock &meeting) const {
  llvm::SmallSetVector<const BasicBlock *, 16> reached;
  reached.insert_range(llvm::successors(&branch));
  for (size_t i = 0; i < reached.size(); ++i) {
    const BasicBlock *block = reached[i];
    if (block == &meeting || !beforeBarrier.contains(block))
      continue;
    const bool startsIteration =
        loops.isLoopHeader(block) && loops.getLoopFor(block)->contains(&meeting);
    if (barriers.contains(block) || startsIteration)
      return false;
    reached.insert_range(llvm::successors(block));
  }
  return true;
}

bool BarrierIntervals::mustAgreeOn(const Instruction &terminator) const {
  const BasicBlock &branch = *terminator.getParent();
  // The nearest blocks come first, and the meeting is nearly always among them.
  llvm::SmallSetVector<const BasicBlock *, 16> candidates;
  const auto addSuccessors = [&](const BasicBlock &block) {
    for (const BasicBlock *next : llvm::successors(&block))
      if (beforeBarrier.contains(next))
        candidates.insert(next);
  };
  addSuccessors(branch);
  if (candidates.size() < 2)
    return false;
  for (size_t i = 0; i < candidates.size(); ++i) {
    const BasicBlock &candidate = *candidates[i];
    if (meetIn(branch, candidate))
      return false;
    if (!barriers.contains(&candidate))
      addSuccessors(candidate);
  }
  return true;
}

bool BarrierIntervals::bypassesBarrier(const Instruction &terminator) const {
  const BasicBlock *meeting = meetings.lookup(terminator.getParent());
  return meeting && beforeAccess.contains(meeting) && !beforeBarrier.contains(meeting) &&
         llvm::any_of(llvm::successors(terminator.getParent()),
                      [&](const BasicBlock *next) { return beforeBarrier.contains(next); });
}

bool BarrierIntervals::decidesCount(const Instruction &terminator) const {
  if (counting.empty())
    return false;
  const BasicBlock *meeting = meetings.lookup(terminator.getParent());
  llvm::SmallSetVector<const BasicBlock *, 16> reached;
  reached.insert_range(llvm::successors(terminator.getParent()));
  for (size_t i = 0; i < reached.size(); ++i) {
    if (reached[i] == meeting)
      continue;
    if (barriers.contains(reached[i]) || counting.contains(reached[i]))
      return true;
    reached.insert_range(llvm::successors(reached[i]));
  }
  return false;
}

bool BarrierIntervals::isEarlyExit(const Instruction &terminator) const {
  const BasicBlock &branch = *terminator.getParent();
  return llvm::any_of(llvm::successors(&branch),
                      [&](const BasicBlock *next) { return leavesEarly(branch, *next); });
}

bool BarrierIntervals::leavesEarly(const BasicBlock &from, const BasicBlock &to) const {
  return !beforeBarrier.contains(&to) && beforeReturn.contains(&to) &&
         llvm::any_of(llvm::successors(&from),
                      [&](const BasicBlock *next) { return beforeBarrier.contains(next); });
}

} // namespace kcheck::model

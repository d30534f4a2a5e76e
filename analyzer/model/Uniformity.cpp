#include "analyzer/model/Uniformity.h"

#include "analyzer/model/Butterfly.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>

namespace kcheck::model {

using effects::CallKind;

Uniformity::Uniformity(KernelModel &model, const Partings &partings, unsigned groupSize,
                       const llvm::Instruction *commonMask)
    : model(model), partings(partings), groupSize(groupSize), other(model, 0, groupSize) {
  llvm::DenseSet<const llvm::Loop *> seen;
  for (const Iteration &iteration : llvm::drop_begin(model.iterations))
    if (!seen.insert(iteration.loop).second)
      unrolled.insert(iteration.loop);
  for (const WarpMeeting &meeting : model.meetings)
    collective.insert(effects::originOf(*meeting.point.site));
  for (const Access &access : model.accesses)
    if (model.objects[access.object].kind == Object::Kind::Local)
      ownAccesses.insert(access.point.site);

  if (commonMask) {
    cleared.insert(commonMask);
    // Its earlier results may have differed.
    for (const llvm::Loop *loop = model.kernel.loops.getLoopFor(commonMask->getParent()); loop;
         loop = loop->getParentLoop())
      for (const llvm::PHINode &phi : loop->getHeader()->phis())
        mark(phi);
  } else {
    findReductions();
  }
  for (const llvm::Instruction &instruction : llvm::instructions(model.kernel.function))
    if (varies(instruction))
      mark(instruction);
  do
    spread();
  while (dropPartialReductions());
}

void Uniformity::findReductions() {
  if (groupSize != launch::warpSize ||
      !floorMod(threadsPerBlock(model.launch), launch::warpSize).isNumber(0))
    return;
  for (const llvm::Instruction &instruction : llvm::instructions(model.kernel.function))
    if (auto shuffles = butterflyBehind(instruction, model.kernel.loops); !shuffles.empty())
      reductions[&instruction] = std::move(shuffles);
}

/// Those with a shuffle between a branch that parts lanes and the block that all its ways lead to.
bool Uniformity::dropPartialReductions() {
  if (reductions.empty())
    return false;
  const llvm::PostDominatorTree tree(model.kernel.function);
  llvm::DenseSet<const llvm::BasicBlock *> partial;
  for (const llvm::BasicBlock &branch : model.kernel.function) {
    if (isUniform(*branch.getTerminator()) || llvm::succ_empty(&branch))
      continue;
    const llvm::BasicBlock *meeting = tree.getNode(&branch)->getIDom()->getBlock();
    llvm::SmallSetVector<const llvm::BasicBlock *, 16> reached(llvm::succ_begin(&branch),
                                                               llvm::succ_end(&branch));
    for (size_t i = 0; i < reached.size(); ++i) // NOLINT(modernize-loop-convert): it grows.
      if (reached[i] != meeting) {
        partial.insert(reached[i]);
        reached.insert_range(llvm::successors(reached[i]));
      }
  }
  const auto isPartial = [&](const llvm::Instruction *shuffle) {
    return partial.contains(shuffle->getParent());
  };
  const size_t before = reductions.size();
  for (const llvm::Instruction &result : llvm::instructions(model.kernel.function))
    if (llvm::any_of(reductions.lookup(&result), isPartial)) {
      reductions.erase(&result);
      mark(result);
    }
  return reductions.size() != before;
}

void Uniformity::spread() {
  while (!pending.empty()) {
    const llvm::Instruction &next = *pending.pop_back_val();
    if (next.isTerminator())
      markJoins(*next.getParent());
    for (const llvm::User *user : next.users())
      if (const auto &reader = *llvm::cast<llvm::Instruction>(user); varies(reader))
        mark(reader);
  }
}

bool Uniformity::trustsLoads() const {
  return llvm::any_of(model.accesses, [&](const Access &access) {
    const llvm::Instruction &site = *access.point.site;
    return llvm::isa<llvm::LoadInst>(site) && model.kernel.flow.feeds(site) && isUniform(site) &&
           model.written.contains(model.objects[access.object].storage);
  });
}

bool Uniformity::exchangeVaries(const effects::Exchange &exchange) const {
  using effects::Combination;
  const bool isOneWarp = groupSize == launch::warpSize;
  if (!exchange.value || !isUniform(*exchange.mask))
    return true;
  if (exchange.combination == Combination::Read)
    return !isUniform(*exchange.value) && !(isOneWarp && isUniform(*exchange.lane));
  return !isOneWarp || (exchange.combination == Combination::Match && !isUniform(*exchange.value));
}

/// A function of its operands that is not modelled, unlike a matrix instruction or a register.
bool Uniformity::isMathematics(const llvm::CallBase &call) const {
  return effects::classify(call) == CallKind::Opaque && call.getType()->isFloatingPointTy() &&
         !call.arg_empty() && !collective.contains(effects::originOf(call));
}

/// Given what is known to vary so far.
bool Uniformity::varies(const llvm::Instruction &instruction) const {
  if (reductions.contains(&instruction))
    return false;
  if (const auto *call = llvm::dyn_cast<llvm::CallBase>(&instruction)) {
    if (const std::optional<effects::Register> read = effects::registerOf(*call))
      return read->kind == effects::Register::Kind::ThreadIndex;
    if (const std::optional<effects::Exchange> exchange = effects::exchangeOf(*call))
      return exchangeVaries(*exchange);
    if (const std::optional<effects::Barrier> barrier = effects::barrierOf(*call))
      return barrier->count != nullptr;
    if (effects::classify(*call) != CallKind::Pure && !isMathematics(*call))
      return true;
  } else if (instruction.isAtomic() || instruction.isVolatile() ||
             ownAccesses.contains(&instruction)) {
    return true;
  }
  return llvm::any_of(instruction.operand_values(), [&](const llvm::Value *operand) {
    return !isUniform(*operand) ||
           (llvm::isa<llvm::UndefValue>(operand) && !operand->getType()->isVectorTy() &&
            !operand->getType()->isAggregateType());
  });
}

/// As `threadIdx.x / 32` has, though its operand varies.
bool Uniformity::hasUniformTerm(const llvm::Instruction &instruction) {
  for (const llvm::Loop *loop = model.kernel.loops.getLoopFor(instruction.getParent()); loop;
       loop = loop->getParentLoop())
    if (unrolled.contains(loop))
      return false;
  const auto isSame = [&](Term own) {
    if ((own->roles & (term::Counter | term::Approximation | term::Arbitrary)) != 0)
      return false;
    const Term theirs = other(own);
    return theirs == own ||
           (own.isTruthValue() && model.prover.proves(both(other.exists, own), theirs));
  };
  const auto found = model.values.find(&instruction);
  return found != model.values.end() && llvm::all_of(found->second, [&](const Cell &cell) {
           return isSame(cell.bits) && (!cell.object || isSame(cell.object));
         });
}

void Uniformity::mark(const llvm::Instruction &instruction) {
  if (varying.contains(&instruction) || cleared.contains(&instruction))
    return;
  if (hasUniformTerm(instruction)) {
    cleared.insert(&instruction);
    return;
  }
  varying.insert(&instruction);
  pending.push_back(&instruction);
}

/// Lanes that come different ways, or leave a loop at different times, bring different values.
void Uniformity::markJoins(const llvm::BasicBlock &branch) {
  Parting parting = partings.at(branch);
  if (parting.meeting)
    parting.blocks.push_back(parting.meeting);
  const auto leftAtAnyTime = [&](const llvm::BasicBlock *from, const llvm::BasicBlock *to) {
    return llvm::any_of(parting.repeated, [&](const llvm::Loop *loop) {
      return loop->contains(from) && !loop->contains(to);
    });
  };
  // The two ways into a loop's header are no choice.
  const auto onlyIterates = [&](const llvm::BasicBlock *block) {
    return model.kernel.loops.isLoopHeader(block) && block->hasNPredecessors(2) &&
           llvm::none_of(llvm::predecessors(block),
                         [&](const llvm::BasicBlock *from) { return leftAtAnyTime(from, block); });
  };
  for (const llvm::BasicBlock *block : parting.blocks)
    if (!onlyIterates(block))
      for (const llvm::PHINode &phi : block->phis())
        mark(phi);
}

} // namespace kcheck::model

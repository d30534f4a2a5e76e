#include "analyzer/effects/Sources.h"

#include "analyzer/effects/Effects.h"
#include "analyzer/effects/Protocols.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>

using namespace llvm;

namespace kcheck::effects {
namespace {

/// What an instruction adds to the sources of its operands.
unsigned ownSource(const Instruction &instruction) {
  if (const auto *load = dyn_cast<LoadInst>(&instruction)) {
    const Value *object = getUnderlyingObject(load->getPointerOperand(), 0);
    const bool isCommon =
        isa<Argument, GlobalVariable>(object) || spaceOf(load->getPointerOperandType()) == Global;
    return load->isSimple() && isCommon ? Sources::Memory : Sources::Other;
  }
  const auto *call = dyn_cast<CallBase>(&instruction);
  if (!call)
    return instruction.mayReadOrWriteMemory() ? Sources::Other : 0U;
  if (const std::optional<Register> read = registerOf(*call))
    return read->kind == Register::Kind::ThreadIndex ? Sources::Thread
           : read->kind == Register::Kind::BlockSize ? 0U
                                                     : Sources::Block;
  if (isElection(*call))
    return Sources::Thread;
  return is_contained({CallKind::Pure, CallKind::Shuffle}, classify(*call)) ? 0U : Sources::Other;
}

} // namespace

SmallVector<const BasicBlock *> Sources::between(const BasicBlock &dominator,
                                                 const BasicBlock &block) {
  SetVector<const BasicBlock *, SmallVector<const BasicBlock *>> found;
  if (&block != &dominator)
    found.insert_range(predecessors(&block));
  for (size_t i = 0; i < found.size(); ++i) // NOLINT(modernize-loop-convert): it grows.
    if (found[i] != &dominator)
      found.insert_range(predecessors(found[i]));
  return found.takeVector();
}

unsigned Sources::of(const Value &value) const {
  unsigned sources = 0;
  SmallSetVector<const Value *, 32> reached;
  reached.insert(&value);
  for (size_t i = 0; i < reached.size(); ++i) { // NOLINT(modernize-loop-convert): it grows.
    const auto *instruction = dyn_cast<Instruction>(reached[i]);
    if (!instruction) {
      sources |= isa<Argument>(reached[i]) ? Block : 0U;
      continue;
    }
    sources |= ownSource(*instruction);
    reached.insert_range(instruction->operand_values());
    const BasicBlock *block = instruction->getParent();
    if (!isa<PHINode>(instruction) || !dominators.isReachableFromEntry(block))
      continue;
    // A phi also follows the branches that choose its input.
    if (loops.isLoopHeader(block) && block->hasNPredecessors(2)) {
      sources |= Block;
      SmallVector<BasicBlock *, 4> exiting;
      loops.getLoopFor(block)->getExitingBlocks(exiting);
      for (const BasicBlock *from : exiting)
        reached.insert(from->getTerminator());
    } else {
      for (const BasicBlock *from :
           between(*dominators.getNode(block)->getIDom()->getBlock(), *block))
        reached.insert(from->getTerminator());
    }
  }
  return sources;
}

} // namespace kcheck::effects

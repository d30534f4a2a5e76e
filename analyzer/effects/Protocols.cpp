#include "analyzer/effects/Protocols.h"

#include "analyzer/effects/Effects.h"
#include "analyzer/effects/Markers.h"
#include "analyzer/effects/Sources.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicsNVPTX.h>

using namespace llvm;

namespace kcheck::effects {
namespace {

constexpr StringLiteral specialisedMetadata = "kcheck.specialised";
constexpr StringLiteral makerMetadata = "kcheck.maker", makersMetadata = "kcheck.makers";

/// The PTX behind a call of a marker; empty for any other instruction.
std::string textOf(const Instruction &instruction, StringRef marker) {
  const auto *call = dyn_cast<CallInst>(&instruction);
  return call && call->getCalledOperand()->getName().starts_with(marker) ? describe(*call) : "";
}

/// How many ways out of a block get to one of `targets` before they all meet.
unsigned waysTo(const DenseSet<const BasicBlock *> &targets, const BasicBlock &branch,
                const PostDominatorTree &tree) {
  const BasicBlock *meeting = tree.getNode(&branch)->getIDom()->getBlock();
  const SmallPtrSet<const BasicBlock *, 4> ways(succ_begin(&branch), succ_end(&branch));
  return count_if(ways, [&](const BasicBlock *way) {
    SmallSetVector<const BasicBlock *, 16> reached;
    reached.insert(way);
    for (size_t i = 0; i < reached.size(); ++i) { // NOLINT(modernize-loop-convert): it grows.
      if (reached[i] == meeting)
        continue;
      if (targets.contains(reached[i]))
        return true;
      reached.insert_range(successors(reached[i]));
    }
    return false;
  });
}

} // namespace

bool publishesMap(const Instruction &instruction) {
  return textOf(instruction, marker::memory).starts_with("tensormap.cp_fenceproxy") &&
         instruction.getType()->isVoidTy();
}

std::optional<std::string> mapFieldSetBy(const Instruction &instruction) {
  const std::string opcode = textOf(instruction, marker::memory);
  StringRef text = opcode;
  if (!text.consume_front("tensormap.replace.tile."))
    return std::nullopt;
  return text.split('.').first.str();
}

void linkToMakers(Instruction &copy, const std::vector<Instruction *> &makers) {
  SmallVector<Metadata *> names;
  for (Instruction *write : makers) {
    if (!makerName(*write))
      write->setMetadata(makerMetadata, MDNode::getDistinct(copy.getContext(), {}));
    names.push_back(write->getMetadata(makerMetadata));
  }
  copy.setMetadata(makersMetadata, MDNode::get(copy.getContext(), names));
}

std::vector<const void *> makersOf(const Instruction &copy) {
  std::vector<const void *> names;
  if (const MDNode *list = copy.getMetadata(makersMetadata))
    for (const MDOperand &name : list->operands())
      names.push_back(cast<MDNode>(name.get()));
  return names;
}

const void *makerName(const Instruction &write) { return write.getMetadata(makerMetadata); }

bool isElection(const Instruction &instruction) {
  const auto *call = dyn_cast<CallBase>(&instruction);
  return call && call->getIntrinsicID() == Intrinsic::nvvm_elect_sync;
}

bool usesTensorMemory(const Instruction &instruction) {
  const std::string opcode = textOf(instruction, marker::ordering);
  StringRef text = opcode;
  return text.consume_front("tcgen05.") &&
         is_contained({"ld", "st", "mma", "cp", "shift"}, text.split('.').first);
}

bool arrivesAtCluster(const Instruction &instruction) {
  return textOf(instruction, marker::ordering).starts_with("barrier.cluster.arrive");
}

bool isSpecialised(const Instruction &barrier) { return barrier.hasMetadata(specialisedMetadata); }

void markSpecialisedBarriers(Function &lowered) {
  SmallVector<Instruction *> unaligned;
  DenseSet<const BasicBlock *> waiting;
  for (Instruction &instruction : instructions(lowered))
    if (const std::optional<Barrier> barrier = barrierOf(instruction)) {
      waiting.insert(instruction.getParent());
      if (!barrier->count && !barrier->isAligned)
        unaligned.push_back(&instruction);
    }
  if (unaligned.empty())
    return;
  const PostDominatorTree tree(lowered);
  const Sources sources(lowered);
  const bool parts = any_of(lowered, [&](const BasicBlock &block) {
    if (succ_size(&block) < 2)
      return false;
    const unsigned from = sources.of(*block.getTerminator());
    return (from & ~Sources::Block) == Sources::Thread && waysTo(waiting, block, tree) > 1;
  });
  for (Instruction *barrier : unaligned)
    barrier->setMetadata(specialisedMetadata,
                         parts ? MDNode::get(lowered.getContext(), {}) : nullptr);
}

} // namespace kcheck::effects

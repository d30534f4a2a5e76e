#include "replay/gpu/Endings.h"

#include "analyzer/effects/Effects.h"
#include "analyzer/effects/LiveLanes.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;

namespace kcheck::replay::gpu {
namespace {

void endBrokenWarps(Function &kernel, const Survey &meanings) {
  DenseSet<const Instruction *> collectives;
  for (const auto &[instruction, meaning] : meanings)
    if (meaning.togetherThreads != 0)
      collectives.insert(instruction);
  // A thread ends only between blocks.
  SmallVector<Instruction *> firsts;
  for (BasicBlock &block : kernel)
    if (const auto first =
            find_if(block, [&](Instruction &each) { return collectives.contains(&each); });
        first != block.end())
      firsts.push_back(&*first);
  for (Instruction *first : firsts) {
    IRBuilder<> builder(first);
    builder.SetInsertPoint(
        SplitBlockAndInsertIfThen(effects::emitLacksLanes(builder), first, true));
    effects::emitExit(builder);
  }
}

void joinCalls(Function &kernel, Function &recorder) {
  const auto calls =
      map_to_vector(recorder.users(), [](User *user) { return cast<CallInst>(user); });
  IRBuilder<> builder(BasicBlock::Create(kernel.getContext(), "fault", &kernel));
  const auto details = map_to_vector(recorder.args(), [&](const Argument &parameter) -> Value * {
    return builder.CreatePHI(parameter.getType(), calls.size());
  });
  builder.CreateCall(&recorder, details);
  effects::emitExit(builder);
  builder.CreateUnreachable();

  for (CallInst *call : calls) {
    BasicBlock *block = call->getParent();
    block->splitBasicBlock(call);
    block->getTerminator()->setSuccessor(0, builder.GetInsertBlock());
    for (const auto [detail, own] : zip(details, call->args()))
      cast<PHINode>(detail)->addIncoming(own, block);
  }
  removeUnreachableBlocks(kernel);
}

} // namespace

void endAtFirstFault(Function &kernel, Function &recorder, const Survey &meanings) {
  endBrokenWarps(kernel, meanings);
  if (all_of(meanings,
             [](const auto &each) { return each.second.togetherThreads <= launch::warpSize; }))
    joinCalls(kernel, recorder);
}

} // namespace kcheck::replay::gpu

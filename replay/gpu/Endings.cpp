#include "replay/gpu/Endings.h"

#include "analyzer/effects/Effects.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;

namespace kcheck::replay::gpu {

void endAtFirstFault(Function &kernel, Function &recorder) {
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

} // namespace kcheck::replay::gpu

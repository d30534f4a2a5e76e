// Turns `p(x)` into `p == f ? f(x) : p == g ? g(x) : p(x)` for the functions that `p` may be, so
// that those can be inlined. That is the same program whichever are chosen: a target that is missed
// ends at the call that is left, which no proof gets past.

#include "analyzer/frontend/Prepare.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/NoFolder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace kcheck::frontend {
namespace {

using namespace llvm;

constexpr StringLiteral resolvedMetadata = "kcheck.resolved";
constexpr size_t maxTargets = 32, maxFunctionSize = 20'000;

/// Those between which the pointer plainly chooses, or else all whose address is taken.
SmallVector<Function *> targetsOf(CallInst &call) {
  SmallVector<const Value *> sources;
  getUnderlyingObjects(call.getCalledOperand(), sources, nullptr, 0);
  const bool isPlain = all_of(sources, IsaPred<Function, ConstantPointerNull>);
  SmallVector<Function *> targets;
  for (Function &target : *call.getModule())
    if (!target.isDeclaration() && target.getFunctionType() == call.getFunctionType() &&
        target.getType() == call.getCalledOperand()->getType() &&
        target.getCallingConv() == call.getCallingConv() &&
        (isPlain ? is_contained(sources, &target) : target.hasAddressTaken()))
      targets.push_back(&target);
  return targets;
}

void callDirectlyIfItIs(CallInst &call, Function &target) {
  IRBuilder<NoFolder> builder(&call);
  Instruction *direct = nullptr, *other = nullptr;
  SplitBlockAndInsertIfThenElse(builder.CreateICmpEQ(call.getCalledOperand(), &target),
                                call.getIterator(), &direct, &other);
  auto *copy = cast<CallInst>(call.clone());
  copy->setCalledFunction(&target);
  copy->insertBefore(direct->getIterator());
  if (!call.use_empty()) {
    PHINode *result = IRBuilder<>(&call).CreatePHI(call.getType(), 2);
    call.replaceAllUsesWith(result);
    result->addIncoming(copy, direct->getParent());
    result->addIncoming(&call, other->getParent());
  }
  call.moveBefore(other->getIterator());
}

} // namespace

bool resolveIndirectCalls(Function &function) {
  SmallVector<CallInst *> calls;
  for (Instruction &instruction : instructions(function))
    if (auto *call = dyn_cast<CallInst>(&instruction);
        call && call->isIndirectCall() && !call->getMetadata(resolvedMetadata))
      calls.push_back(call);
  size_t size = function.getInstructionCount();
  bool changed = false;
  for (CallInst *call : calls) {
    const SmallVector<Function *> targets = targetsOf(*call);
    for (const Function *target : targets)
      size += target->getInstructionCount();
    if (targets.size() > maxTargets || size > maxFunctionSize)
      continue;
    for (Function *target : targets)
      callDirectlyIfItIs(*call, *target);
    call->setMetadata(resolvedMetadata, MDNode::get(function.getContext(), {}));
    changed |= !targets.empty();
  }
  return changed;
}

} // namespace kcheck::frontend

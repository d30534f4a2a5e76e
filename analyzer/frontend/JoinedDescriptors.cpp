#include "analyzer/frontend/JoinedDescriptors.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>

using namespace llvm;

namespace kcheck::frontend {
namespace {

/// A step that takes one value, and perhaps a constant.
Instruction *asStep(Value *value) {
  auto *step = dyn_cast<Instruction>(value);
  const bool isStep = isa_and_nonnull<ZExtInst, SExtInst, TruncInst>(step) ||
                      (step && step->isBinaryOp() && isa<ConstantInt>(step->getOperand(1)));
  return isStep ? step : nullptr;
}

/// Turns `phi(f(a), f(b))` into `f(phi(a, b))`. Returns what now stands in the phi's place.
Value *moveStepBehind(PHINode &phi) {
  Instruction *first = asStep(phi.getIncomingValue(0));
  if (!first || !all_of(phi.incoming_values(), [&](Value *incoming) {
        const Instruction *step = asStep(incoming);
        return step && step->isSameOperationAs(first) &&
               equal(drop_begin(step->operand_values()), drop_begin(first->operand_values()));
      }))
    return &phi;
  PHINode *operands = PHINode::Create(first->getOperand(0)->getType(), phi.getNumIncomingValues(),
                                      "", phi.getIterator());
  Instruction *joined = first->clone();
  for (const auto [incoming, from] : zip_equal(phi.incoming_values(), phi.blocks())) {
    operands->addIncoming(cast<Instruction>(incoming)->getOperand(0), from);
    joined->andIRFlags(incoming);
  }
  joined->setOperand(0, operands);
  joined->insertBefore(phi.getParent()->getFirstInsertionPt());
  phi.replaceAllUsesWith(joined);
  phi.eraseFromParent();
  return joined;
}

void rebuild(Value *descriptor) {
  constexpr unsigned mostSteps = 16;
  for (unsigned steps = 0; steps < mostSteps; ++steps) {
    if (auto *phi = dyn_cast<PHINode>(descriptor); phi && phi->getNumIncomingValues() != 0)
      descriptor = moveStepBehind(*phi);
    const Instruction *step = asStep(descriptor);
    // What is shifted right is the address.
    if (!step || step->getOpcode() == Instruction::LShr)
      return;
    descriptor = step->getOperand(0);
  }
}

} // namespace

void rebuildJoinedDescriptors(Function &function) {
  for (Instruction &instruction : instructions(function))
    if (auto *call = dyn_cast<CallInst>(&instruction); call && call->isInlineAsm())
      if (cast<InlineAsm>(call->getCalledOperand())->getAsmString().contains("wgmma.mma_async"))
        for (const Use &operand : call->args())
          if (operand->getType()->isIntegerTy(64))
            rebuild(operand);
}

} // namespace kcheck::frontend

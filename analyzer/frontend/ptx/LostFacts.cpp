#include "analyzer/frontend/ptx/LostFacts.h"

#include "analyzer/frontend/LocalUses.h"
#include "analyzer/frontend/Unset.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/NoFolder.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/Regex.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace kcheck::frontend::ptx {
namespace {

void trim(LoadInst &load) {
  auto *vector = dyn_cast<FixedVectorType>(load.getType());
  uint64_t used = 1;
  for (const User *user : load.users()) {
    const auto *lane =
        isa<ExtractElementInst>(user) ? dyn_cast<ConstantInt>(user->getOperand(1)) : nullptr;
    used = lane ? std::max(used, lane->getZExtValue() + 1) : UINT64_MAX;
    if (!lane)
      break;
  }
  if (vector && used < vector->getNumElements())
    load.mutateType(FixedVectorType::get(vector->getElementType(), used));
}

/// Lowering asks that every pointer in the buffer is a literal, but sees none in an integer.
void exposeStrings(CallInst &print) {
  StringRef format;
  auto *buffer = dyn_cast<AllocaInst>(getUnderlyingObject(print.getArgOperand(1)));
  if (!buffer || !getConstantStringInfo(getUnderlyingObject(print.getArgOperand(0)), format) ||
      !Regex("%[-0-9.*+# hlLjzt]*[sn]").match(format))
    return;
  for (Instruction *user : usersThroughPointers(*buffer)) {
    auto *store = dyn_cast<StoreInst>(user);
    Value *value = store ? store->getValueOperand() : nullptr;
    if (!value || !value->getType()->getScalarType()->isIntegerTy(64))
      continue;
    IRBuilder<NoFolder> builder(store);
    auto *vector = dyn_cast<FixedVectorType>(value->getType());
    for (unsigned lane = 0; lane < (vector ? vector->getNumElements() : 1); ++lane) {
      Value *word = vector ? findScalarElement(value, lane) : value, *pointer = nullptr;
      if (!word || !match(word, m_PtrToInt(m_Value(pointer))) ||
          pointer->getType() != builder.getPtrTy())
        pointer = builder.CreateIntToPtr(word ? word : builder.CreateExtractElement(value, lane),
                                         builder.getPtrTy());
      builder.CreateAlignedStore(
          pointer, builder.CreatePtrAdd(store->getPointerOperand(), builder.getInt64(8 * lane)),
          commonAlignment(store->getAlign(), 8 * lane));
    }
    store->eraseFromParent();
  }
}

} // namespace

void allowForLostFacts(Function &function) {
  for (Instruction &instruction : instructions(function)) {
    instruction.setMetadata(unsetMetadata, nullptr);
    if (auto *load = dyn_cast<LoadInst>(&instruction))
      trim(*load);
    else if (auto *call = dyn_cast<CallInst>(&instruction);
             call && call->getCalledOperand()->getName() == "vprintf" && call->arg_size() == 2 &&
             all_of(call->args(), [](const Value *each) { return each->getType()->isPointerTy(); }))
      exposeStrings(*call);
  }
}

} // namespace kcheck::frontend::ptx

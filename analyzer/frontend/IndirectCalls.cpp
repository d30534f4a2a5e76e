// A call through a pointer that is chosen among functions becomes a choice among direct calls.

#include "analyzer/frontend/Prepare.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace kcheck::frontend {
namespace {

using namespace llvm;

/// The choices that lead to a callee, and the functions of the call's type among their ends.
struct Choices {
  explicit Choices(CallInst &call) {
    SmallSetVector<Value *, 8> reached;
    reached.insert(call.getCalledOperand());
    for (size_t i = 0; i < reached.size(); ++i) { // NOLINT(modernize-loop-convert): it grows.
      auto *function = dyn_cast<Function>(reached[i]);
      if (function && function->getFunctionType() == call.getFunctionType())
        functions.push_back(function);
      if (isa<PHINode, SelectInst>(reached[i])) {
        choices.push_back(cast<Instruction>(reached[i]));
        reached.insert_range(choices.back()->operand_values());
      }
    }
  }

  /// Repeats them on numbers: one more than its place for a function, and 0 for any other pointer.
  Value *numberOfCallee() const {
    IntegerType *type = Type::getInt32Ty(functions.front()->getContext());
    DenseMap<const Value *, Value *> numbers;
    for (const auto [place, function] : enumerate(functions))
      numbers[function] = ConstantInt::get(type, place + 1);
    for (Instruction *choice : choices) {
      Instruction *twin = choice->clone();
      twin->mutateType(type);
      twin->insertBefore(choice->getIterator());
      numbers[choice] = twin;
    }
    for (Instruction *choice : choices)
      for (Use &operand : cast<Instruction>(numbers[choice])->operands())
        if (operand->getType()->isPointerTy())
          operand = numbers.lookup_or(operand, ConstantInt::get(type, 0));
    return numbers[choices.front()];
  }

  SmallVector<Instruction *> choices;
  SmallVector<Function *> functions;
};

/// Itself, or through the functions that it calls.
bool callsIndirectly(const Function *function) {
  SmallSetVector<const Function *, 8> reached;
  reached.insert(function);
  for (size_t i = 0; i < reached.size(); ++i) // NOLINT(modernize-loop-convert): it grows.
    for (const Instruction &instruction : instructions(reached[i]))
      if (const auto *call = dyn_cast<CallInst>(&instruction); call && call->isIndirectCall())
        return true;
      else if (call && call->getCalledFunction())
        reached.insert(call->getCalledFunction());
  return false;
}

/// On what is left of a call for the pointers that are no known function.
constexpr StringLiteral restMetadata = "kcheck.other-callees";

void callDirectlyIf(Value *condition, Function &callee, CallInst &call) {
  Instruction *direct = nullptr, *indirect = nullptr;
  SplitBlockAndInsertIfThenElse(condition, call.getIterator(), &direct, &indirect);
  auto *copy = cast<CallInst>(call.clone());
  copy->setCalledOperand(&callee);
  copy->insertBefore(direct->getIterator());
  if (!call.use_empty()) {
    PHINode *result = PHINode::Create(call.getType(), 2, "", call.getIterator());
    call.replaceAllUsesWith(result);
    result->addIncoming(copy, direct->getParent());
    result->addIncoming(&call, indirect->getParent());
  }
  call.moveBefore(indirect->getIterator());
}

} // namespace

bool resolveIndirectCalls(Function &function) {
  SmallVector<CallInst *> calls;
  for (Instruction &instruction : instructions(function))
    if (auto *call = dyn_cast<CallInst>(&instruction);
        call && isa<PHINode, SelectInst>(call->getCalledOperand()) &&
        !call->hasMetadata(restMetadata))
      calls.push_back(call);
  bool changed = false;
  for (CallInst *call : calls) {
    const Choices found(*call);
    // A function that calls itself this way would be unfolded for ever.
    if (found.functions.empty() || any_of(found.functions, callsIndirectly))
      continue;
    Value *number = found.numberOfCallee();
    for (const auto [place, callee] : enumerate(found.functions)) {
      IRBuilder<> builder(call);
      callDirectlyIf(builder.CreateICmpEQ(number, builder.getInt32(place + 1)), *callee, *call);
    }
    call->setMetadata(restMetadata, MDNode::get(function.getContext(), {}));
    changed = true;
  }
  return changed;
}

} // namespace kcheck::frontend

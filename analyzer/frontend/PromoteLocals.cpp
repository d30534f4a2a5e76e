#include "analyzer/frontend/LocalUses.h"
#include "analyzer/frontend/Prepare.h"
#include "analyzer/frontend/Unset.h"

#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

namespace kcheck::frontend {
namespace {

using namespace llvm;

constexpr StringLiteral arbitraryPrefix = "kcheck.arbitrary.";

std::string typeSuffix(Type *type) {
  if (type->isPointerTy())
    return "p" + std::to_string(type->getPointerAddressSpace());
  if (auto *vector = dyn_cast<FixedVectorType>(type))
    return "v" + std::to_string(vector->getNumElements()) + typeSuffix(vector->getElementType());
  if (type->isFloatingPointTy())
    return (type->isBFloatTy() ? "bf" : "f") + std::to_string(type->getScalarSizeInBits());
  std::string text;
  raw_string_ostream(text) << *type;
  return text;
}

/// Whether one store follows the declaration and precedes every load, as in `int i = 0;`.
bool isAlwaysWritten(const LocalUses &uses, const DominatorTree &dominators) {
  const Instruction *first = nullptr;
  for (const LocalUses::Access &access : uses.accesses)
    if (isa<StoreInst>(access.instruction) &&
        (!first || dominators.dominates(access.instruction, first)))
      first = access.instruction;
  return all_of(uses.accesses,
                [&](const LocalUses::Access &access) {
                  return isa<StoreInst>(access.instruction) ||
                         (first && dominators.dominates(first, access.instruction));
                }) &&
         all_of(uses.declarations, [&](const Instruction *declaration) {
           return !first || dominators.dominates(declaration, first);
         });
}

} // namespace

Value *createArbitrary(IRBuilderBase &builder, Type *type) {
  Module &module = *builder.GetInsertBlock()->getModule();
  return builder.CreateCall(
      module.getOrInsertFunction(arbitraryPrefix.str() + typeSuffix(type), type));
}

bool isArbitrary(const Value &value) {
  const auto *call = dyn_cast<CallInst>(&value);
  return call && call->getCalledOperand()->getName().starts_with(arbitraryPrefix);
}

bool promoteLocals(Function &function) {
  struct Variable {
    AllocaInst *local;
    LocalUses uses;
    bool alwaysWritten;
  };
  std::vector<Variable> variables;
  std::optional<DominatorTree> dominators;
  for (Instruction &instruction : function.getEntryBlock()) {
    auto *local = dyn_cast<AllocaInst>(&instruction);
    if (!local || local->getAllocatedType()->isAggregateType() || local->isArrayAllocation())
      continue;
    std::optional<LocalUses> uses = safeUses(*local);
    if (!uses || !uses->pointers.empty() || !uses->transfers.empty() ||
        any_of(uses->accesses, [&](const LocalUses::Access &access) {
          return getLoadStoreType(access.instruction) != local->getAllocatedType();
        }))
      continue;
    if (!dominators)
      dominators.emplace(function);
    const bool alwaysWritten = isAlwaysWritten(*uses, *dominators);
    variables.push_back({local, std::move(*uses), alwaysWritten});
  }
  if (variables.empty())
    return false;

  std::vector<AllocaInst *> locals;
  for (const auto &[local, uses, alwaysWritten] : variables) {
    locals.push_back(local);
    // LLVM would give an uninitialised variable whichever value suits it.
    const auto forget = [local = local](IRBuilder<> &&builder) {
      auto *value = cast<Instruction>(createArbitrary(builder, local->getAllocatedType()));
      LLVMContext &context = value->getContext();
      value->setMetadata(unsetMetadata,
                         MDNode::get(context, MDString::get(context, variableName(*local))));
      builder.CreateStore(value, local);
    };
    if (!alwaysWritten)
      forget(IRBuilder<>(local->getNextNode()));
    for (Instruction *declaration : uses.declarations) {
      if (!alwaysWritten)
        forget(IRBuilder<>(declaration));
      declaration->eraseFromParent();
    }
    for (const LocalUses::Access &access : uses.accesses) {
      access.instruction->dropUnknownNonDebugMetadata();
      if (auto *store = dyn_cast<StoreInst>(access.instruction)) {
        store->setVolatile(false);
        if (IRBuilder<> builder(store); isa<UndefValue>(store->getValueOperand()))
          store->setOperand(0, createArbitrary(builder, local->getAllocatedType()));
      } else {
        cast<LoadInst>(access.instruction)->setVolatile(false);
      }
    }
  }
  PromoteMemToReg(locals, *dominators);
  return true;
}

} // namespace kcheck::frontend

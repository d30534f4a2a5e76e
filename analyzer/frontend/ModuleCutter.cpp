#include "analyzer/frontend/ModuleCutter.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace kcheck::frontend {
namespace {

using namespace llvm;

constexpr StringLiteral annotationsMetadata = "nvvm.annotations";

/// Puts a function or a variable into a module, before another of its kind or else last.
void moveTo(Module &module, GlobalValue &global, GlobalValue *before) {
  global.removeFromParent();
  if (auto *function = dyn_cast<Function>(&global))
    module.getFunctionList().insert(before ? cast<Function>(before)->getIterator() : module.end(),
                                    function);
  else
    module.insertGlobalVariable(before ? cast<GlobalVariable>(before)->getIterator()
                                       : module.global_end(),
                                cast<GlobalVariable>(&global));
}

GlobalValue *successorOf(GlobalValue &global) {
  if (auto *function = dyn_cast<Function>(&global))
    return function->getParent()->getFunctionList().getNextNode(*function);
  const auto next = std::next(cast<GlobalVariable>(global).getIterator());
  return next == global.getParent()->global_end() ? nullptr : &*next;
}

} // namespace

SmallPtrSet<const Value *, 32> reachableFrom(const Function &kernel) {
  SmallPtrSet<const Value *, 32> reached{&kernel};
  SmallVector<const User *> pending{&kernel};
  const auto visit = [&](const User &user) {
    for (const Value *operand : user.operands())
      if (isa_and_nonnull<Constant>(operand) && !isa<ConstantData>(operand) &&
          reached.insert(operand).second)
        pending.push_back(cast<User>(operand));
  };
  while (!pending.empty()) {
    const User *user = pending.pop_back_val();
    visit(*user);
    if (const auto *function = dyn_cast<Function>(user))
      for (const Instruction &instruction : instructions(function))
        visit(instruction);
  }
  return reached;
}

ModuleCutter::ModuleCutter(Module &module) : module(module) {
  for (const auto [position, global] : enumerate(module.global_values()))
    positions[&global] = {position, &global};
  if (const NamedMDNode *list = module.getNamedMetadata(annotationsMetadata))
    for (const MDNode *entry : list->operands())
      if (entry->getNumOperands() != 0)
        annotations[mdconst::dyn_extract_or_null<GlobalValue>(entry->getOperand(0))].push_back(
            const_cast<MDNode *>(entry));
  for (DICompileUnit *unit : module.debug_compile_units()) {
    unit->replaceGlobalVariables(nullptr);
    unit->replaceRetainedTypes(nullptr);
    unit->replaceEnumTypes(nullptr);
    unit->replaceImportedEntities(nullptr);
  }
}

std::unique_ptr<Module> ModuleCutter::copyFor(const Function &kernel) {
  const auto reached = reachableFrom(kernel);
  SmallVector<std::pair<unsigned, GlobalValue *>> needed;
  for (const Value *value : reached)
    if (isa<GlobalValue>(value))
      needed.push_back(positions.at(value));
  sort(needed);
  ValueToValueMapTy copies;
  if (!all_of(make_second_range(needed), IsaPred<Function, GlobalVariable>))
    return CloneModule(module, copies,
                       [&](const GlobalValue *global) { return reached.contains(global); });

  // LLVM clones only whole modules, so those globals are lent to one that has nothing else.
  Module part(module.getModuleIdentifier(), module.getContext());
  part.setSourceFileName(module.getSourceFileName());
  part.setDataLayout(module.getDataLayout());
  part.setTargetTriple(module.getTargetTriple());
  part.setModuleInlineAsm(module.getModuleInlineAsm());
  for (NamedMDNode &list : module.named_metadata()) {
    NamedMDNode &own = *part.getOrInsertNamedMetadata(list.getName());
    if (list.getName() != annotationsMetadata)
      for (MDNode *entry : list.operands())
        own.addOperand(entry);
    else
      for (const GlobalValue *global : make_second_range(needed))
        for (MDNode *entry : annotations.lookup(global))
          own.addOperand(entry);
  }
  SmallVector<std::pair<GlobalValue *, GlobalValue *>> lent;
  for (GlobalValue *global : make_second_range(needed)) {
    lent.emplace_back(global, successorOf(*global));
    moveTo(part, *global, nullptr);
  }
  std::unique_ptr<Module> copy = CloneModule(part, copies);
  for (const auto &[global, successor] : reverse(lent))
    moveTo(module, *global, successor);
  return copy;
}

} // namespace kcheck::frontend

#include "analyzer/frontend/OutermostLocals.h"
#include "analyzer/frontend/Prepare.h"

#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

namespace kcheck::frontend {
namespace {

using namespace llvm;

/// Names each variable, and marks where it is declared: from there on it is uninitialised again,
/// whatever an earlier round of a loop left in it.
void declareVariables(Function &function) {
  SmallVector<std::pair<Instruction *, AllocaInst *>> declarations;
  for (Instruction &instruction : instructions(function)) {
    for (const DbgVariableRecord &record : filterDbgVars(instruction.getDbgRecordRange())) {
      auto *local = dyn_cast_or_null<AllocaInst>(record.getVariableLocationOp(0));
      if (!local || local->hasName())
        continue;
      local->setName(record.getVariable()->getName() + Twine(nameEnd));
      if (record.getVariable()->isParameter())
        continue;
      declarations.emplace_back(&instruction, local);
      if (function.getCallingConv() == CallingConv::PTX_Kernel &&
          record.getVariable()->getScope() == function.getSubprogram())
        local->setMetadata(outermostMetadata, MDNode::get(function.getContext(), {}));
    }
    instruction.dropDbgRecords();
  }
  for (const auto &[place, local] : declarations)
    IRBuilder<>(place).CreateLifetimeStart(local);
}

/// Clang puts a bare trap where a function that must return a value runs off its end.
void explainMissingReturn(Function &function) {
  for (BasicBlock &block : function) {
    auto *trap = dyn_cast_or_null<IntrinsicInst>(block.getTerminator()->getPrevNode());
    if (function.getReturnType()->isVoidTy() || !isa<UnreachableInst>(block.getTerminator()) ||
        !trap || trap->getIntrinsicID() != Intrinsic::trap || !trap->getDebugLoc())
      continue;
    IRBuilder<> builder(trap);
    Type *pointer = builder.getPtrTy();
    const FunctionCallee fail = function.getParent()->getOrInsertFunction(
        "__assertfail", builder.getVoidTy(), pointer, pointer, builder.getInt32Ty(), pointer,
        builder.getInt64Ty());
    Value *text = builder.CreateGlobalString("the function returns a value before it ends");
    builder.CreateCall(fail, {text, text, builder.getInt32(trap->getDebugLoc().getLine()), text,
                              builder.getInt64(1)});
    trap->eraseFromParent();
  }
}

/// The prelude's `atomicAdd_block` and its kin.
void scopeAtomics(Function &function, StringRef scope) {
  for (Instruction &instruction : instructions(function))
    if (instruction.isAtomic())
      setAtomicSyncScopeID(&instruction, function.getContext().getOrInsertSyncScopeID(scope));
  function.setSection("");
}

/// `const volatile` is how people mark what only the host may change.
bool isConstAndNotVolatile(const DIType *type) {
  bool isConst = false;
  while (type && type->getTag() != dwarf::DW_TAG_volatile_type) {
    isConst |= type->getTag() == dwarf::DW_TAG_const_type;
    if (type->getTag() == dwarf::DW_TAG_array_type)
      type = cast<DICompositeType>(type)->getBaseType();
    else if (type->getTag() == dwarf::DW_TAG_typedef || type->getTag() == dwarf::DW_TAG_const_type)
      type = cast<DIDerivedType>(type)->getBaseType();
    else
      return isConst;
  }
  return false;
}

/// Clang lets the host initialise every device variable, but nobody may write to a const one.
void trustConstants(Module &module) {
  for (GlobalVariable &global : module.globals()) {
    SmallVector<DIGlobalVariableExpression *, 1> descriptions;
    global.getDebugInfo(descriptions);
    if (global.isConstant() && !descriptions.empty() &&
        isConstAndNotVolatile(descriptions.front()->getVariable()->getType()))
      global.setExternallyInitialized(false);
  }
}

} // namespace

void adoptCompiledModule(Module &module, const std::vector<std::string> &systemFolders) {
  module.getOrInsertNamedMetadata(compiledMetadata);
  trustConstants(module);
  for (Function &function : module) {
    if (StringRef section = function.getSection(); section.consume_front("kcheck."))
      scopeAtomics(function, section);
    const DISubprogram *scope = function.getSubprogram();
    if (function.isDeclaration() || !scope)
      continue;
    declareVariables(function);
    explainMissingReturn(function);
    const StringRef file = scope->getFilename();
    if (function.getCallingConv() != CallingConv::PTX_Kernel &&
        any_of(systemFolders, [&](StringRef folder) {
          return file.starts_with(folder) && file.substr(folder.size()).starts_with("/");
        }))
      stripDebugInfo(function);
  }
}

} // namespace kcheck::frontend

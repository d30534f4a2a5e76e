#include "driver/run/ModuleTies.h"

#include "analyzer/effects/Space.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>

using namespace llvm;

namespace kcheck::run {
namespace {

SmallVector<const Value *> objectsOf(const Value *pointer) {
  SmallVector<const Value *> objects;
  getUnderlyingObjects(pointer, objects, nullptr, 0);
  return objects;
}

bool callsThroughData(const Instruction &instruction) {
  const auto *call = dyn_cast<CallInst>(&instruction);
  return call && call->isIndirectCall() &&
         !all_of(objectsOf(call->getCalledOperand()), IsaPred<Function, ConstantPointerNull>);
}

bool endsWithLaunch(const Value *object) {
  return isa<AllocaInst>(object) || effects::spaceOf(object->getType()) == effects::Shared;
}

/// A copy of a literal or of a table of numbers serves as well as the original.
bool hasIdentity(const GlobalValue &global) {
  const auto *variable = dyn_cast<GlobalVariable>(&global);
  return !endsWithLaunch(&global) &&
         !(variable && frontend::isTrueConstant(*variable) && variable->hasInitializer() &&
           !variable->getInitializer()->needsRelocation());
}

bool outlivesLaunch(const GlobalValue &global) {
  SetVector<const Value *> carriers;
  carriers.insert(&global);
  for (size_t i = 0; i < carriers.size(); ++i) // NOLINT(modernize-loop-convert): it grows.
    for (const User *user : carriers[i]->users()) {
      const auto *store = dyn_cast<StoreInst>(user);
      if (store && store->getValueOperand() == carriers[i] &&
          !all_of(objectsOf(store->getPointerOperand()), endsWithLaunch))
        return true;
      if (isa<GetElementPtrInst, CastInst, PHINode, SelectInst, InsertElementInst, InsertValueInst,
              AddOperator, ConstantExpr>(user))
        carriers.insert(user);
    }
  return false;
}

} // namespace

std::string tieToModule(const frontend::Kernel &kernel) {
  for (const Function &function : *kernel.module)
    if (any_of(instructions(function), callsThroughData))
      return "it calls through a pointer, which may lead into the program's own code";
  for (const GlobalValue &global : kernel.module->global_values())
    if (hasIdentity(global) && outlivesLaunch(global))
      return "it stores the address of '" + demangle(global.getName()) +
             "', of which guarded code has only a copy";
  return "";
}

} // namespace kcheck::run

#include "analyzer/frontend/Prepare.h"

#include "analyzer/frontend/Bools.h"
#include "analyzer/frontend/Contracts.h"
#include "analyzer/frontend/DispatchLoops.h"
#include "analyzer/frontend/ElementReferences.h"
#include "analyzer/frontend/ModuleCutter.h"
#include "analyzer/frontend/Promises.h"
#include "analyzer/frontend/StructParameters.h"
#include "analyzer/frontend/ptx/ReadPtx.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/NoFolder.h>

namespace kcheck::frontend {
namespace {

using namespace llvm;

void removeUnused(Module &module, const Function &kernel) {
  const auto reached = reachableFrom(kernel);
  SmallVector<GlobalValue *> unused;
  for (GlobalValue &global : module.global_values())
    if (!reached.contains(&global))
      unused.push_back(&global);
  for (GlobalValue *global : unused) {
    if (auto *function = dyn_cast<Function>(global))
      function->dropAllReferences();
    else
      global->dropAllReferences();
  }
  for (GlobalValue *global : unused) {
    global->removeDeadConstantUsers();
    global->eraseFromParent();
  }
}

/// Where code must go that computes an operand.
Instruction *placeFor(const Use &operand) {
  if (auto *phi = dyn_cast<PHINode>(operand.getUser()))
    return phi->getIncomingBlock(operand)->getTerminator();
  return cast<Instruction>(operand.getUser());
}

bool holdsExpression(const Value *value) {
  return isa<ConstantExpr>(value) ||
         (isa<ConstantAggregate>(value) && any_of(cast<User>(value)->operands(), holdsExpression));
}

/// Makes instructions of constant expressions, and of the scalars that LLVM may pick at will.
Value *spelledOut(Value *value, Instruction *place) {
  Type *type = value->getType();
  if (isa<UndefValue>(value) && (type->isIntOrPtrTy() || type->isFloatingPointTy())) {
    IRBuilder<> builder(place);
    return createArbitrary(builder, type);
  }
  if (!holdsExpression(value))
    return value;
  IRBuilder<NoFolder> builder(place);
  if (auto *expression = dyn_cast<ConstantExpr>(value)) {
    Instruction *instruction = builder.Insert(expression->getAsInstruction());
    for (Use &operand : instruction->operands())
      operand = spelledOut(operand, instruction);
    return instruction;
  }
  Value *whole = Constant::getNullValue(type);
  for (const Use &member : cast<User>(value)->operands()) {
    Value *part = spelledOut(member, place);
    whole = type->isVectorTy() ? builder.CreateInsertElement(whole, part, member.getOperandNo())
                               : builder.CreateInsertValue(whole, part, member.getOperandNo());
  }
  return whole;
}

void spellOutOperands(Function &function) {
  for (Instruction &instruction : instructions(function)) {
    if (instruction.isLifetimeStartOrEnd())
      continue;
    for (Use &operand : instruction.operands()) {
      if (!isa<UndefValue, ConstantExpr, ConstantAggregate>(operand))
        continue;
      Value *value = spelledOut(operand, placeFor(operand));
      if (auto *phi = dyn_cast<PHINode>(&instruction))
        phi->setIncomingValueForBlock(phi->getIncomingBlock(operand), value);
      else
        operand = value;
    }
  }
}

bool holdsAddress(const Value *value) {
  return isa<GlobalValue>(value) || (isa<ConstantExpr, ConstantAggregate>(value) &&
                                     any_of(cast<User>(value)->operands(), holdsAddress));
}

/// Clang fills a local array of variables' addresses from a constant. As a store, it shows where
/// those addresses go.
void storeAddressTables(Function &function) {
  for (Instruction &instruction : make_early_inc_range(instructions(function))) {
    auto *copy = dyn_cast<MemCpyInst>(&instruction);
    auto *table =
        copy ? dyn_cast<GlobalVariable>(copy->getRawSource()->stripPointerCasts()) : nullptr;
    if (!table || !table->hasPrivateLinkage() || !isTrueConstant(*table) ||
        !holdsAddress(table->getInitializer()) ||
        copy->getLengthInBytes() !=
            function.getDataLayout().getTypeStoreSize(table->getValueType()).getFixedValue())
      continue;
    IRBuilder<>(copy).CreateAlignedStore(table->getInitializer(), copy->getRawDest(),
                                         copy->getDestAlign().valueOrOne());
    copy->eraseFromParent();
  }
}

/// The prelude declares threadIdx and its kin as variables, which is cheap to parse and lets code
/// copy them or take their address. Each becomes a local that holds the registers.
void readBuiltinVariables(Function &function) {
  constexpr std::pair<StringLiteral, StringLiteral> variables[] = {
      {"gridDim", "nctaid"}, {"blockDim", "ntid"}, {"blockIdx", "ctaid"}, {"threadIdx", "tid"}};
  Module &module = *function.getParent();
  for (const auto &[name, registerName] : variables) {
    GlobalVariable *global = module.getGlobalVariable(name);
    if (!global || !global->isDeclaration())
      continue;
    AllocaInst *local = nullptr;
    for (User *user : make_early_inc_range(global->users())) {
      auto *cast = dyn_cast<AddrSpaceCastInst>(user);
      if (!cast || cast->getFunction() != &function)
        continue;
      if (!local) {
        IRBuilder<> builder(&function.front().front());
        Type *word = builder.getInt32Ty();
        local = builder.CreateAlloca(ArrayType::get(word, 3));
        for (const auto [index, axis] : enumerate(StringRef("xyz"))) {
          const std::string intrinsic =
              "llvm.nvvm.read.ptx.sreg." + registerName.str() + "." + axis;
          builder.CreateStore(builder.CreateCall(module.getOrInsertFunction(intrinsic, word)),
                              builder.CreateConstGEP1_32(word, local, index));
        }
      }
      cast->replaceAllUsesWith(local);
      cast->eraseFromParent();
    }
  }
}

void prepareBody(Function &function, const Unit &unit) {
  // The target of a call through a pointer may make such calls again, without end.
  unsigned indirectionsLeft = 3;
  // A pointer that leaves memory may show a call's target, or another variable's only uses.
  for (bool changed = true, first = true; changed; first = false) {
    changed = inlineCalls(function);
    if (changed || first) {
      storeAddressTables(function);
      spellOutOperands(function);
      if (unit.fromSource)
        readBuiltinVariables(function);
      if (unit.fromSource && unit.isOptimised)
        alignLikeRegisters(function);
    }
    changed |= splitLocals(function);
    changed |= promoteLocals(function);
    changed |= foldDefinedOperations(function);
    changed = changed || (unit.fromSource && boundReferences(function));
    // Each of these grows the code, so it waits until nothing cheaper helps.
    changed = changed || resolveLocalChoices(function) || unrollIndexLoops(function) ||
              shadowIndexLocals(function);
    if (!changed && indirectionsLeft > 0 && resolveIndirectCalls(function)) {
      changed = true;
      --indirectionsLeft;
    }
  }
  spellOutOperands(function);
  for (Instruction &instruction : make_early_inc_range(instructions(function)))
    if (instruction.isLifetimeStartOrEnd())
      instruction.eraseFromParent();
}

} // namespace

Kernel prepare(Unit &unit, const KernelEntry &entry) {
  Kernel kernel{.context = unit.context,
                .name = entry.name,
                .signature = entry.signature,
                .fromSource = unit.fromSource};
  kernel.signature.variables = unit.variables;
  const Function &original = *unit.module->getFunction(entry.symbol);
  readLaunchBounds(original, kernel.signature);
  if (!unit.surroundings)
    unit.surroundings = std::make_shared<Surroundings>(surroundingsIn(unit));
  if (unit.kernels.size() != 1 && !unit.cutter)
    unit.cutter = std::make_shared<ModuleCutter>(*unit.module);
  kernel.module = unit.cutter ? unit.cutter->copyFor(original) : std::move(unit.module);
  Function &function = *kernel.module->getFunction(entry.symbol);
  kernel.function = &function;
  removeUnused(*kernel.module, function);

  if (unit.fromSource)
    markContracts(*kernel.module);
  else
    spellOutPromises(*kernel.module);
  copyStructParameters(function, kernel.signature, /*readsOnlyLeaves=*/ptx::isFromPtx(kernel));
  prepareBody(function, unit);
  if (unit.fromSource)
    readBoolsAsBytes(kernel);
  else
    unrollDispatchLoop(function);
  removeUnused(*kernel.module, function);
  // What is left is recursive, or called through a pointer.
  for (Function &other : *kernel.module)
    if (&other != &function && !other.isDeclaration())
      prepareBody(other, unit);
  removeUnused(*kernel.module, function);
  kernel.footprint = placeVariables(kernel, *unit.surroundings);
  return kernel;
}

} // namespace kcheck::frontend

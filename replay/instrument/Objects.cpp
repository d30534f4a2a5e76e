#include "replay/instrument/Objects.h"

#include "analyzer/effects/Effects.h"
#include "analyzer/frontend/Kernel.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace kcheck::instrument {
namespace {

bool canHoldAddress(const Type *type) {
  return type->isAggregateType() || type->isPtrOrPtrVectorTy() ||
         (type->isIntOrIntVectorTy() && type->getScalarSizeInBits() >= 32);
}

bool holdsPointer(const Type *type) {
  return type->isPointerTy() || any_of(type->subtypes(), holdsPointer);
}

/// `address & 15` is a remainder, where `address & ~15` is still an address.
bool keepsLowBitsOnly(const Value *mask) {
  const auto *constant = dyn_cast<ConstantInt>(mask);
  return constant && constant->getValue().ult(4096);
}

} // namespace

Derivation derivationOf(const Instruction &instruction) {
  if (!canHoldAddress(instruction.getType()))
    return Derivation::None;
  switch (instruction.getOpcode()) {
  case Instruction::GetElementPtr:
  case Instruction::AddrSpaceCast:
  case Instruction::PtrToInt:
  case Instruction::PtrToAddr:
  case Instruction::IntToPtr:
  case Instruction::Trunc:
  case Instruction::ZExt:
  case Instruction::SExt:
  case Instruction::Freeze: return Derivation::First;
  case Instruction::And:
    return any_of(instruction.operand_values(), keepsLowBitsOnly) ? Derivation::None
                                                                  : Derivation::Either;
  case Instruction::Add:
  case Instruction::Or:
  case Instruction::Xor: return Derivation::Either;
  case Instruction::Sub: return Derivation::Difference;
  default: break;
  }
  const auto *call = dyn_cast<CallBase>(&instruction);
  return call && call->getIntrinsicID() == Intrinsic::ptrmask ? Derivation::First
                                                              : Derivation::None;
}

bool isShared(const Value &variable) {
  return effects::spaceOf(variable.getType()) == effects::Shared;
}

std::optional<uint64_t> sizeOf(const Value &variable, const DataLayout &layout) {
  if (const auto *local = dyn_cast<AllocaInst>(&variable)) {
    const std::optional<TypeSize> size = local->getAllocationSize(layout);
    return size ? std::optional(size->getFixedValue()) : std::nullopt;
  }
  const auto &global = cast<GlobalVariable>(variable);
  Type *type = global.getValueType();
  if (isDynamicShared(global) || !type->isSized() || (global.isDeclaration() && type->isEmptyTy()))
    return std::nullopt;
  return layout.getTypeAllocSize(type);
}

Objects::Objects(Function &function, const launch::Signature &signature, bool hasTables)
    : parameterCount(signature.parameters.size()) {
  const auto addParameter = [&](const Value &value) {
    if (const std::optional<unsigned> index = frontend::parameterOf(signature, value)) {
      const bool isPointer = signature.parameters[*index].kind == launch::Parameter::Kind::Pointer;
      roots[&value] = isPointer ? firstArgument + *index : noObject;
    }
  };
  for (const Argument &argument : function.args())
    addParameter(argument);
  for (GlobalVariable &global : function.getParent()->globals())
    addVariable(global);
  for (Instruction &instruction : instructions(function)) {
    if (isa<AllocaInst>(instruction))
      addVariable(instruction);
    else if (isa<LoadInst>(instruction))
      addParameter(instruction);
    else if (isa<IntToPtrInst>(instruction) && !isShared(instruction))
      integersMayBeAddresses = hasTables;
  }

  const ReversePostOrderTraversal<Function *> order(&function);
  for (bool changed = true; changed;) {
    changed = false;
    for (const BasicBlock *block : order) {
      for (const Instruction &instruction : *block) {
        if (const auto *store = dyn_cast<StoreInst>(&instruction);
            store && !addressIsStored && originOf(*store->getValueOperand()) != noObject)
          addressIsStored = changed = true;
        if (!canHoldAddress(instruction.getType()) || roots.contains(&instruction))
          continue;
        const unsigned origin = derive(instruction);
        const auto [entry, isNew] = derived.try_emplace(&instruction, origin);
        if (!isNew && entry->second != origin && entry->second != someObject) {
          entry->second = someObject;
          changed = true;
        }
        changed |= isNew;
      }
    }
  }
}

void Objects::addVariable(Value &variable) {
  const unsigned object = firstVariable() + variableList.size();
  roots[&variable] = object;
  variableList.push_back(&variable);
  if (dynamicShared == noObject && isDynamicShared(variable))
    dynamicShared = object;
}

unsigned Objects::originOf(const Value &value) const {
  if (isa<ConstantPointerNull>(value))
    return nullObject;
  if (const auto root = roots.find(&value); root != roots.end())
    return root->second;
  if (isa<Constant>(value) && !value.getType()->isPointerTy() && holdsPointer(value.getType()))
    return someObject;
  return derived.lookup(&value);
}

unsigned Objects::storageClass(unsigned object) const {
  if (object == someObject || object < firstArgument)
    return object;
  if (object < firstVariable())
    return firstArgument;
  return isDynamicShared(*variableList[object - firstVariable()]) ? dynamicShared : object;
}

unsigned Objects::derive(const Instruction &instruction) const {
  const auto operand = [&](unsigned index) { return originOf(*instruction.getOperand(index)); };
  switch (derivationOf(instruction)) {
  case Derivation::First: return operand(0);
  case Derivation::Either:
    return operand(0) == noObject ? operand(1) : operand(1) == noObject ? operand(0) : someObject;
  case Derivation::Difference: return operand(1) == noObject ? operand(0) : someObject;
  case Derivation::None: break;
  }

  if (isa<PHINode, SelectInst>(instruction)) {
    std::optional<unsigned> common;
    for (const Value *input :
         drop_begin(instruction.operand_values(), isa<SelectInst>(instruction) ? 1 : 0)) {
      const bool isPending =
          isa<Instruction>(input) && !derived.contains(input) && !roots.contains(input);
      if (!isPending && !isa<UndefValue>(input))
        common = !common || *common == originOf(*input) ? originOf(*input) : someObject;
    }
    return common.value_or(noObject);
  }
  if (isa<LoadInst, AtomicRMWInst, AtomicCmpXchgInst>(instruction))
    return addressIsStored || holdsPointer(instruction.getType()) ||
                   (integersMayBeAddresses && instruction.getType()->isIntOrIntVectorTy(64))
               ? someObject
               : noObject;

  const auto *call = dyn_cast<CallBase>(&instruction);
  const bool movesLanes = isa<ExtractElementInst, InsertElementInst, ShuffleVectorInst,
                              ExtractValueInst, InsertValueInst, BitCastInst>(instruction) ||
                          (call && effects::classify(*call) == effects::CallKind::Shuffle);
  const auto hasOrigin = [&](const Value *input) { return originOf(*input) != noObject; };
  return movesLanes && any_of(instruction.operand_values(), hasOrigin) ? someObject : noObject;
}

} // namespace kcheck::instrument

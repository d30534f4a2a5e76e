#include "analyzer/effects/Rules.h"

#include "analyzer/effects/Effects.h"
#include "analyzer/effects/Markers.h"
#include "analyzer/frontend/GridConstants.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/GlobalVariable.h>
#include <llvm/IR/Operator.h>

using namespace llvm;

namespace kcheck::effects {
namespace {

Spaces windowOf(Space space) {
  switch (space) {
  case Generic: return Spaces::all();
  case Shared:
  case SharedCluster: return {Shared};
  case ConstantBank:
  case Local: return {space};
  case Global: break;
  }
  return {Global};
}

/// A marker's call, if the operand is a constant.
const CallInst *markerWithConstant(const Instruction &instruction, StringRef name,
                                   unsigned operand) {
  const auto *call = dyn_cast<CallInst>(&instruction);
  return call && call->getCalledOperand()->getName().starts_with(name) &&
                 operand < call->arg_size() && isa<ConstantInt>(call->getArgOperand(operand))
             ? call
             : nullptr;
}

uint64_t constantAt(const CallInst &call, unsigned operand) {
  return cast<ConstantInt>(call.getArgOperand(operand))->getLimitedValue();
}

/// The spaces that a pointer, and those that it is converted from, can point into.
Spaces windowOf(const Value *pointer) {
  Spaces spaces = Spaces::all();
  for (; isa<GEPOperator, AddrSpaceCastOperator>(pointer);
       pointer = cast<User>(pointer)->getOperand(0))
    if (isa<AddrSpaceCastOperator>(pointer))
      spaces = spaces & windowOf(spaceOf(pointer->getType()));
  // An object lies where it lies, whichever space IR declares it in.
  return isa<Argument, GlobalVariable>(pointer) ? spaces
                                                : spaces & windowOf(spaceOf(pointer->getType()));
}

/// An integer may be what `__cvta_generic_to_global` made of the address.
bool mayBeGeneric(const Value *pointer) {
  const Value *base = getUnderlyingObject(pointer);
  return !isa<IntToPtrInst>(base) || spaceOf(base->getType()) == Generic;
}

Spaces spacesOf(const Instruction &instruction, const Access &access) {
  Spaces spaces = windowOf(access.pointer);
  if (access.kind == AccessKind::Atomic)
    spaces = spaces & Spaces{Global, Shared};
  if (const MDNode *node = instruction.getMetadata(marker::spacesMetadata);
      node && node->getNumOperands() == 1)
    if (const auto *bits = mdconst::dyn_extract_or_null<ConstantInt>(node->getOperand(0)))
      spaces = spaces & Spaces::fromBits(bits->getLimitedValue());
  return spaces;
}

} // namespace

Residence residenceOf(const Value *variable) {
  if (!variable)
    return {};
  if (const auto *local = dyn_cast<AllocaInst>(variable))
    return frontend::isGridConstant(*local) ? Residence{ConstantBank, true} : Residence{Local};
  const Space space = spaceOf(variable->getType());
  return {space == Shared || space == ConstantBank || space == Local ? space : Global,
          space == ConstantBank || cast<GlobalVariable>(variable)->isConstant()};
}

bool reaches(Space space, Residence residence) { return windowOf(space).contains(residence.space); }

Permission AccessRule::permission(Residence residence) const {
  if (needsWritable && residence.isReadOnly)
    return Permission::ReadOnly;
  const bool passesAsGlobal =
      residence.space == ConstantBank && isGeneric && spaces.contains(Global);
  return spaces.contains(residence.space) || passesAsGlobal ? Permission::Allowed
                                                            : Permission::WrongSpace;
}

AccessRule ruleOf(const Instruction &instruction, unsigned access) {
  const Access touch = accessesOf(instruction)[access];
  return {spacesOf(instruction, touch), mayBeGeneric(touch.pointer),
          touch.kind != AccessKind::Read && !frontend::fillsGridConstant(instruction)};
}

std::optional<Requirement> requirementOf(const Instruction &instruction) {
  const CallInst *call = markerWithConstant(instruction, marker::requirement, 1);
  const MDNode *node = call ? call->getMetadata(marker::needMetadata) : nullptr;
  const auto *need = node && node->getNumOperands() == 1
                         ? dyn_cast_or_null<MDString>(node->getOperand(0))
                         : nullptr;
  if (!need || !call->getArgOperand(0)->getType()->isIntegerTy(1))
    return std::nullopt;
  const auto kind = static_cast<FaultKind>(constantAt(*call, 1));
  if (!is_contained({FaultKind::InvalidOperand, FaultKind::Misaligned, FaultKind::BrokenPromise,
                     FaultKind::Subscript},
                    kind))
    return std::nullopt;
  return Requirement{call->getArgOperand(0),
                     call->arg_size() > 2 ? call->getArgOperand(2) : nullptr, kind,
                     need->getString()};
}

std::optional<Convergence> convergenceOf(const Instruction &instruction) {
  const CallInst *call = markerWithConstant(instruction, marker::convergence, 0);
  if (!call)
    return std::nullopt;
  return Convergence{constantAt(*call, 0) != 0 ? warpgroupSize : launch::warpSize,
                     SmallVector<Value *, 2>(drop_begin(call->args()))};
}

} // namespace kcheck::effects

#include "replay/gpu/Handover.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;
using namespace kcheck::instrument;

namespace kcheck::replay::gpu {
namespace {

bool touchesShared(const Instruction &instruction, const Survey &meanings,
                   effects::AccessKind kind) {
  const auto known = meanings.find(&instruction);
  return known != meanings.end() && any_of(known->second.touches, [&](const Meaning::Touch &touch) {
           return touch.kind == kind && isShared(*getUnderlyingObject(touch.pointer, 0));
         });
}

/// Returns false if the value may hold a pointer of unknown origin.
bool addOrigins(const Value &value, const Objects &objects, std::vector<unsigned> &origins) {
  if (isa<InsertElementInst>(value))
    return all_of(cast<User>(value).operand_values(),
                  [&](const Value *part) { return addOrigins(*part, objects, origins); });
  const unsigned origin = objects.originOf(value);
  if (origin >= firstArgument && origin < objects.firstVariable() && !is_contained(origins, origin))
    origins.push_back(origin);
  const Type *scalar = value.getType()->getScalarType();
  return origin != someObject || (!scalar->isIntegerTy(64) && !scalar->isPointerTy());
}

} // namespace

std::vector<unsigned> objectsHandedOver(const Function &function, const Survey &meanings,
                                        const Objects &objects) {
  std::vector<unsigned> origins;
  for (const Instruction &instruction : instructions(function)) {
    if (isa<MemIntrinsic>(instruction) ||
        !touchesShared(instruction, meanings, effects::AccessKind::Write))
      continue;
    for (const Value *operand : instruction.operand_values())
      if (!(operand->getType()->isPointerTy() && isShared(*operand)) &&
          !addOrigins(*operand, objects, origins))
        return {};
  }
  return origins;
}

bool wasHandedOver(const Value &pointer, const Survey &meanings) {
  const Value *source = &pointer;
  while (isa<GetElementPtrInst, CastInst, ExtractElementInst, ExtractValueInst>(source))
    source = cast<User>(source)->getOperand(0);
  const auto *read = dyn_cast<Instruction>(source);
  return read && touchesShared(*read, meanings, effects::AccessKind::Read);
}

} // namespace kcheck::replay::gpu

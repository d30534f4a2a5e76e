#include "analyzer/effects/Members.h"

#include "analyzer/effects/Effects.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/DataLayout.h>
#include <llvm/IR/GlobalVariable.h>
#include <llvm/IR/Instructions.h>

using namespace llvm;

namespace kcheck::effects {
namespace {

constexpr unsigned smallBits = 24;

/// Follows an address from its variable, up to the first index that is not a constant.
class Walk {
public:
  /// Returns whether all indices were constants.
  bool take(const GetElementPtrInst &step) {
    const DataLayout &layout = step.getDataLayout();
    Type *outer = nullptr;
    for (Value *index : step.indices()) {
      Type *type =
          outer ? GetElementPtrInst::getTypeAtIndex(outer, index) : step.getSourceElementType();
      const auto *number = dyn_cast<ConstantInt>(index);
      if (!number || !number->getValue().isSignedIntN(smallBits) ||
          (outer && outer->isVectorTy()) || !isUIntN(smallBits, layout.getTypeAllocSize(type)))
        return false;
      const auto size = static_cast<int64_t>(layout.getTypeAllocSize(type));
      if (auto *record = dyn_cast_or_null<StructType>(outer)) {
        offset += static_cast<int64_t>(
            layout.getStructLayout(record)->getElementOffset(number->getZExtValue()));
        // An array of one element may stand for all that follows it.
        array.reset();
        if (type->isArrayTy() && type->getArrayNumElements() > 1)
          array.emplace(offset, offset + size);
      } else {
        offset += number->getSExtValue() * size;
      }
      outer = type;
    }
    return true;
  }

  int64_t offset = 0;
  /// The bytes of the member that was chosen last, if that is an array.
  std::optional<std::pair<int64_t, int64_t>> array;
};

} // namespace

Member memberOf(const Access &access) {
  SmallVector<const GetElementPtrInst *> steps;
  const Value *variable = access.pointer;
  for (; isa<GetElementPtrInst, AddrSpaceCastInst>(variable);
       variable = cast<Instruction>(variable)->getOperand(0))
    if (const auto *step = dyn_cast<GetElementPtrInst>(variable))
      steps.push_back(step);
  const auto *bytes = dyn_cast<ConstantInt>(access.bytes);
  if (!bytes || !bytes->getValue().isIntN(smallBits) || !isa<GlobalVariable>(variable) ||
      none_of(steps, [](const auto *step) { return step->getSourceElementType()->isStructTy(); }))
    return {};
  Walk walk;
  if (all_of(reverse(steps), [&](const auto *step) { return walk.take(*step); }))
    return {variable, walk.offset, walk.offset + bytes->getSExtValue()};
  return walk.array ? Member{variable, walk.array->first, walk.array->second} : Member{};
}

} // namespace kcheck::effects

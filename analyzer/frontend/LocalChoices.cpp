// A function such as std::min returns one of two references, which keeps both in memory. A load
// through such a choice becomes a choice between loads.

#include "analyzer/frontend/LocalUses.h"
#include "analyzer/frontend/Prepare.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

namespace kcheck::frontend {
namespace {

using namespace llvm;

constexpr size_t maxPlaces = 16;

/// A variable, and an offset in it.
using Place = std::pair<Value *, int64_t>;

Place placeOf(Value *pointer, int64_t offset) {
  while (true) {
    const auto *step = dyn_cast<GetElementPtrInst>(pointer);
    const std::optional<int64_t> bytes = step ? constantStep(*step) : std::nullopt;
    if (!bytes && !isa<AddrSpaceCastInst>(pointer))
      return {pointer, offset};
    offset += bytes.value_or(0);
    pointer = cast<Instruction>(pointer)->getOperand(0);
  }
}

/// If a phi ends a plain `c ? a : b`, the condition under which it takes its first value.
Value *conditionOf(Instruction &choice) {
  auto *phi = dyn_cast<PHINode>(&choice);
  if (!phi || phi->getNumIncomingValues() != 2)
    return nullptr;
  BasicBlock *fork = phi->getIncomingBlock(0)->getSinglePredecessor();
  auto *branch = fork ? dyn_cast<BranchInst>(fork->getTerminator()) : nullptr;
  const bool isPlain = branch && fork == phi->getIncomingBlock(1)->getSinglePredecessor() &&
                       fork != phi->getParent() &&
                       branch->getSuccessor(0) == phi->getIncomingBlock(0);
  return isPlain && branch->isConditional() ? branch->getCondition() : nullptr;
}

class Choice {
public:
  explicit Choice(LoadInst &load) : load(load) {}

  bool resolve() {
    const Place root = placeOf(load.getPointerOperand(), 0);
    if (!isa<PHINode, SelectInst>(root.first) || !load.isSimple() || !collect(root, 0) ||
        none_of(places, [](const Place &place) { return isa<AllocaInst>(place.first); }))
      return false;
    Value *tag = tagOf(root);
    IRBuilder<> builder(&load);
    Value *result = nullptr;
    for (const auto [index, place] : enumerate(places)) {
      Value *pointer = builder.CreateConstGEP1_64(builder.getInt8Ty(), place.first, place.second);
      Value *value = builder.CreateAlignedLoad(load.getType(), pointer, load.getAlign());
      if (result && places.size() == 2)
        value = builder.CreateSelect(tag, value, result);
      else if (result)
        value =
            builder.CreateSelect(builder.CreateICmpEQ(tag, builder.getInt32(index)), value, result);
      result = value;
    }
    load.replaceAllUsesWith(result);
    load.eraseFromParent();
    return true;
  }

private:
  /// Whether the load may be made from a place that the program did not choose.
  bool isHarmless(const Place &place) const {
    const DataLayout &layout = load.getDataLayout();
    uint64_t size = 0;
    if (const auto *local = dyn_cast<AllocaInst>(place.first); local && local->isStaticAlloca())
      size = local->getAllocationSize(layout)->getKnownMinValue();
    else if (isTrueConstant(*place.first))
      size = layout.getTypeAllocSize(cast<GlobalVariable>(place.first)->getValueType());
    return size > 0 && place.second >= 0 &&
           place.second + layout.getTypeStoreSize(load.getType()).getKnownMinValue() <= size &&
           load.getAlign() <=
               commonAlignment(place.first->getPointerAlignment(layout), place.second);
  }

  static auto alternatives(Instruction &choice) {
    return drop_begin(choice.operands(), isa<SelectInst>(choice));
  }

  /// The limit on depth also ends the walk around a loop.
  bool collect(const Place &place, size_t depth) {
    if (!isa<PHINode, SelectInst>(place.first)) {
      if (!is_contained(places, place))
        places.push_back(place);
      return places.size() <= maxPlaces && isHarmless(place);
    }
    return ++choices <= 2 * maxPlaces && depth < maxPlaces &&
           all_of(
               reverse(alternatives(*cast<Instruction>(place.first))),
               [&](Value *pointer) { return collect(placeOf(pointer, place.second), depth + 1); });
  }

  /// Which of the places a pointer holds, computed where the pointer is.
  Value *tagOf(const Place &place) {
    Type *type = IntegerType::get(load.getContext(), places.size() == 2 ? 1 : 32);
    if (!isa<PHINode, SelectInst>(place.first))
      return ConstantInt::get(type, find(places, place) - places.begin());
    auto *choice = cast<Instruction>(place.first);
    if (Value *condition = conditionOf(*choice);
        condition && places.size() == 2 &&
        placeOf(choice->getOperand(0), place.second) == places[1] &&
        placeOf(choice->getOperand(1), place.second) == places[0])
      return condition;
    Instruction *tag = choice->clone();
    tag->mutateType(type);
    for (Use &alternative : alternatives(*tag))
      alternative = tagOf(placeOf(alternative, place.second));
    tag->insertBefore(choice->getIterator());
    return tag;
  }

  LoadInst &load;
  SmallVector<Place, 2> places;
  size_t choices = 0;
};

} // namespace

bool resolveLocalChoices(Function &function) {
  bool changed = false;
  for (Instruction &instruction : make_early_inc_range(instructions(function)))
    if (auto *load = dyn_cast<LoadInst>(&instruction))
      changed |= Choice(*load).resolve();
  return changed;
}

} // namespace kcheck::frontend

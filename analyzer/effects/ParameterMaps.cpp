// Tensor maps that are `__grid_constant__` parameters, or members of one.

#include "analyzer/effects/MapFields.h"
#include "analyzer/frontend/TensorMaps.h"
#include "analyzer/launch/TensorMap.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>

using namespace llvm;

namespace kcheck::effects {
namespace {

namespace layout = launch::tensor_map;

/// The place among the parameters, as frontend::MapLeaf counts it, that an address points to.
Value *placeOf(Emitter &ir, Value *address, bool mayEmit = true) {
  // Unlike an address in shared memory, a generic one does not survive being cut to 32 bits.
  while (isa<AddrSpaceCastInst, PtrToIntInst, IntToPtrInst>(address) &&
         ir.bitsOf(address->getType()) == 64)
    address = cast<Instruction>(address)->getOperand(0);
  if (const std::optional<uint64_t> place = frontend::placeOfCopy(*address))
    return ir.getInt64(*place);
  if (auto *element = dyn_cast<GEPOperator>(address)) {
    const DataLayout &sizes = ir.module().getDataLayout();
    const unsigned bits = sizes.getIndexTypeSizeInBits(element->getType());
    SmallMapVector<Value *, APInt, 4> scaled;
    APInt fixed(bits, 0);
    Value *place = placeOf(ir, element->getPointerOperand(), mayEmit);
    if (!place || !element->collectOffset(sizes, bits, scaled, fixed) ||
        (!mayEmit && !scaled.empty()))
      return nullptr;
    for (const auto &[index, scale] : scaled)
      place = ir.CreateAdd(place, ir.CreateMul(ir.CreateSExtOrTrunc(index, ir.getInt64Ty()),
                                               ir.getInt64(scale.getSExtValue())));
    return fixed.isZero() ? place : ir.CreateAdd(place, ir.getInt64(fixed.getSExtValue()));
  }
  if (!mayEmit)
    return nullptr;
  if (auto *choice = dyn_cast<SelectInst>(address)) {
    Value *yes = placeOf(ir, choice->getTrueValue()), *no = placeOf(ir, choice->getFalseValue());
    return yes && no ? ir.choose(choice->getCondition(), yes, no) : nullptr;
  }
  auto *phi = dyn_cast<PHINode>(address);
  if (!phi || !all_of(phi->incoming_values(),
                      [&](Value *incoming) { return placeOf(ir, incoming, false); }))
    return nullptr;
  PHINode *places = PHINode::Create(ir.getInt64Ty(), 2, "", phi->getIterator());
  for (const auto [incoming, from] : zip_equal(phi->incoming_values(), phi->blocks()))
    places->addIncoming(placeOf(ir, incoming, false), from);
  return places;
}

} // namespace

std::optional<MapFields> readParameterMap(Emitter &ir, Value *address, unsigned axes) {
  Value *place = placeOf(ir, address);
  if (!place)
    return std::nullopt;
  // For each map that it may be: whether it is, and the leaves by their offsets.
  MapVector<uint64_t, std::pair<Value *, DenseMap<uint64_t, Value *>>> maps;
  for (Instruction &instruction : ir.function().getEntryBlock())
    if (const std::optional<frontend::MapLeaf> leaf = frontend::mapLeafOf(instruction);
        leaf && (!isa<Constant>(place) || place == ir.getInt64(leaf->place)))
      maps[leaf->place].second[leaf->offset] = &instruction;
  if (maps.empty())
    return std::nullopt;

  Value *isAny = nullptr;
  for (auto &[start, map] : maps) {
    map.first = ir.CreateICmpEQ(place, ir.getInt64(start));
    isAny = isAny ? ir.CreateOr(isAny, map.first) : map.first;
  }
  ir.require({.condition = isAny, .need = "the address of a tensor map"});
  const auto leaf = [&](uint64_t offset) {
    Value *chosen = nullptr;
    for (const auto &[isThis, leaves] : make_second_range(maps))
      chosen = chosen ? ir.choose(isThis, leaves.at(offset), chosen) : leaves.at(offset);
    return chosen;
  };
  const auto number = [&](uint64_t offset) { return ir.CreateSExt(leaf(offset), ir.getInt64Ty()); };
  MapFields fields{leaf(layout::addressAt), number(layout::rankAt), number(layout::swizzleAt)};
  for (unsigned axis = 0; axis < axes; ++axis) {
    fields.extents.push_back(number(layout::extentAt(axis)));
    fields.strides.push_back(number(layout::strideAt(axis)));
    fields.sides.push_back(number(layout::boxAt(axis)));
  }
  return fields;
}

} // namespace kcheck::effects

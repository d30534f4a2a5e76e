#include "replay/instrument/Lanes.h"

using namespace llvm;

namespace kcheck::instrument {
namespace {

void collect(Lane lane, const DataLayout &layout, SmallVectorImpl<Lane> &lanes) {
  const auto descend = [&](unsigned index, Type *type, uint64_t bitOffset) {
    Lane inner{type, lane.bitOffset + bitOffset, lane.path, std::nullopt};
    inner.path.push_back(index);
    collect(std::move(inner), layout, lanes);
  };
  if (auto *record = dyn_cast<StructType>(lane.type)) {
    for (unsigned i = 0; i < record->getNumElements(); ++i)
      descend(i, record->getElementType(i),
              layout.getStructLayout(record)->getElementOffsetInBits(i));
  } else if (auto *array = dyn_cast<ArrayType>(lane.type)) {
    Type *element = array->getElementType();
    for (unsigned i = 0; i < array->getNumElements(); ++i)
      descend(i, element, i * layout.getTypeAllocSizeInBits(element));
  } else if (auto *vector = dyn_cast<FixedVectorType>(lane.type)) {
    Type *element = vector->getElementType();
    for (unsigned i = 0; i < vector->getNumElements(); ++i)
      lanes.push_back(
          {element, lane.bitOffset + i * layout.getTypeSizeInBits(element), lane.path, i});
  } else if (lane.type->isSized()) {
    lanes.push_back(std::move(lane));
  }
}

} // namespace

SmallVector<Lane, 1> lanesOf(Type *type, const DataLayout &layout) {
  SmallVector<Lane, 1> lanes;
  collect({type}, layout, lanes);
  return lanes;
}

Value *extractLane(Builder &builder, Value *whole, const Lane &lane) {
  if (!lane.path.empty())
    whole = builder.CreateExtractValue(whole, lane.path);
  return lane.element ? builder.CreateExtractElement(whole, *lane.element) : whole;
}

Value *insertLane(Builder &builder, Value *whole, Value *part, const Lane &lane) {
  if (lane.element) {
    Value *vector = lane.path.empty() ? whole : builder.CreateExtractValue(whole, lane.path);
    part = builder.CreateInsertElement(vector, part, *lane.element);
  }
  return lane.path.empty() ? part : builder.CreateInsertValue(whole, part, lane.path);
}

Value *toBits(Builder &builder, Value *scalar, const DataLayout &layout) {
  return builder.CreateBitOrPointerCast(
      scalar, builder.getIntNTy(layout.getTypeSizeInBits(scalar->getType())));
}

Value *fromBits(Builder &builder, Value *bits, Type *type) {
  if (type->isPointerTy())
    return builder.CreateIntToPtr(bits, type);
  return builder.CreateBitCast(
      builder.CreateZExtOrTrunc(bits, builder.getIntNTy(type->getPrimitiveSizeInBits())), type);
}

} // namespace kcheck::instrument

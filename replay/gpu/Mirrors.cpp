// Provenance through local arrays.

#include "replay/gpu/GpuInstrumenter.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;
using namespace kcheck::instrument;

namespace kcheck::replay::gpu {

void GpuInstrumenter::addMirrors() {
  bool storesAddresses = false;
  for (Instruction &instruction : instructions(function)) {
    auto *store = dyn_cast<StoreInst>(&instruction);
    const unsigned origin = store ? objects.originOf(*store->getValueOperand()) : noObject;
    storesAddresses |= origin != noObject;
    if (origin == someObject)
      need(store->getValueOperand());
  }
  if (!storesAddresses)
    return;
  Builder builder(&function.front(), function.front().begin());
  for (Value *variable : objects.variables()) {
    const std::optional<uint64_t> bytes = sizeOf(*variable, layout);
    if (!isa<AllocaInst>(variable) || !bytes || escapes(*variable))
      continue;
    AllocaInst *added = builder.CreateAlloca(ArrayType::get(builder.getInt8Ty(), *bytes));
    added->setAlignment(Align(4));
    builder.CreateMemSet(added, builder.getInt8(0), *bytes, Align(4));
    mirrors[objects.originOf(*variable)] = added;
  }
}

Value *GpuInstrumenter::mirrorOf(Builder &builder, Value *pointer) {
  const unsigned object = objects.originOf(*pointer);
  AllocaInst *found = object == someObject ? nullptr : mirrors.lookup(object);
  if (!found)
    return nullptr;
  Value *variable = objects.variables()[object - objects.firstVariable()];
  return builder.CreatePtrAdd(found, locator.offsetIn(builder, pointer, variable));
}

void GpuInstrumenter::mirror(Instruction &access, Shadows &lanes) {
  Builder builder(&access);
  if (auto *bulk = dyn_cast<MemIntrinsic>(&access)) {
    auto *transfer = dyn_cast<MemTransferInst>(bulk);
    Value *to = mirrorOf(builder, bulk->getRawDest());
    Value *from = to && transfer ? mirrorOf(builder, transfer->getRawSource()) : nullptr;
    if (from)
      builder.CreateMemMove(to, Align(1), from, Align(1), bulk->getLength());
    else if (to)
      builder.CreateMemSet(to, builder.getInt8(0), bulk->getLength(), Align(1));
    return;
  }
  Value *start = isa<LoadInst, StoreInst>(access)
                     ? mirrorOf(builder, getLoadStorePointerOperand(&access))
                     : nullptr;
  if (!start)
    return;
  const Shadows stored = isa<StoreInst>(access) ? shadowsOf(access.getOperand(0)) : Shadows{};
  for (const auto [index, lane] : enumerate(lanesOf(getLoadStoreType(&access), layout))) {
    if (layout.getTypeSizeInBits(lane.type) < 32)
      continue;
    Value *at = builder.CreatePtrAdd(start, builder.getInt64(lane.bitOffset / 8));
    const Align alignment =
        commonAlignment(std::min(getLoadStoreAlignment(&access), Align(4)), lane.bitOffset / 8);
    if (isa<StoreInst>(access))
      builder.CreateAlignedStore(stored[index].object, at, alignment);
    else if (objects.originOf(access) == someObject)
      lanes[index].object = builder.CreateAlignedLoad(builder.getInt32Ty(), at, alignment);
  }
}

} // namespace kcheck::replay::gpu

// A local that is indexed by a variable must stay in memory, where its accesses are checked. If it
// holds indices or pointers, it gets a shadow that is accessed only at constant offsets and so can
// be promoted; the loads take their values from that.

#include "analyzer/frontend/GridConstants.h"
#include "analyzer/frontend/LocalUses.h"
#include "analyzer/frontend/Prepare.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

namespace kcheck::frontend {
namespace {

using namespace llvm;

constexpr StringLiteral shadowedMetadata = "kcheck.shadowed";
constexpr int64_t maxLocalBytes = 4 << 10;
constexpr int64_t maxReadElements = 64, maxParameterElements = 512;
constexpr int64_t maxWrittenElements = 16;

/// `offset + index * stride` bytes into the local.
struct Address {
  int64_t offset = 0;
  Value *index = nullptr;
  int64_t stride = 0;
  /// The length of the array that the index is declared to run over, or 0.
  int64_t extent = 0;
};

int64_t declaredExtent(const GetElementPtrInst &step, const Value *index) {
  Type *type = step.getSourceElementType();
  for (const Use &operand : drop_begin(step.indices())) {
    if (operand == index)
      return type->isArrayTy() ? static_cast<int64_t>(type->getArrayNumElements()) : 0;
    type = GetElementPtrInst::getTypeAtIndex(type, operand);
  }
  return 0;
}

/// Nothing if the pointer is not computed from the local with one variable at most.
std::optional<Address> addressOf(Value *pointer, const AllocaInst &local) {
  Address address;
  for (; pointer != &local; pointer = cast<Instruction>(pointer)->getOperand(0)) {
    if (isa<AddrSpaceCastInst>(pointer))
      continue;
    const auto *step = dyn_cast<GetElementPtrInst>(pointer);
    if (!step)
      return std::nullopt;
    const DataLayout &layout = local.getDataLayout();
    APInt constant(layout.getIndexTypeSizeInBits(step->getType()), 0);
    SmallMapVector<Value *, APInt, 4> variables;
    if (!step->collectOffset(layout, constant.getBitWidth(), variables, constant) ||
        !constant.isSignedIntN(16) || (variables.empty() && !constantStep(*step)))
      return std::nullopt;
    address.offset += constant.getSExtValue();
    for (const auto &[index, stride] : variables) {
      if (address.index || stride.isZero() || stride.ugt(maxLocalBytes) ||
          index->getType()->getScalarSizeInBits() < 32)
        return std::nullopt;
      address = {address.offset, index, stride.getSExtValue(), declaredExtent(*step, index)};
    }
  }
  return address;
}

class Shadower {
public:
  explicit Shadower(AllocaInst &local)
      : local(local), layout(local.getDataLayout()),
        size(static_cast<int64_t>(local.getAllocationSize(layout)->getKnownMinValue())) {}

  bool run() {
    const SmallVector<Instruction *> users = usersThroughPointers(local);
    pointers.insert(&local);
    for (Instruction *user : users)
      if (isa<GetElementPtrInst, AddrSpaceCastInst, PHINode, SelectInst>(user))
        pointers.insert(user);
    if (size > maxLocalBytes || local.getMetadata(shadowedMetadata) ||
        !all_of(users, [&](Instruction *user) { return canMirror(*user); }))
      return false;
    holdsParameter = any_of(users, [](const Instruction *user) {
      const auto *store = dyn_cast<StoreInst>(user);
      const auto *source = store ? dyn_cast<LoadInst>(store->getValueOperand()) : nullptr;
      return source && source->getMetadata(parameterMetadata);
    });
    shadow = cast<AllocaInst>(local.clone());
    shadow->setMetadata(gridConstantMetadata, nullptr);
    shadow->insertBefore(local.getIterator());
    for (AllocaInst *variable : {&local, shadow})
      variable->setMetadata(shadowedMetadata, MDNode::get(local.getContext(), {}));
    for (Instruction *user : users) {
      IRBuilder<> builder(user->getNextNode());
      builder.SetCurrentDebugLocation(user->getDebugLoc());
      if (auto *load = dyn_cast<LoadInst>(user))
        forward(builder, *load);
      else if (auto *store = dyn_cast<StoreInst>(user))
        mirror(builder, *store);
      else if (auto *transfer = dyn_cast<MemIntrinsic>(user);
               transfer && pointers.contains(transfer->getRawDest()))
        mirror(builder, *transfer);
      else if (user->isLifetimeStartOrEnd())
        builder.CreateLifetimeStart(shadow);
    }
    return true;
  }

private:
  int64_t bytesOf(Type *type) const {
    return static_cast<int64_t>(layout.getTypeStoreSize(type).getKnownMinValue());
  }

  bool isInside(int64_t offset, int64_t bytes) const {
    return offset >= 0 && bytes >= 0 && bytes <= size - offset;
  }

  /// The first and last value of the index that keep an access inside the local.
  std::pair<int64_t, int64_t> indexRange(const Address &address, Type *type) const {
    return {divideCeilSigned(-address.offset, address.stride),
            divideFloorSigned(size - bytesOf(type) - address.offset, address.stride)};
  }

  /// Every write must reach the shadow too.
  bool canMirror(Instruction &user) const {
    if (pointers.contains(&user) || isa<LoadInst, ICmpInst>(user) || user.isLifetimeStartOrEnd())
      return true;
    if (auto *store = dyn_cast<StoreInst>(&user)) {
      const std::optional<Address> address = addressOf(store->getPointerOperand(), local);
      Type *type = store->getValueOperand()->getType();
      if (!address || pointers.contains(store->getValueOperand()))
        return false;
      if (!address->index)
        return isInside(address->offset, bytesOf(type));
      const auto [first, last] = indexRange(*address, type);
      return last - first < maxWrittenElements && type->isIntOrPtrTy();
    }
    auto *transfer = dyn_cast<MemIntrinsic>(&user);
    if (!transfer || !pointers.contains(transfer->getRawDest()))
      return transfer != nullptr;
    const std::optional<Address> address = addressOf(transfer->getRawDest(), local);
    const auto *length = dyn_cast<ConstantInt>(transfer->getLength());
    // Reading other memory twice could give two values.
    const auto *copy = dyn_cast<MemTransferInst>(transfer);
    return address && !address->index && length &&
           isInside(address->offset, length->getSExtValue()) &&
           (!copy || isTrueConstant(*copy->getRawSource()->stripPointerCasts()));
  }

  Value *shadowAt(IRBuilder<> &builder, int64_t offset) const {
    return builder.CreateConstGEP1_64(builder.getInt8Ty(), shadow, offset);
  }

  Value *read(IRBuilder<> &builder, Type *type, int64_t offset) const {
    return builder.CreateAlignedLoad(type, shadowAt(builder, offset), Align(1));
  }

  static Value *indexIs(IRBuilder<> &builder, const Address &address, int64_t value) {
    return builder.CreateICmpEQ(address.index,
                                ConstantInt::getSigned(address.index->getType(), value));
  }

  static Value *indexIsBelow(IRBuilder<> &builder, const Address &address, int64_t value) {
    return builder.CreateICmpSLT(address.index,
                                 ConstantInt::getSigned(address.index->getType(), value));
  }

  /// As a balanced tree, so that a known range of the index settles its branches.
  Value *choose(IRBuilder<> &builder, Type *type, const Address &address, int64_t first,
                int64_t last) const {
    if (first == last)
      return read(builder, type, address.offset + first * address.stride);
    const int64_t middle = first + (last - first + 1) / 2;
    Value *low = choose(builder, type, address, first, middle - 1);
    Value *high = choose(builder, type, address, middle, last);
    return builder.CreateSelect(indexIsBelow(builder, address, middle), low, high);
  }

  void forward(IRBuilder<> &builder, LoadInst &load) {
    Type *type = load.getType();
    const std::optional<Address> address = addressOf(load.getPointerOperand(), local);
    if (!address || (!address->index && !isInside(address->offset, bytesOf(type))))
      return;
    if (!address->index) {
      load.replaceAllUsesWith(read(builder, type, address->offset));
      return;
    }
    const auto [lowest, highest] = indexRange(*address, type);
    const int64_t first = address->extent ? std::max<int64_t>(lowest, 0) : lowest;
    const int64_t last = address->extent ? std::min(highest, address->extent - 1) : highest;
    if (last < first || last - first >= (holdsParameter ? maxParameterElements : maxReadElements))
      return;
    const SmallVector<Use *> uses(make_pointer_range(load.uses()));
    Value *value = choose(builder, type, *address, first, last);
    // Any other index reaches another part of the local, or else is a fault of its own.
    if (first != lowest)
      value = builder.CreateSelect(indexIsBelow(builder, *address, first), &load, value);
    if (last != highest)
      value = builder.CreateSelect(indexIsBelow(builder, *address, last + 1), value, &load);
    for (Use *use : uses)
      use->set(value);
  }

  void mirror(IRBuilder<> &builder, StoreInst &store) {
    Value *value = store.getValueOperand();
    const Address address = *addressOf(store.getPointerOperand(), local);
    if (!address.index) {
      builder.CreateAlignedStore(value, shadowAt(builder, address.offset), Align(1));
      return;
    }
    const auto [first, last] = indexRange(address, value->getType());
    for (int64_t i = first; i <= last; ++i) {
      const int64_t offset = address.offset + i * address.stride;
      Value *old = read(builder, value->getType(), offset);
      builder.CreateAlignedStore(builder.CreateSelect(indexIs(builder, address, i), value, old),
                                 shadowAt(builder, offset), Align(1));
    }
  }

  void mirror(IRBuilder<> &builder, MemIntrinsic &transfer) {
    Value *target = shadowAt(builder, addressOf(transfer.getRawDest(), local)->offset);
    if (auto *copy = dyn_cast<MemTransferInst>(&transfer))
      builder.CreateMemCpy(target, Align(1), copy->getRawSource(), copy->getSourceAlign(),
                           copy->getLength());
    else
      builder.CreateMemSet(target, cast<MemSetInst>(transfer).getValue(), transfer.getLength(),
                           Align(1));
  }

  AllocaInst &local;
  const DataLayout &layout;
  int64_t size;
  SmallPtrSet<const Value *, 16> pointers;
  bool holdsParameter = false;
  AllocaInst *shadow = nullptr;
};

} // namespace

bool shadowIndexLocals(Function &function) {
  bool changed = false;
  for (AllocaInst *local : indexLocals(function))
    changed |= Shadower(*local).run();
  return changed;
}

} // namespace kcheck::frontend

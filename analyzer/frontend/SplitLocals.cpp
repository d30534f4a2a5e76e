// Cuts structs, unions and arrays into scalar variables. LLVM's SROA would also delete accesses
// that are out of range, and loads whose results are unused.

#include "analyzer/frontend/GridConstants.h"
#include "analyzer/frontend/LocalUses.h"
#include "analyzer/frontend/Prepare.h"

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/NoFolder.h>

#include <map>
#include <set>

namespace kcheck::frontend {
namespace {

using namespace llvm;
using Builder = IRBuilder<NoFolder>;

constexpr uint64_t maxLocalBytes = 32 << 10;
constexpr uint64_t maxTransferBytes = 4 << 10;
constexpr uint64_t maxSliceBytes = 16;

unsigned memberCount(Type *type) {
  if (auto *vector = dyn_cast<FixedVectorType>(type))
    return vector->getNumElements();
  return type->isStructTy() ? type->getStructNumElements() : type->getArrayNumElements();
}

bool isComposite(Type *type) { return type->isAggregateType() || isa<FixedVectorType>(type); }

/// The type and offset of one member of a struct, array or vector.
std::pair<Type *, uint64_t> member(const DataLayout &layout, Type *type, unsigned index) {
  if (auto *record = dyn_cast<StructType>(type))
    return {record->getElementType(index), layout.getStructLayout(record)->getElementOffset(index)};
  Type *element = type->getContainedType(0);
  return {element, index * (type->isArrayTy() ? layout.getTypeAllocSize(element)
                                              : layout.getTypeStoreSize(element))};
}

struct Scalar {
  uint64_t begin;
  uint64_t end;
  Type *type;
};

/// Lists the scalars in a type. False if one of them is not a whole power of two of bytes.
bool listScalars(const DataLayout &layout, Type *type, uint64_t offset,
                 std::vector<Scalar> &scalars) {
  if (isComposite(type)) {
    for (unsigned i = 0; i < memberCount(type) && layout.getTypeStoreSize(type) > 0; ++i) {
      const auto [memberType, at] = member(layout, type, i);
      if (!listScalars(layout, memberType, offset + at, scalars))
        return false;
    }
    return true;
  }
  const uint64_t bytes = layout.getTypeStoreSize(type);
  scalars.push_back({offset, offset + bytes, type});
  return (type->isIntOrPtrTy() || type->isFloatingPointTy()) &&
         layout.typeSizeEqualsStoreSize(type) && isPowerOf2_64(bytes);
}

Value *convert(Builder &builder, Value *value, Type *type, const DataLayout &layout) {
  if (value->getType() == type)
    return value;
  Type *bits = builder.getIntNTy(layout.getTypeSizeInBits(type));
  return builder.CreateBitOrPointerCast(builder.CreateBitOrPointerCast(value, bits), type);
}

class Splitter {
public:
  explicit Splitter(AllocaInst &local) : local(local), layout(local.getDataLayout()) {}

  bool run() {
    std::optional<LocalUses> uses = safeUses(local);
    if (!uses || isScalarVariable(*uses) || *local.getAllocationSize(layout) > maxLocalBytes ||
        !cut(*uses))
      return false;
    if (!uses->transfers.empty()) {
      SmallPtrSet<Instruction *, 8> done;
      for (const LocalUses::Access &transfer : uses->transfers)
        if (done.insert(transfer.instruction).second)
          spellOut(transfer);
      // A copy within the variable may have brought new boundaries.
      uses = safeUses(local);
      if (!uses || !cut(*uses))
        return true;
    }
    rewrite(*uses);
    return true;
  }

private:
  struct Slice {
    uint64_t bytes;
    Type *type;
    AllocaInst *variable = nullptr;
  };

  bool isScalarVariable(const LocalUses &uses) const {
    return !local.getAllocatedType()->isAggregateType() && !local.isArrayAllocation() &&
           uses.pointers.empty() && uses.transfers.empty() &&
           all_of(uses.accesses, [&](const LocalUses::Access &access) {
             return getLoadStoreType(access.instruction) == local.getAllocatedType();
           });
  }

  /// Chooses the slices: no access begins or ends inside one.
  bool cut(const LocalUses &uses) {
    std::vector<Scalar> scalars;
    for (const LocalUses::Access &access : uses.accesses)
      if (!listScalars(layout, getLoadStoreType(access.instruction), access.offset, scalars))
        return false;
    const uint64_t size = *local.getAllocationSize(layout);
    std::vector<bool> used(size);
    for (const Scalar &scalar : scalars)
      std::fill_n(used.begin() + scalar.begin, scalar.end - scalar.begin, true);

    // Bytes that are only copied take the shape that they were declared with.
    std::vector<Scalar> declared;
    if (!uses.transfers.empty() && listScalars(layout, local.getAllocatedType(), 0, declared))
      for (const Scalar &scalar : declared)
        if (scalar.end <= size &&
            std::none_of(used.begin() + scalar.begin, used.begin() + scalar.end, std::identity()))
          scalars.push_back(scalar);

    std::set<uint64_t> cuts;
    std::map<std::pair<uint64_t, uint64_t>, Type *> types;
    for (const Scalar &scalar : scalars) {
      cuts.insert({scalar.begin, scalar.end});
      Type *&type = types[{scalar.begin, scalar.end}];
      if (!type || scalar.type->isPointerTy())
        type = scalar.type;
    }
    for (const LocalUses::Access &transfer : uses.transfers) {
      const auto *fill = dyn_cast<MemSetInst>(transfer.instruction);
      if (transfer.bytes > maxTransferBytes || (fill && !isa<ConstantInt>(fill->getValue())))
        return false;
      cuts.insert({transfer.offset, transfer.offset + transfer.bytes});
      std::fill_n(used.begin() + transfer.offset, transfer.bytes, true);
    }

    slices.clear();
    for (auto at = cuts.begin(); at != cuts.end() && std::next(at) != cuts.end(); ++at) {
      const uint64_t end = *std::next(at);
      for (uint64_t begin = *at; begin < end && used[begin];) {
        const uint64_t bytes = std::min(bit_floor(end - begin), maxSliceBytes);
        const auto known = types.find({begin, begin + bytes});
        slices[begin] = {bytes, known != types.end()
                                    ? known->second
                                    : IntegerType::get(local.getContext(), bytes * 8)};
        begin += bytes;
      }
    }
    return true;
  }

  auto slicesIn(uint64_t offset, uint64_t bytes) {
    return make_range(slices.lower_bound(offset), slices.lower_bound(offset + bytes));
  }

  /// Makes a copy one load and one store, so that its other end is still a single access.
  void spellOut(const LocalUses::Access &access) {
    auto *transfer = cast<MemIntrinsic>(access.instruction);
    SmallVector<Type *> members;
    for (const auto &[offset, slice] : slicesIn(access.offset, access.bytes))
      members.push_back(slice.type);
    if (!members.empty()) {
      Type *type = members.front();
      if (members.size() > 1 && all_equal(members) && !type->isPointerTy())
        type = FixedVectorType::get(type, members.size());
      else if (members.size() > 1)
        type = StructType::get(local.getContext(), members, true);
      Builder builder(transfer);
      builder
          .CreateAlignedStore(sourceOf(builder, *transfer, type, access.bytes),
                              transfer->getRawDest(), transfer->getDestAlign().valueOrOne(),
                              transfer->isVolatile())
          ->setMetadata(gridConstantMetadata, transfer->getMetadata(gridConstantMetadata));
    }
    transfer->eraseFromParent();
  }

  Value *sourceOf(Builder &builder, MemIntrinsic &transfer, Type *type, uint64_t bytes) {
    if (auto *fill = dyn_cast<MemSetInst>(&transfer))
      return repeated(builder, type, cast<ConstantInt>(fill->getValue())->getValue());
    auto &copy = cast<MemTransferInst>(transfer);
    // Clang keeps the initialiser of a local array in a private constant.
    auto *table = dyn_cast<GlobalVariable>(copy.getRawSource()->stripPointerCasts());
    if (table && table->hasPrivateLinkage() && isTrueConstant(*table) &&
        layout.getTypeAllocSize(table->getValueType()) == bytes &&
        copy.getSourceAlign().valueOrOne() <= table->getAlign().valueOrOne())
      if (Constant *contents = ConstantFoldLoadFromConst(table->getInitializer(), type, layout);
          contents && !contents->containsConstantExpression() &&
          !isa<ConstantExpr, ConstantStruct>(contents))
        return contents;
    return builder.CreateAlignedLoad(type, copy.getRawSource(), copy.getSourceAlign().valueOrOne(),
                                     copy.isVolatile());
  }

  Value *repeated(Builder &builder, Type *type, const APInt &byte) {
    if (byte.isZero())
      return Constant::getNullValue(type);
    return assemble(builder, type, 0, [&](Type *scalar, uint64_t) {
      return convert(builder,
                     builder.getInt(APInt::getSplat(layout.getTypeSizeInBits(scalar), byte)),
                     scalar, layout);
    });
  }

  Value *assemble(Builder &builder, Type *type, uint64_t offset,
                  function_ref<Value *(Type *, uint64_t)> scalarAt) {
    if (!isComposite(type))
      return scalarAt(type, offset);
    Value *whole = Constant::getNullValue(type);
    for (unsigned i = 0; i < memberCount(type) && layout.getTypeStoreSize(type) > 0; ++i) {
      const auto [memberType, at] = member(layout, type, i);
      Value *part = assemble(builder, memberType, offset + at, scalarAt);
      whole = type->isVectorTy() ? builder.CreateInsertElement(whole, part, i)
                                 : builder.CreateInsertValue(whole, part, i);
    }
    return whole;
  }

  Value *read(Builder &builder, Type *type, uint64_t offset) {
    const uint64_t bytes = layout.getTypeStoreSize(type);
    Type *bits = builder.getIntNTy(bytes * 8);
    Value *whole = nullptr;
    for (const auto &[at, slice] : slicesIn(offset, bytes)) {
      Value *part = builder.CreateAlignedLoad(slice.type, slice.variable, Align(1));
      if (slice.bytes == bytes)
        return convert(builder, part, type, layout);
      part = builder.CreateZExt(convert(builder, part, builder.getIntNTy(slice.bytes * 8), layout),
                                bits);
      whole = whole ? builder.CreateOr(whole, builder.CreateShl(part, (at - offset) * 8)) : part;
    }
    return convert(builder, whole, type, layout);
  }

  void write(Builder &builder, Value *value, uint64_t offset) {
    Type *type = value->getType();
    const uint64_t bytes = layout.getTypeStoreSize(type);
    if (isComposite(type)) {
      for (unsigned i = 0; i < memberCount(type) && bytes > 0; ++i)
        write(builder,
              type->isVectorTy() ? builder.CreateExtractElement(value, i)
                                 : builder.CreateExtractValue(value, i),
              offset + member(layout, type, i).second);
      return;
    }
    for (const auto &[at, slice] : slicesIn(offset, bytes)) {
      Value *part = value;
      if (slice.bytes != bytes) {
        part = convert(builder, value, builder.getIntNTy(bytes * 8), layout);
        if (at != offset)
          part = builder.CreateLShr(part, (at - offset) * 8);
        part = builder.CreateTrunc(part, builder.getIntNTy(slice.bytes * 8));
      }
      builder.CreateAlignedStore(convert(builder, part, slice.type, layout), slice.variable,
                                 Align(1));
    }
  }

  /// "i" for all of a variable, "a[2]" for an element of an array; nothing for other parts.
  std::string nameOf(uint64_t offset, const Slice &slice) const {
    const std::string name = variableName(local);
    const ArrayLayout array = arrayLayout(local);
    if (name.empty() || slice.bytes != array.elementBytes || array.shape.size() > 1)
      return "";
    return (array.shape.empty() ? name : name + "[" + std::to_string(offset / slice.bytes) + "]") +
           nameEnd;
  }

  void rewrite(const LocalUses &uses) {
    for (auto &[offset, slice] : slices)
      slice.variable = new AllocaInst(slice.type, local.getAddressSpace(), nameOf(offset, slice),
                                      local.getIterator());
    for (const LocalUses::Access &access : uses.accesses) {
      Builder builder(access.instruction);
      if (auto *store = dyn_cast<StoreInst>(access.instruction))
        write(builder, store->getValueOperand(), access.offset);
      else
        access.instruction->replaceAllUsesWith(
            assemble(builder, access.instruction->getType(), access.offset,
                     [&](Type *type, uint64_t offset) { return read(builder, type, offset); }));
      access.instruction->eraseFromParent();
    }
    for (Instruction *declaration : uses.declarations) {
      Builder builder(declaration);
      for (const auto &[offset, slice] : slices)
        builder.CreateLifetimeStart(slice.variable);
      declaration->eraseFromParent();
    }
    for (Instruction *pointer : reverse(uses.pointers))
      pointer->eraseFromParent();
    local.eraseFromParent();
  }

  AllocaInst &local;
  const DataLayout &layout;
  std::map<uint64_t, Slice> slices;
};

} // namespace

bool splitLocals(Function &function) {
  SmallVector<AllocaInst *> locals;
  for (Instruction &instruction : function.getEntryBlock())
    if (auto *local = dyn_cast<AllocaInst>(&instruction))
      locals.push_back(local);
  bool changed = false;
  for (AllocaInst *local : locals)
    changed |= Splitter(*local).run();
  return changed;
}

} // namespace kcheck::frontend

#include "analyzer/frontend/LocalUses.h"

#include "analyzer/frontend/GridConstants.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/DataLayout.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Support/NVPTXAddrSpace.h>

namespace kcheck::frontend {

using namespace llvm;

std::optional<int64_t> constantStep(const GetElementPtrInst &step) {
  constexpr unsigned smallBits = 28;
  const DataLayout &layout = step.getDataLayout();
  int64_t bytes = 0;
  for (auto level = gep_type_begin(step); level != gep_type_end(step); ++level) {
    const auto *index = dyn_cast<ConstantInt>(level.getOperand());
    if (!index || !index->getType()->isIntegerTy() || !index->getValue().isSignedIntN(smallBits))
      return std::nullopt;
    if (StructType *record = level.getStructTypeOrNull()) {
      bytes += static_cast<int64_t>(
          layout.getStructLayout(record)->getElementOffset(index->getZExtValue()));
    } else {
      const TypeSize stride = level.getSequentialElementStride(layout);
      if (stride.isScalable() || !isUIntN(smallBits, stride))
        return std::nullopt;
      bytes += index->getSExtValue() * static_cast<int64_t>(stride);
    }
    if (!isIntN(smallBits, bytes))
      return std::nullopt;
  }
  return step.getType()->isPointerTy() ? std::optional(bytes) : std::nullopt;
}

namespace {

bool changes(const Use &pointer) {
  const auto &user = *cast<Instruction>(pointer.getUser());
  return !fillsGridConstant(user) &&
         (isa<MemIntrinsic>(user) ? pointer.getOperandNo() == 0 : isa<StoreInst>(user));
}

} // namespace

std::optional<LocalUses> safeUses(AllocaInst &local) {
  const DataLayout &layout = local.getDataLayout();
  const std::optional<TypeSize> size = local.getAllocationSize(layout);
  if (!local.isStaticAlloca() || !size || size->isScalable())
    return std::nullopt;

  LocalUses uses;
  SmallVector<std::pair<Instruction *, int64_t>, 8> pending{{&local, 0}};
  while (!pending.empty()) {
    const auto [pointer, offset] = pending.pop_back_val();
    for (Use &use : pointer->uses()) {
      auto *user = cast<Instruction>(use.getUser());
      const auto add = [&, offset = offset](auto &list, uint64_t bytes, Align alignment) {
        const auto start = static_cast<uint64_t>(offset);
        list.push_back({user, start, bytes});
        return offset >= 0 && bytes <= *size && start <= *size - bytes && !user->isAtomic() &&
               alignment <= commonAlignment(local.getAlign(), start);
      };
      bool safe = false;
      if (isa<LoadInst>(user) || (isa<StoreInst>(user) && use.getOperandNo() == 1)) {
        const TypeSize bytes = layout.getTypeStoreSize(getLoadStoreType(user));
        safe = !bytes.isScalable() && add(uses.accesses, bytes, getLoadStoreAlignment(user));
      } else if (auto *transfer = dyn_cast<MemIntrinsic>(user)) {
        const auto *length = dyn_cast<ConstantInt>(transfer->getLength());
        safe = length && add(uses.transfers, length->getLimitedValue(),
                             transfer->getParamAlign(use.getOperandNo()).valueOrOne());
      } else if (user->isLifetimeStartOrEnd()) {
        uses.declarations.push_back(user);
        safe = true;
      } else if (isa<GetElementPtrInst, AddrSpaceCastInst>(user)) {
        const auto *step = dyn_cast<GetElementPtrInst>(user);
        const std::optional<int64_t> bytes = step ? constantStep(*step) : 0;
        // A cast into a space that the local is not in is a fault to keep.
        using namespace NVPTXAS;
        safe = bytes &&
               !is_contained({ADDRESS_SPACE_GLOBAL, ADDRESS_SPACE_SHARED, ADDRESS_SPACE_CONST},
                             user->getType()->getPointerAddressSpace());
        uses.pointers.push_back(user);
        pending.emplace_back(user, offset + bytes.value_or(0));
      }
      if (!safe || (isGridConstant(local) && changes(use)))
        return std::nullopt;
    }
  }
  return uses;
}

SmallVector<Instruction *> usersThroughPointers(AllocaInst &local) {
  SetVector<Instruction *, SmallVector<Instruction *>> users;
  SmallVector<Instruction *> pending{&local};
  while (!pending.empty())
    for (User *user : pending.pop_back_val()->users())
      if (users.insert(cast<Instruction>(user)) &&
          isa<GetElementPtrInst, AddrSpaceCastInst, PHINode, SelectInst>(user))
        pending.push_back(cast<Instruction>(user));
  return users.takeVector();
}

namespace {

/// Follows the contents of a local forwards, through other locals too, but not through floats.
bool holdsIndices(AllocaInst &local) {
  SmallPtrSet<const Value *, 32> seen;
  SmallVector<Value *> pending;
  const auto follow = [&](Value *value) {
    if (value && !value->getType()->isFPOrFPVectorTy() && seen.insert(value).second)
      pending.push_back(value);
  };
  const auto followInto = [&](Value *pointer) {
    follow(dyn_cast<AllocaInst>(getUnderlyingObject(pointer)));
  };
  follow(&local);
  while (!pending.empty()) {
    Value *value = pending.pop_back_val();
    if (auto *holder = dyn_cast<AllocaInst>(value)) {
      for (Instruction *user : usersThroughPointers(*holder)) {
        if (auto *copy = dyn_cast<MemTransferInst>(user))
          followInto(copy->getRawDest());
        else if (isa<LoadInst>(user))
          follow(user);
      }
      continue;
    }
    for (User *user : value->users()) {
      const auto *call = dyn_cast<CallInst>(user);
      const auto *assembly = call ? dyn_cast<InlineAsm>(call->getCalledOperand()) : nullptr;
      if (value->getType()->isPointerTy() ||
          isa<GetElementPtrInst, IntToPtrInst, BranchInst, SwitchInst>(user) ||
          (assembly && assembly->getAsmString().contains('[')))
        return true;
      if (auto *store = dyn_cast<StoreInst>(user))
        followInto(store->getPointerOperand());
      else if (!assembly && !isa<AllocaInst>(user))
        follow(user);
    }
  }
  return false;
}

} // namespace

SmallVector<AllocaInst *> indexLocals(Function &function) {
  SmallVector<AllocaInst *> locals;
  for (Instruction &instruction : function.getEntryBlock())
    if (auto *local = dyn_cast<AllocaInst>(&instruction);
        local && local->isStaticAlloca() && holdsIndices(*local))
      locals.push_back(local);
  return locals;
}

} // namespace kcheck::frontend

#include "analyzer/frontend/ptx/LostFacts.h"

#include "analyzer/frontend/Unset.h"

#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/NoFolder.h>
#include <llvm/IR/PatternMatch.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace kcheck::frontend::ptx {
namespace {

void trim(LoadInst &load) {
  auto *vector = dyn_cast<FixedVectorType>(load.getType());
  uint64_t used = 1;
  for (const User *user : load.users()) {
    const auto *lane =
        isa<ExtractElementInst>(user) ? dyn_cast<ConstantInt>(user->getOperand(1)) : nullptr;
    used = lane ? std::max(used, lane->getZExtValue() + 1) : UINT64_MAX;
    if (!lane)
      break;
  }
  if (vector && used < vector->getNumElements())
    load.mutateType(FixedVectorType::get(vector->getElementType(), used));
}

/// The pointer that the block has stored at an offset from `start`, by the time of a call; or null.
Value *storedBefore(CallInst &call, Value *start, int64_t offset) {
  const DataLayout &layout = call.getDataLayout();
  int64_t at = 0;
  const Value *frame = GetPointerBaseWithConstantOffset(start, at, layout);
  offset += at;
  for (Instruction *earlier = call.getPrevNode(); earlier; earlier = earlier->getPrevNode()) {
    auto *store = dyn_cast<StoreInst>(earlier);
    if (!store && earlier->mayWriteToMemory() && !isa<LoadInst>(earlier))
      return nullptr;
    if (!store)
      continue;
    Value *value = store->getValueOperand(), *pointer = nullptr;
    const Value *base = GetPointerBaseWithConstantOffset(store->getPointerOperand(), at, layout);
    const auto bytes = static_cast<int64_t>(layout.getTypeStoreSize(value->getType()));
    if (base == frame ? at + bytes <= offset || offset + 8 <= at : isIdentifiedObject(base))
      continue;
    if (base != frame || offset < at || (offset - at) % 8 != 0)
      return nullptr;
    if (value->getType()->isVectorTy())
      value = findScalarElement(value, (offset - at) / 8);
    if (value && value->getType()->isIntegerTy(64) && match(value, m_PtrToInt(m_Value(pointer))))
      value = pointer;
    return value && value->getType() == start->getType() ? value : nullptr;
  }
  return nullptr;
}

/// Lowering asks that every pointer in printf's buffer is a literal. That buffer is part of a frame
/// here, and may hold strings as integers, so the call gets one of its own.
void exposeStrings(CallInst &print) {
  StringRef format;
  if (!getConstantStringInfo(getUnderlyingObject(print.getArgOperand(0)), format))
    return;
  struct Field {
    uint64_t offset, bytes;
    bool isString;
  };
  SmallVector<Field> fields;
  uint64_t end = 0;
  const auto add = [&](uint64_t bytes, bool isString) {
    fields.push_back({alignTo(end, bytes), bytes, isString});
    end = fields.back().offset + bytes;
  };
  while (format.contains('%')) {
    format = format.split('%').second;
    const StringRef flags = format.take_front(format.find_first_not_of("0123456789.*+-# hlLjzt"));
    const StringRef conversion = format.substr(flags.size(), 1);
    format = format.substr(flags.size() + 1);
    for (size_t stars = flags.count('*'); stars != 0; --stars)
      add(4, false);
    const bool isInt = flags.find_first_of("lLjzt") == StringRef::npos &&
                       StringRef("cdiouxX").contains(conversion);
    if (conversion != "%")
      add(isInt ? 4 : 8, conversion == "s" || conversion == "n");
  }
  if (none_of(fields, std::mem_fn(&Field::isString)))
    return;

  IRBuilder<NoFolder> builder(&print.getFunction()->front().front());
  AllocaInst *buffer =
      builder.CreateAlloca(ArrayType::get(builder.getInt64Ty(), divideCeil(end, 8)));
  builder.SetInsertPoint(&print);
  Value *old = print.getArgOperand(1);
  for (const auto &[offset, bytes, isString] : fields) {
    Value *value = isString ? storedBefore(print, old, offset) : nullptr;
    if (!value)
      value =
          builder.CreateAlignedLoad(isString ? old->getType() : builder.getIntNTy(8 * bytes),
                                    builder.CreatePtrAdd(old, builder.getInt64(offset)), Align(1));
    builder.CreateAlignedStore(value, builder.CreatePtrAdd(buffer, builder.getInt64(offset)),
                               Align(bytes));
  }
  print.setArgOperand(1, buffer);
}

} // namespace

void allowForLostFacts(Function &function) {
  for (Instruction &instruction : instructions(function)) {
    instruction.setMetadata(unsetMetadata, nullptr);
    if (auto *load = dyn_cast<LoadInst>(&instruction))
      trim(*load);
    else if (auto *call = dyn_cast<CallInst>(&instruction);
             call && call->getCalledOperand()->getName() == "vprintf" && call->arg_size() == 2 &&
             all_of(call->args(), [](const Value *each) { return each->getType()->isPointerTy(); }))
      exposeStrings(*call);
  }
}

} // namespace kcheck::frontend::ptx

#include "replay/gpu/Locator.h"

#include "analyzer/frontend/Placement.h"

#include <llvm/Analysis/Utils/Local.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>

using namespace llvm;
using namespace kcheck::instrument;

namespace kcheck::replay::gpu {
namespace {

Value *addressOf(Builder &builder, Value *pointer) {
  return builder.CreatePtrToInt(builder.CreateAddrSpaceCast(pointer, builder.getPtrTy()),
                                builder.getInt64Ty());
}

/// The pointer before all offsets and casts, and the sum of those offsets.
std::pair<Value *, Value *> takeApart(Builder &builder, Value *pointer, const DataLayout &layout) {
  Type *word = builder.getInt64Ty();
  Value *steps = builder.getInt64(0);
  Value *root = pointer;
  for (; isa<GEPOperator, AddrSpaceCastOperator>(root); root = cast<User>(root)->getOperand(0))
    if (auto *step = dyn_cast<GEPOperator>(root))
      steps = builder.CreateAdd(
          steps, builder.CreateSExt(emitGEPOffset(&builder, layout, step, true), word));
  return {root, steps};
}

/// Makes the low bits of an address those of its offset, until shiftVariables() adds its own.
void alignVariable(Value &variable, uint64_t alignment) {
  if (auto *local = dyn_cast<AllocaInst>(&variable))
    local->setAlignment(std::max(local->getAlign(), Align(alignment)));
  else if (auto &global = cast<GlobalVariable>(variable);
           global.getPointerAlignment(global.getDataLayout()) < alignment)
    global.setAlignment(Align(alignment));
}

} // namespace

bool escapes(const Value &variable) {
  return any_of(variable.users(), [&](const User *user) {
    if (isa<GetElementPtrInst, AddrSpaceCastInst>(user))
      return escapes(*user);
    if (const auto *store = dyn_cast<StoreInst>(user))
      return store->getValueOperand() == &variable;
    return !isa<LoadInst, MemIntrinsic, LifetimeIntrinsic, ICmpInst>(user);
  });
}

void shiftVariables(Module &module) {
  for (GlobalVariable &global : make_early_inc_range(module.globals())) {
    const uint64_t shift = frontend::placementOf(global).offset.value_or(0) %
                           global.getPointerAlignment(module.getDataLayout()).value();
    if (shift == 0 || !instrument::isShared(global) || isDynamicShared(global))
      continue;
    Builder builder(module.getContext());
    Type *type =
        ArrayType::get(builder.getInt8Ty(), shift + *sizeOf(global, module.getDataLayout()));
    auto *padded = new GlobalVariable(module, type, false, GlobalValue::InternalLinkage,
                                      UndefValue::get(type), global.getName(), &global,
                                      GlobalValue::NotThreadLocal, global.getAddressSpace());
    padded->setAlignment(global.getAlign());
    global.replaceAllUsesWith(builder.CreatePtrAdd(padded, builder.getInt64(shift)));
    global.eraseFromParent();
  }
}

Locator::Locator(const Objects &objects, const launch::Signature &signature,
                 const DataLayout &layout, ArrayRef<Value *> bounds)
    : objects(objects), layout(layout), candidates{nullObject} {
  for (const auto [index, parameter] : enumerate(signature.parameters)) {
    if (parameter.kind != launch::Parameter::Kind::Pointer)
      continue;
    arguments[firstArgument + index] = {bounds[0], bounds[1]};
    bounds = bounds.drop_front(2);
    candidates.push_back(firstArgument + index);
  }
  for (const auto [index, variable] : enumerate(objects.variables())) {
    if (variable->use_empty())
      continue;
    if (escapes(*variable))
      candidates.push_back(objects.firstVariable() + index);
    if (isShared(*variable))
      shared.push_back(objects.firstVariable() + index);
  }
}

Value *Locator::variableOf(unsigned object) const {
  return object < objects.firstVariable() ? nullptr
                                          : objects.variables()[object - objects.firstVariable()];
}

Value *Locator::bytesOf(Builder &builder, Value *variable) const {
  if (!isDynamicShared(*variable))
    return builder.getInt64(sizeOf(*variable, layout).value_or(INT64_MAX));
  CallInst *bytes =
      builder.CreateCall(InlineAsm::get(FunctionType::get(builder.getInt32Ty(), false),
                                        "mov.u32 $0, %dynamic_smem_size;", "=r", false));
  bytes->setDoesNotAccessMemory();
  bytes->setDoesNotThrow();
  bytes->addFnAttr(Attribute::WillReturn);
  return builder.CreateZExt(bytes, builder.getInt64Ty());
}

Locator::Extent Locator::extentOf(Builder &builder, unsigned object) const {
  if (Value *variable = variableOf(object))
    return {addressOf(builder, variable), bytesOf(builder, variable)};
  return object == nullObject ? Extent{builder.getInt64(0), builder.getInt64(0)}
                              : arguments.lookup(object);
}

Value *Locator::offsetIn(Builder &builder, Value *pointer, Value *variable) {
  // Adding up the steps leaves the address untaken, so a local array can still live in registers.
  Type *word = builder.getInt64Ty();
  const auto [root, steps] = takeApart(builder, pointer, layout);
  if (root == variable)
    return steps;
  if (!isShared(*pointer) || !isShared(*variable))
    return builder.CreateSub(addressOf(builder, pointer), addressOf(builder, variable));
  Type *narrow = builder.getInt32Ty();
  return builder.CreateSExt(builder.CreateSub(builder.CreatePtrToInt(pointer, narrow),
                                              builder.CreatePtrToInt(variable, narrow)),
                            word);
}

Location Locator::locateIn(Builder &builder, Value *pointer, unsigned object, uint64_t alignment) {
  if (Value *variable = variableOf(object)) {
    alignVariable(*variable, alignment);
    Value *offset = offsetIn(builder, pointer, variable);
    // Only static shared memory can be shifted. Code that looks at another address sees no shift.
    const bool isShifted = (instrument::isShared(*variable) && !isDynamicShared(*variable)) ||
                           getUnderlyingObject(pointer, 0) == variable;
    const uint64_t start = isShifted ? frontend::placementOf(*variable).offset.value_or(0) : 0;
    return {builder.getInt32(object), offset, bytesOf(builder, variable),
            builder.CreateAdd(offset, builder.getInt64(start))};
  }
  const Extent extent = extentOf(builder, object);
  // Apart from the steps, all of this is the same for each access.
  const auto [root, steps] = takeApart(builder, pointer, layout);
  Value *address = builder.CreatePtrToInt(root, builder.getInt64Ty());
  return {builder.getInt32(object),
          builder.CreateAdd(builder.CreateSub(address, extent.start), steps), extent.bytes,
          builder.CreateAdd(address, steps)};
}

Location Locator::locateAmong(Builder &builder, Value *pointer, Value *object) {
  Extent found{builder.getInt64(0), builder.getInt64(~uint64_t{0})};
  for (const unsigned candidate : candidates) {
    const Extent extent = extentOf(builder, candidate);
    Value *matches = builder.CreateICmpEQ(object, builder.getInt32(candidate));
    found = {builder.CreateSelect(matches, extent.start, found.start),
             builder.CreateSelect(matches, extent.bytes, found.bytes)};
    if (Value *variable = variableOf(candidate))
      alignVariable(*variable, 16);
  }
  Value *address = addressOf(builder, pointer);
  return {object, builder.CreateSub(address, found.start), found.bytes, address};
}

std::optional<Location> Locator::locateByAddress(Builder &builder, Value *pointer,
                                                 ArrayRef<unsigned> among, uint64_t alignment) {
  std::optional<Location> found;
  for (const unsigned candidate : among) {
    const Location next = locateIn(builder, pointer, candidate, alignment);
    if (!found) {
      found = next;
      continue;
    }
    Value *isWithin = builder.CreateICmpULT(next.offset, next.objectBytes);
    Value *offset = builder.CreateSelect(isWithin, next.offset, found->offset);
    found = {builder.CreateSelect(isWithin, next.object, found->object), offset,
             builder.CreateSelect(isWithin, next.objectBytes, found->objectBytes),
             builder.CreateSelect(isWithin, next.alignedLike, found->alignedLike)};
  }
  return found;
}

std::optional<Location> Locator::locate(Builder &builder, Value *pointer, Value *object,
                                        uint64_t alignment) {
  const auto *known = dyn_cast<ConstantInt>(object);
  if (!known)
    return locateAmong(builder, pointer, object);
  if (known->getZExtValue() != noObject)
    return locateIn(builder, pointer, known->getZExtValue(), alignment);
  // Inline PTX hides where a shared address came from. It must still lie in some shared object.
  return isShared(*pointer) ? locateByAddress(builder, pointer, shared, alignment) : std::nullopt;
}

} // namespace kcheck::replay::gpu

#include "replay/cpu/CpuInstrumenter.h"

#include "analyzer/effects/Protocols.h"
#include "analyzer/frontend/Kernel.h"
#include "analyzer/frontend/Unset.h"
#include "analyzer/support/Assert.h"
#include "replay/cpu/Calls.h"
#include "replay/instrument/Semantics.h"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

using namespace llvm;
using namespace kcheck::instrument;
using kcheck::effects::CallKind;

namespace kcheck::replay::cpu {
namespace {

using Operation = Site::Operation;

/// Packed booleans have no byte of their own.
bool fillsWholeBytes(Type *type, const DataLayout &layout) {
  return all_of(lanesOf(type, layout), [](const Lane &lane) { return lane.bitOffset % 8 == 0; });
}

bool ordersOthers(const Instruction &instruction) {
  if (const auto *load = dyn_cast<LoadInst>(&instruction))
    return isStrongerThanMonotonic(load->getOrdering());
  if (const auto *store = dyn_cast<StoreInst>(&instruction))
    return isStrongerThanMonotonic(store->getOrdering());
  if (const auto *update = dyn_cast<AtomicRMWInst>(&instruction))
    return isStrongerThanMonotonic(update->getOrdering());
  const auto *exchange = dyn_cast<AtomicCmpXchgInst>(&instruction);
  return exchange && isStrongerThanMonotonic(exchange->getMergedOrdering());
}

bool isIdempotent(const Instruction &instruction) {
  using Update = AtomicRMWInst;
  const auto *update = dyn_cast<Update>(&instruction);
  return isa<AtomicCmpXchgInst>(instruction) ||
         (update && is_contained({Update::Min, Update::Max, Update::UMin, Update::UMax,
                                  Update::FMin, Update::FMax, Update::And, Update::Or},
                                 update->getOperation()));
}

} // namespace

bool CpuInstrumenter::isComputed(const Instruction &instruction) const {
  const bool onlyMoves = isa<PHINode, SelectInst>(instruction);
  if (isa<FPMathOperator>(instruction) && instruction.hasApproxFunc() && !onlyMoves)
    return false;
  if (const auto *call = dyn_cast<CallBase>(&instruction))
    return isExactIntrinsic(*call);
  return onlyMoves || isa<BinaryOperator, UnaryOperator, CastInst, CmpInst, GetElementPtrInst,
                          FreezeInst, ExtractElementInst, InsertElementInst, ShuffleVectorInst,
                          ExtractValueInst, InsertValueInst>(instruction);
}

Value *CpuInstrumenter::isMadeUp(Builder &builder, Value *taint) {
  return builder.CreateTrunc(taint, builder.getInt1Ty());
}

Value *CpuInstrumenter::merge(Builder &builder, Value *left, Value *right) {
  return builder.CreateOr(left, right);
}

Value *CpuInstrumenter::mark(Builder &builder, const Instruction &site, Failure failure,
                             Value *failed, Value *taint) {
  if (failure == Failure::Overflow && !site.isIntDivRem() &&
      !flow.mayOverflow(*copy.original(site)))
    return taint;
  const Operation operation = failure == Failure::Overflow     ? Operation::Overflow
                              : failure == Failure::BrokenFlag ? Operation::BrokenFlag
                                                               : Operation::ZeroDivisor;
  return hook(builder, "mark", {addSite(site, {operation}), failed, taint});
}

Value *CpuInstrumenter::addSite(const Instruction &instruction, Site site) {
  site.instruction = copy.original(instruction);
  program.sites.push_back(std::move(site));
  return ConstantInt::get(taintType, program.sites.size() - 1);
}

Value *CpuInstrumenter::hook(Builder &builder, StringRef name, ArrayRef<Value *> operands) {
  Type *word = builder.getInt64Ty();
  SmallVector<Value *> arguments{entry->getArg(0)};
  SmallVector<Type *> types{builder.getPtrTy()};
  for (Value *operand : operands) {
    arguments.push_back(operand ? builder.CreateZExtOrTrunc(toBits(builder, operand, layout), word)
                                : builder.getInt64(0));
    types.push_back(word);
  }
  return builder.CreateCall(copy.module->getOrInsertFunction(("kcheck.hook." + name).str(),
                                                             FunctionType::get(word, types, false)),
                            arguments);
}

Value *CpuInstrumenter::slot(Builder &builder, unsigned index) {
  return builder.CreateLoad(builder.getInt64Ty(),
                            builder.CreatePtrAdd(entry->getArg(1), builder.getInt64(index * 8UL)));
}

Value *CpuInstrumenter::parameter(Builder &builder, unsigned index, Type *type) {
  return fromBits(builder, slot(builder, FirstParameterSlot + index), type);
}

Shadow CpuInstrumenter::returnedShadow(Builder &builder, const Value &value) {
  return {slot(builder, TaintSlot),
          objects.originOf(value) == someObject
              ? builder.CreateTrunc(slot(builder, ObjectSlot), builder.getInt32Ty())
              : builder.getInt32(noObject)};
}

SmallVector<Value *> CpuInstrumenter::passedOnBy(Instruction &instruction) const {
  auto *call = dyn_cast<CallBase>(&instruction);
  if (!isThorough || isComputed(instruction) ||
      !(call ? is_contained({CallKind::Pure, CallKind::Opaque}, effects::classify(*call))
             : isa<FPMathOperator>(instruction)))
    return {};
  SmallVector<Value *> operands(call ? call->args() : instruction.operands());
  erase_if(operands, [](const Value *operand) { return !isa<Instruction>(operand); });
  return operands;
}

void CpuInstrumenter::makeUp(Instruction &instruction) {
  Value *taint = madeUp();
  if (const auto operands = passedOnBy(instruction); !operands.empty() && isNeeded(instruction)) {
    Builder builder(&instruction);
    const bool isScalar = operands.size() <= 2 && instruction.getType()->isFloatingPointTy() &&
                          all_of(operands, [&](const Value *operand) {
                            return operand->getType() == instruction.getType();
                          });
    taint = builder.CreateOr(
        taint, builder.CreateAnd(taintOf(builder, operands),
                                 slot(builder, isScalar ? FloatMaskSlot : OpaqueMaskSlot)));
  }
  define(instruction, uniform(instruction, taint));
  replace(instruction);
}

void CpuInstrumenter::halt(Builder &builder, Instruction &instruction) {
  hook(builder, "halt", {addSite(instruction, {Operation::Halt})});
}

void CpuInstrumenter::visit(Builder &builder, Instruction &instruction) {
  if (converges && isa<ReturnInst>(instruction))
    hook(builder, "finish", {addSite(instruction, {Operation::Return})});
  if (isa<AllocaInst, ReturnInst>(instruction))
    return;
  if (isa<BranchInst, SwitchInst>(instruction))
    return visitBranch(builder, instruction);
  if (instruction.isTerminator()) {
    halt(builder, instruction);
    for (BasicBlock *next : successors(&instruction))
      next->removePredecessor(instruction.getParent(), true);
    builder.CreateUnreachable();
    return makeUp(instruction);
  }
  if (const std::optional<unsigned> index = frontend::parameterOf(signature, instruction))
    return replace(instruction, parameter(builder, *index, instruction.getType()));
  if (isa<LoadInst, StoreInst, AtomicRMWInst, AtomicCmpXchgInst>(instruction))
    return visitAccess(builder, instruction);
  if (auto *call = dyn_cast<CallBase>(&instruction))
    return visitCall(builder, *call);
  if (isa<FenceInst>(instruction))
    hook(builder, "order", {addSite(instruction, {Operation::Fence})});
  else if (!isa<FPMathOperator>(instruction))
    halt(builder, instruction);
  makeUp(instruction);
}

Value *CpuInstrumenter::read(Builder &builder, Instruction &access, Type *type, Shadows &lanes) {
  Value *whole = Constant::getNullValue(type);
  for (const Lane &lane : lanesOf(type, layout)) {
    const uint64_t bytes = layout.getTypeStoreSize(lane.type);
    Type *wide = builder.getIntNTy(alignTo(bytes, 8) * 8);
    Value *bits = nullptr;
    for (uint64_t at = 0; at < bytes; at += 8) {
      Value *word = builder.CreateZExt(hook(builder, "read",
                                            {builder.getInt64(lane.bitOffset / 8 + at),
                                             builder.getInt64(std::min<uint64_t>(bytes - at, 8))}),
                                       wide);
      const Shadow shadow = returnedShadow(builder, access);
      if (at == 0)
        lanes.push_back(shadow);
      lanes.back().taint = join(builder, lanes.back().taint, shadow.taint);
      bits = at == 0 ? word : builder.CreateOr(bits, builder.CreateShl(word, at * 8));
    }
    whole = insertLane(builder, whole, fromBits(builder, bits, lane.type), lane);
  }
  return whole;
}

void CpuInstrumenter::write(Builder &builder, Value *value, const Shadows &lanes) {
  for (const auto [lane, shadow] : zip(lanesOf(value->getType(), layout), lanes)) {
    const uint64_t bytes = layout.getTypeStoreSize(lane.type);
    Value *bits = toBits(builder, extractLane(builder, value, lane), layout);
    for (uint64_t at = 0; at < bytes; at += 8)
      hook(builder, "write",
           {builder.getInt64(lane.bitOffset / 8 + at),
            builder.getInt64(std::min<uint64_t>(bytes - at, 8)),
            at == 0 ? bits : builder.CreateLShr(bits, at * 8), shadow.taint, shadow.object});
  }
}

void CpuInstrumenter::visitAccess(Builder &builder, Instruction &instruction) {
  const bool keepsWrite = keptWrites.contains(&instruction);
  const bool isCall = isa<CallBase>(instruction);
  const bool isModelled = !isCall || isa<MemIntrinsic>(instruction);
  unsigned index = 0;
  for (const effects::Access &access : effects::accessesOf(instruction)) {
    Site site{Operation::Access};
    site.rule = effects::ruleOf(*copy.original(instruction), index);
    site.access = index++;
    site.accessKind = instruction.isAtomic() && !isa<LoadInst>(instruction)
                          ? effects::AccessKind::Atomic
                          : access.kind;
    site.alignment = std::max<uint64_t>(access.alignment, 1);
    site.narrowPointer = layout.getPointerTypeSizeInBits(access.pointer->getType()) < 64;
    site.hasVariableSize = !isa<ConstantInt>(access.bytes);
    site.staticObject = objects.originOf(*access.pointer);
    site.atomicity = access.atomicity;
    site.isDense = !access.collective;
    site.orders = ordersOthers(instruction);
    site.queue = effects::queueOf(*copy.original(instruction));
    site.isBulkCopy = effects::isBulkCopy(*copy.original(instruction));
    site.isFollowed = isModelled && site.accessKind == effects::AccessKind::Read;
    site.isVolatile = instruction.isVolatile();
    site.isIdempotent = isIdempotent(instruction);
    hook(builder, "check",
         {addSite(instruction, std::move(site)),
          builder.CreatePtrToInt(access.pointer, builder.getInt64Ty()),
          shadowsOf(access.pointer).front().object,
          taintOf(builder, {access.pointer, access.bytes}), access.bytes});
    if (!isModelled && keepsWrite && access.kind != effects::AccessKind::Read)
      hook(builder, "fill", {nullptr, madeUp()});
  }

  if (auto *load = dyn_cast<LoadInst>(&instruction)) {
    if (isNeeded(*load) && fillsWholeBytes(load->getType(), layout)) {
      Shadows lanes;
      replace(*load, read(builder, *load, load->getType(), lanes));
      return define(*load, lanes);
    }
  } else if (!keepsWrite) {
    // Nothing reads it.
  } else if (auto *store = dyn_cast<StoreInst>(&instruction)) {
    Value *value = store->getValueOperand();
    if (fillsWholeBytes(value->getType(), layout))
      write(builder, value, shadowsOf(value));
    else
      hook(builder, "fill", {nullptr, madeUp()});
  } else if (auto *set = dyn_cast<MemSetInst>(&instruction)) {
    hook(builder, "fill", {set->getValue(), taintOf(builder, set->getValue())});
  } else if (isa<MemTransferInst>(instruction)) {
    hook(builder, "copy", {});
  } else if (!isCall) {
    return visitAtomic(builder, instruction);
  }
  makeUp(instruction);
}

void CpuInstrumenter::visitAtomic(Builder &builder, Instruction &atomic) {
  Value *operand = atomic.getOperand(atomic.getNumOperands() - 1);
  Shadows before;
  Value *old = read(builder, atomic, operand->getType(), before);
  Shadows after = shadowsOf(operand);
  Value *result = old, *stored = nullptr;
  Value *mixedIn = nullptr;
  if (auto *update = dyn_cast<AtomicRMWInst>(&atomic)) {
    stored = buildAtomicRMWValue(update->getOperation(), builder, old, operand);
    mixedIn = update->getOperation() == AtomicRMWInst::Xchg ? nullptr : clean();
  } else {
    Value *expected = cast<AtomicCmpXchgInst>(atomic).getCompareOperand();
    Value *matches = builder.CreateICmpEQ(old, expected);
    stored = builder.CreateSelect(matches, operand, old);
    after[0].object = builder.CreateSelect(matches, after[0].object, before[0].object);
    mixedIn = join(builder, before[0].taint, taintOf(builder, expected));
    result = builder.CreateInsertValue(Constant::getNullValue(atomic.getType()), old, 0);
    result = builder.CreateInsertValue(result, matches, 1);
    before.push_back({mixedIn, builder.getInt32(noObject)});
  }
  if (mixedIn)
    for (const auto [lane, previous] : zip(after, before))
      lane.taint = join(builder, lane.taint, join(builder, mixedIn, previous.taint));
  write(builder, stored, after);
  define(atomic, before);
  replace(atomic, result);
}

void CpuInstrumenter::visitCall(Builder &builder, CallBase &call) {
  switch (effects::classify(call)) {
  case CallKind::Memory: return visitAccess(builder, call);
  case CallKind::Register:
    if (effects::registerOf(call)->kind == effects::Register::Kind::TotalSharedBytes &&
        !program.staticSharedBytes)
      break;
    return replace(call, builder.CreateTrunc(registerValue(builder, *effects::registerOf(call)),
                                             call.getType()));
  case CallKind::Arbitrary: return visitArbitrary(builder, call);
  case CallKind::Barrier: return visitBarrier(builder, call, *effects::barrierOf(call));
  case CallKind::Shuffle:
  case CallKind::Warp:
    if (const std::optional<effects::Exchange> exchange = effects::exchangeOf(call))
      return visitExchange(builder, call, *exchange);
    break;
  case CallKind::Ordering: {
    const bool waits = effects::waitsForOthers(*copy.original(call));
    Site site{waits ? Operation::UnmodelledWait : Operation::Fence};
    site.ordering = effects::orderingOf(*copy.original(call));
    hook(builder, "order", {addSite(call, std::move(site))});
    break;
  }
  case CallKind::Requirement: {
    Value *condition = effects::requirementOf(call)->condition;
    hook(builder, "require",
         {addSite(call, {Operation::Requirement}), condition, taintOf(builder, condition)});
    break;
  }
  case CallKind::Convergence: visitConvergence(builder, call); break;
  case CallKind::Trap: hook(builder, "halt", {addSite(call, {Operation::Trap})}); break;
  case CallKind::Unknown: halt(builder, call); break;
  case CallKind::Pure:
  case CallKind::Opaque:
  case CallKind::Ignored: break;
  }
  makeUp(call);
}

void CpuInstrumenter::visitArbitrary(Builder &builder, CallBase &call) {
  Type *type = call.getType();
  Value *value = isNeeded(call) ? provokingValue(type, layout) : nullptr;
  // What has no name may be padding.
  if (value && isThorough && !frontend::unsetLocalOf(call).value_or("").empty() &&
      (type->isIntegerTy() || type->isFloatingPointTy()) && type->getPrimitiveSizeInBits() <= 64) {
    Value *garbage = hook(builder, "unset", {addSite(call, {Operation::Unset})});
    const Shadow shadow = returnedShadow(builder, call);
    define(call, {shadow});
    value = builder.CreateSelect(builder.CreateIsNull(shadow.taint), value,
                                 fromBits(builder, garbage, type));
  }
  replace(call, value);
}

Value *CpuInstrumenter::registerValue(Builder &builder, const effects::Register &read) {
  using Kind = effects::Register::Kind;
  switch (read.kind) {
  case Kind::ThreadIndex: return entry->getArg(2 + read.axis);
  case Kind::BlockSize: return slot(builder, BlockSizeSlot + read.axis);
  case Kind::BlockIndex: return slot(builder, BlockIndexSlot + read.axis);
  case Kind::GridSize: return slot(builder, GridSizeSlot + read.axis);
  case Kind::ClusterSize: return slot(builder, ClusterSizeSlot + read.axis);
  case Kind::HasCluster: return slot(builder, HasClusterSlot);
  case Kind::DynamicSharedBytes: return slot(builder, DynamicSharedSlot);
  case Kind::TotalSharedBytes: return slot(builder, TotalSharedSlot);
  }
  KCHECK_UNREACHABLE("every register has a value");
}

bool CpuInstrumenter::offer(Builder &builder, CallBase &call, Value *value) {
  program.synchronises = true;
  if (!value || !isNeeded(call))
    return false;
  const Shadow shadow = shadowsOf(value).front();
  hook(builder, "offer", {value, shadow.taint, shadow.object});
  return true;
}

void CpuInstrumenter::visitBarrier(Builder &builder, CallBase &call,
                                   const effects::Barrier &barrier) {
  Site site{barrier.waits ? Operation::Barrier : Operation::Arrival};
  site.combination = barrier.combination;
  site.isAligned = barrier.isAligned;
  Value *taint = taintOf(builder, {barrier.number, barrier.count ? barrier.count : barrier.number});
  const bool hasResult = offer(builder, call, barrier.vote);
  Value *result = hook(builder, "barrier",
                       {addSite(call, std::move(site)), barrier.number, taint, barrier.count});
  if (!hasResult)
    return makeUp(call);
  define(call, {returnedShadow(builder, call)});
  replace(call, fromBits(builder, result, call.getType()));
}

void CpuInstrumenter::visitExchange(Builder &builder, CallBase &call,
                                    const effects::Exchange &exchange) {
  Site site{Operation::Exchange};
  site.combination = exchange.combination;
  site.isWarpBarrier = effects::isWarpBarrier(call);
  site.form = cast<CallBase>(copy.original(call))->getCalledFunction();
  const bool hasResult = offer(builder, call, exchange.value);
  Value *result = hook(builder, "exchange",
                       {addSite(call, std::move(site)), exchange.mask,
                        taintOf(builder, exchange.mask), hasResult ? exchange.lane : nullptr});
  if (effects::isElection(call) && isNeeded(call)) {
    Value *pair = builder.CreateInsertValue(Constant::getNullValue(call.getType()),
                                            builder.CreateTrunc(result, builder.getInt32Ty()), 0);
    Value *isChosen = builder.CreateTrunc(builder.CreateLShr(result, 32), builder.getInt1Ty());
    define(call, uniform(call, slot(builder, TaintSlot)));
    return replace(call, builder.CreateInsertValue(pair, isChosen, 1));
  }
  if (!hasResult)
    return makeUp(call);
  Shadow shadow = returnedShadow(builder, call);
  if (exchange.lane) {
    // A made-up lane may have fetched another thread's taint.
    Value *choice = taintOf(builder, exchange.lane);
    shadow.taint = builder.CreateSelect(isMadeUp(builder, choice), choice,
                                        join(builder, shadow.taint, choice));
  }
  define(call, {shadow});
  replace(call, fromBits(builder, result, call.getType()));
}

void CpuInstrumenter::visitConvergence(Builder &builder, CallBase &call) {
  auto [threads, same] = *effects::convergenceOf(call);
  Value *taint = taintOf(builder, same);
  same.resize(2);
  hook(builder, "converge",
       {addSite(call, {Operation::Convergence}), builder.getInt64(threads), same[0], same[1],
        taint});
}

void CpuInstrumenter::visitBranch(Builder &builder, Instruction &terminator) {
  const auto plan = branches.find(&terminator);
  if (plan == branches.end())
    return;
  Value *taint = taintOf(builder, terminator.getOperand(0));
  if (isClean(taint))
    return;
  auto &[site, end] = plan->second;
  BasicBlock *before = terminator.getParent();
  BasicBlock *after = before->splitBasicBlock(&terminator);
  BasicBlock *tainted = BasicBlock::Create(builder.getContext(), "", &function, after);
  before->getTerminator()->eraseFromParent();
  builder.SetInsertPoint(before);
  builder.CreateCondBr(builder.CreateIsNull(taint), after, tainted);

  builder.SetInsertPoint(tainted);
  Value *skips = hook(builder, "branch", {addSite(terminator, site), taint});
  if (!end) {
    builder.CreateBr(after);
    return;
  }
  builder.CreateCondBr(builder.CreateIsNull(skips), after, end);
  for (PHINode &phi : end->phis())
    if (phi.getNumIncomingValues() > 0) // Shadows get their inputs later.
      phi.addIncoming(UndefValue::get(phi.getType()), tainted);
}

} // namespace kcheck::replay::cpu

// Reading a lowered kernel.

#include "analyzer/effects/Effects.h"

#include "analyzer/effects/Markers.h"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace kcheck::effects {
namespace {

CallKind classifyNvvm(const CallBase &call) {
  if (registerOf(call))
    return CallKind::Register;
  if (barrierOf(call))
    return CallKind::Barrier;
  return exchangeOf(call) || call.getIntrinsicID() == Intrinsic::nvvm_activemask
             ? CallKind::Warp
             : CallKind::Unknown;
}

CallKind classifyIntrinsic(const CallBase &call) {
  const Function &callee = *call.getCalledFunction();
  Intrinsic::ID id = callee.getIntrinsicID();
  switch (id) {
  case Intrinsic::memcpy:
  case Intrinsic::memcpy_inline:
  case Intrinsic::memmove:
  case Intrinsic::memset:
  case Intrinsic::memset_inline: return CallKind::Memory;
  case Intrinsic::trap:
  case Intrinsic::debugtrap:
  case Intrinsic::ubsantrap: return CallKind::Trap;
  case Intrinsic::assume:
  case Intrinsic::lifetime_start:
  case Intrinsic::lifetime_end:
  case Intrinsic::invariant_start:
  case Intrinsic::invariant_end:
  case Intrinsic::experimental_noalias_scope_decl:
  case Intrinsic::var_annotation:
  case Intrinsic::dbg_declare:
  case Intrinsic::dbg_value:
  case Intrinsic::dbg_assign:
  case Intrinsic::dbg_label:
  case Intrinsic::donothing:
  case Intrinsic::sideeffect:
  case Intrinsic::fake_use:
  case Intrinsic::stackrestore:
  case Intrinsic::prefetch: return CallKind::Ignored;
  default: break;
  }
  if (Intrinsic::isTargetIntrinsic(id))
    return classifyNvvm(call);
  bool computes = !callee.getReturnType()->isVoidTy() && callee.doesNotAccessMemory();
  return computes ? CallKind::Pure : CallKind::Unknown;
}

bool isMemoryMarker(const CallBase &call) {
  return call.getCalledOperand()->getName().starts_with(marker::memory) &&
         call.arg_size() > marker::Flags &&
         call.getArgOperand(marker::Pointer)->getType()->isPointerTy() &&
         call.getArgOperand(marker::Bytes)->getType()->isIntegerTy() &&
         isa<ConstantInt>(call.getArgOperand(marker::Alignment)) &&
         isa<ConstantInt>(call.getArgOperand(marker::Flags));
}

Access markedAccess(const CallBase &call) {
  auto number = [&](unsigned index) {
    return cast<ConstantInt>(call.getArgOperand(index))->getLimitedValue();
  };
  uint64_t flags = number(marker::Flags);
  AccessKind kind = !(flags & marker::Writes) ? AccessKind::Read
                    : flags & marker::Reads   ? AccessKind::Atomic
                                              : AccessKind::Write;
  return {call.getArgOperand(marker::Pointer),
          call.getArgOperand(marker::Bytes),
          number(marker::Alignment),
          kind,
          (flags & marker::Asynchronous) != 0,
          (flags & marker::Collective) != 0,
          kind != AccessKind::Atomic      ? Atomicity::None
          : flags & marker::WithinBlock   ? Atomicity::Block
          : flags & marker::WithinCluster ? Atomicity::Cluster
                                          : Atomicity::Device};
}

Atomicity atomicityOf(const Instruction &instruction) {
  const std::optional<SyncScope::ID> scope = getAtomicSyncScopeID(&instruction);
  if (!scope || *scope == SyncScope::SingleThread)
    return Atomicity::None;
  const StringRef name = instruction.getContext().getSyncScopeName(*scope).value_or("");
  return name == "block"     ? Atomicity::Block
         : name == "cluster" ? Atomicity::Cluster
                             : Atomicity::Device;
}

} // namespace

CallKind classify(const CallBase &call) {
  const Function *callee = call.getCalledFunction();
  if (!callee || !callee->isDeclaration() || !isa<CallInst>(call))
    return CallKind::Unknown;
  if (callee->getIntrinsicID())
    return classifyIntrinsic(call);
  if (isMemoryMarker(call))
    return CallKind::Memory;
  if (exchangeOf(call))
    return CallKind::Shuffle;
  if (requirementOf(call))
    return CallKind::Requirement;
  if (convergenceOf(call))
    return CallKind::Convergence;
  return StringSwitch<CallKind>(callee->getName())
      .StartsWith(marker::opaque, CallKind::Opaque)
      .StartsWith(marker::arbitrary, CallKind::Arbitrary)
      .StartsWith(marker::ordering, CallKind::Ordering)
      .Cases({"__assertfail", "__assert_fail"}, CallKind::Trap)
      .Default(CallKind::Unknown);
}

std::string describe(const Instruction &instruction) {
  if (MDNode *node = instruction.getMetadata(marker::textMetadata); node && node->getNumOperands())
    if (auto *text = dyn_cast_or_null<MDString>(node->getOperand(0)))
      return text->getString().str();
  auto *call = dyn_cast<CallBase>(&instruction);
  if (!call)
    return "";
  if (call->isInlineAsm())
    return "inline assembly";
  auto *callee = dyn_cast<Function>(call->getCalledOperand());
  if (!callee)
    return "an indirect call";
  if (classify(*call) == CallKind::Trap) {
    StringRef text;
    bool hasText = !call->arg_empty() && call->getArgOperand(0)->getType()->isPointerTy() &&
                   getConstantStringInfo(getUnderlyingObject(call->getArgOperand(0)), text);
    return hasText ? text.str() : callee->isIntrinsic() ? "trap" : "assert";
  }
  if (callee->getName().starts_with(marker::arbitrary))
    return "";
  Intrinsic::ID id = callee->getIntrinsicID();
  if (exchangeOf(*call))
    return callee->getName().split("nvvm.").second.str();
  return id ? Intrinsic::getBaseName(id).str() : demangle(callee->getName());
}

SmallVector<Access, 2> accessesOf(const Instruction &instruction) {
  auto single = [&](unsigned pointer, Type *type, Align alignment, AccessKind kind) {
    uint64_t bytes = instruction.getDataLayout().getTypeStoreSize(type).getKnownMinValue();
    Value *size = ConstantInt::get(Type::getInt64Ty(instruction.getContext()), bytes);
    return SmallVector<Access, 2>{{instruction.getOperand(pointer), size, alignment.value(), kind,
                                   false, false, atomicityOf(instruction)}};
  };
  if (auto *load = dyn_cast<LoadInst>(&instruction))
    return single(0, load->getType(), load->getAlign(), AccessKind::Read);
  if (auto *store = dyn_cast<StoreInst>(&instruction))
    return single(1, store->getValueOperand()->getType(), store->getAlign(), AccessKind::Write);
  if (auto *update = dyn_cast<AtomicRMWInst>(&instruction))
    return single(0, update->getType(), update->getAlign(), AccessKind::Atomic);
  if (auto *swap = dyn_cast<AtomicCmpXchgInst>(&instruction))
    return single(0, swap->getNewValOperand()->getType(), swap->getAlign(), AccessKind::Atomic);

  SmallVector<Access, 2> accesses;
  auto *call = dyn_cast<CallBase>(&instruction);
  if (!call || classify(*call) != CallKind::Memory)
    return accesses;
  auto *bulk = dyn_cast<MemIntrinsic>(call);
  if (!bulk)
    return {markedAccess(*call)};
  bool asynchronous = call->hasMetadata(marker::asynchronousMetadata);
  if (auto *copy = dyn_cast<MemTransferInst>(bulk))
    accesses.push_back({copy->getRawSource(), copy->getLength(),
                        copy->getSourceAlign().valueOrOne().value(), AccessKind::Read,
                        asynchronous});
  accesses.push_back({bulk->getRawDest(), bulk->getLength(),
                      bulk->getDestAlign().valueOrOne().value(), AccessKind::Write, asynchronous});
  return accesses;
}

std::optional<unsigned> originOf(const Instruction &lowered) {
  MDNode *node = lowered.getMetadata(marker::originMetadata);
  if (!node || node->getNumOperands() != 1)
    return std::nullopt;
  auto *number = mdconst::dyn_extract_or_null<ConstantInt>(node->getOperand(0));
  return number ? std::optional<unsigned>(number->getLimitedValue()) : std::nullopt;
}

} // namespace kcheck::effects

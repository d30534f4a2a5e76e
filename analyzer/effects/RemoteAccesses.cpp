// Distributed shared memory.

#include "analyzer/effects/Effects.h"
#include "analyzer/effects/Emitter.h"
#include "analyzer/effects/Protocols.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace kcheck::effects {
namespace {

constexpr StringLiteral remoteText = "an access to shared::cluster";

/// Whether the user is again an address in the same block, or a part of one within that block.
bool passesOn(const Use &use) {
  const auto *user = cast<Instruction>(use.getUser());
  const auto *mask =
      user->getOpcode() == Instruction::And ? dyn_cast<ConstantInt>(user->getOperand(1)) : nullptr;
  if (isa<GetElementPtrInst>(user) || user->getOpcode() == Instruction::Sub)
    return use.getOperandNo() == 0;
  constexpr int64_t coarsestAlignment = 1024;
  return isa<CastInst, PHINode, SelectInst, InsertValueInst, ExtractValueInst, FreezeInst>(user) ||
         user->getOpcode() == Instruction::Add ||
         (mask && mask->getValue().abs().ule(coarsestAlignment));
}

class Separation {
public:
  explicit Separation(Function &function) : function(function), ir(function, /*flat=*/false) {
    for (Instruction &instruction : instructions(function))
      if (isa<GetElementPtrInst>(instruction) && describe(instruction).starts_with("mapa"))
        remote.insert(&instruction);
  }

  void run() {
    if (remote.empty())
      return;
    for (size_t i = 0; i < remote.size(); ++i) // NOLINT(modernize-loop-convert): it grows.
      for (Use &use : make_early_inc_range(remote[i]->uses()))
        follow(use);
    for (Instruction &instruction : make_early_inc_range(instructions(function)))
      if (any_of(accessesOf(instruction), [&](const Access &each) { return isRemote(each); }))
        separate(instruction);
  }

private:
  void follow(Use &use) {
    auto *user = cast<Instruction>(use.getUser());
    const auto *call = dyn_cast<CallBase>(user);
    const auto *comparison = dyn_cast<ICmpInst>(user);
    if (passesOn(use) || (call && classify(*call) == CallKind::Shuffle)) {
      remote.insert(user);
    } else if (const auto accesses = accessesOf(*user); !accesses.empty()) {
      isStored |= !call && use != accesses.front().pointer;
    } else if (!(call && classify(*call) != CallKind::Pure) &&
               !(comparison && any_of(comparison->operands(), IsaPred<ConstantPointerNull>))) {
      ir.startAt(*user);
      use = ir.opaque(use->getType());
    }
  }

  bool isRemote(const Access &access) const {
    if (remote.contains(access.pointer))
      return true;
    SmallVector<const Value *, 4> objects;
    if (isStored && spaceOf(access.pointer->getType()) != Global)
      getUnderlyingObjects(access.pointer, objects, nullptr, 0);
    return !all_of(objects, IsaPred<Argument, AllocaInst, GlobalVariable>);
  }

  void separate(Instruction &instruction) {
    const auto accesses = accessesOf(instruction);
    const std::string text = describe(instruction);
    const bool namesCluster = StringRef(text).contains("shared::cluster");
    // Copies and mbarriers have no data that is modelled.
    const bool isPlain = !isa<CallBase>(instruction) ||
                         (isa<MemIntrinsic>(instruction) && !accesses.front().asynchronous);
    const bool takesOwnOnly = !namesCluster && any_of(accesses, [&](const Access &access) {
      return remote.contains(access.pointer) && spaceOf(access.pointer->getType()) == Shared;
    });
    if (!isPlain && namesCluster)
      return;
    ir.startAt(instruction);
    ir.describeAs(takesOwnOnly ? (text.empty() ? "an access" : text) + " to another block's address"
                  : isPlain    ? remoteText.str()
                               : text + ".shared::cluster");
    Value *data = nullptr;
    for (const Access &access : accesses) {
      unsigned flags = (access.kind != AccessKind::Write ? marker::Reads : 0U) |
                       (access.kind != AccessKind::Read ? marker::Writes : 0U);
      // Another block keeps its own time.
      if (isRemote(access))
        flags |= marker::Collective | (flags & marker::Writes ? marker::Asynchronous : 0U);
      Value *read = ir.touch(flags, access.pointer, access.bytes, access.alignment,
                             data ? ArrayRef(data) : ArrayRef<Value *>());
      data = flags & marker::Reads ? read : nullptr;
    }
    if (takesOwnOnly)
      ir.unknown(ir.getVoidTy());
    if (!instruction.use_empty())
      instruction.replaceAllUsesWith(ir.opaque(instruction.getType(), data));
    for (const Emitter::Emitted &entry : ir.emitted())
      entry.instruction->setMetadata(marker::originMetadata,
                                     instruction.getMetadata(marker::originMetadata));
    instruction.eraseFromParent();
  }

  Function &function;
  Emitter ir;
  SetVector<Value *> remote;
  /// Then any pointer of unknown origin may be such an address.
  bool isStored = false;
};

} // namespace

bool isRemoteAccess(const Instruction &instruction) { return describe(instruction) == remoteText; }

void separateRemoteAccesses(Function &lowered) { Separation(lowered).run(); }

} // namespace kcheck::effects

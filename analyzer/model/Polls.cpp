#include "analyzer/model/Polls.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>

namespace kcheck::model {
namespace {

/// `atomicAdd(flag, 0)` and its like are ways to read.
bool onlyLooks(const Access &access) {
  using llvm::AtomicRMWInst;
  if (const auto *swap = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(access.point.site))
    return swap->getCompareOperand() == swap->getNewValOperand();
  const auto *update = llvm::dyn_cast<AtomicRMWInst>(access.point.site);
  if (!update)
    return access.kind == effects::AccessKind::Read;
  const auto *operand = llvm::dyn_cast<llvm::ConstantInt>(update->getValOperand());
  return operand && operand->isZero() &&
         llvm::is_contained({AtomicRMWInst::Add, AtomicRMWInst::Or, AtomicRMWInst::Xor},
                            update->getOperation());
}

bool mayOverlap(const KernelModel &model, const Access &a, const Access &b) {
  const auto endsBefore = [](const Access &first, const Access &second) {
    return first.offset->range.hi + first.bytes->range.hi <= second.offset->range.lo;
  };
  return model.objects[a.object].storage == model.objects[b.object].storage && !endsBefore(a, b) &&
         !endsBefore(b, a);
}

bool hasSystemScope(const Access &access) {
  return llvm::getAtomicSyncScopeID(access.point.site) == llvm::SyncScope::System;
}

bool fencesForSystem(const KernelModel &model) {
  return llvm::any_of(model.orderings, [](const Ordering &fence) {
    return llvm::StringRef(effects::describe(*fence.point.site)).ends_with(".sys");
  });
}

std::vector<const Access *> pollsIn(const KernelModel &model, const llvm::Loop &loop) {
  std::vector<const Access *> polls;
  for (const Access &access : model.accesses)
    if (const llvm::Instruction *site = access.point.site;
        loop.contains(site) && access.kind != effects::AccessKind::Write &&
        (site->isAtomic() || site->isVolatile()))
      polls.push_back(&access);
  return polls;
}

} // namespace

bool polls(const KernelModel &model, const llvm::Loop &loop) {
  return !pollsIn(model, loop).empty();
}

bool waitsForOutsiders(const KernelModel &model, const llvm::Loop &loop) {
  std::vector<const Access *> polls = pollsIn(model, loop);
  llvm::erase_if(polls, [&](const Access *poll) { return model.objects[poll->object].isShared(); });
  bool mayBeChanged = false;
  for (const Access *poll : polls) {
    if (!poll->point.site->isAtomic() && fencesForSystem(model))
      return true;
    for (const Access &other : model.accesses) {
      if (!mayOverlap(model, *poll, other))
        continue;
      if (hasSystemScope(other))
        return true;
      mayBeChanged |= !onlyLooks(other);
    }
  }
  return !polls.empty() && !mayBeChanged;
}

} // namespace kcheck::model

#include "analyzer/model/Polls.h"

#include "analyzer/model/LoweredKernel.h"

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

} // namespace

bool waitsForOutsiders(const KernelModel &model, const llvm::Instruction &inLoop) {
  const llvm::Loop *loop = model.kernel.loops.getLoopFor(inLoop.getParent());
  const auto polls = llvm::make_filter_range(model.accesses, [&](const Access &access) {
    const llvm::Instruction *site = access.point.site;
    return loop && loop->contains(site) && access.kind != effects::AccessKind::Write &&
           (site->isAtomic() || site->isVolatile()) && !model.objects[access.object].isShared();
  });
  return !polls.empty() && llvm::none_of(polls, [&](const Access &poll) {
    return llvm::any_of(model.accesses, [&](const Access &write) {
      return mayOverlap(model, poll, write) && !onlyLooks(write);
    });
  });
}

} // namespace kcheck::model

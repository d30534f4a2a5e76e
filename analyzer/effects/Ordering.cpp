#include "analyzer/effects/Ordering.h"

#include "analyzer/effects/Effects.h"
#include "analyzer/effects/Threads.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/IntrinsicsNVPTX.h>

using namespace llvm;

namespace kcheck::effects {
namespace {

bool isAsynchronous(const Instruction &access) {
  return any_of(accessesOf(access), [](const Access &each) { return each.asynchronous; });
}

} // namespace

bool isWarpBarrier(const Instruction &instruction) {
  const auto *call = dyn_cast<CallBase>(&instruction);
  return call && call->getIntrinsicID() == Intrinsic::nvvm_bar_warp_sync;
}

std::optional<Queue> queueOf(const Instruction &access) {
  if (!isAsynchronous(access))
    return std::nullopt;
  const std::string text = describe(access);
  if (StringRef(text).contains("bulk_group"))
    return Queue::Bulk;
  return StringRef(text).starts_with("cp.async.c") ? std::optional(Queue::Plain) : std::nullopt;
}

bool isBulkCopy(const Instruction &access) {
  return isAsynchronous(access) && StringRef(describe(access)).contains("async.bulk");
}

Ordering orderingOf(const Instruction &call) {
  using Kind = Ordering::Kind;
  const std::string opcode = describe(call);
  const StringRef text = opcode;
  if (text.starts_with("fence.proxy.async") && !text.contains(".global"))
    return {Kind::ProxyFence};
  if (text.starts_with("wgmma"))
    return {Kind::WaitForMatrices};
  if (!text.starts_with("cp.async"))
    return {Kind::Release};
  if (text.contains("mbarrier"))
    return {Kind::HandOver};
  const Queue queue = text.contains("bulk") ? Queue::Bulk : Queue::Plain;
  if (text.contains("commit"))
    return {Kind::Commit, queue};
  if (text.contains("wait_all"))
    return {Kind::WaitForAll, queue};
  const auto &marker = cast<CallBase>(call);
  const auto *count = marker.arg_empty() ? nullptr : dyn_cast<ConstantInt>(marker.getArgOperand(0));
  return {Kind::WaitForGroups, queue, count ? std::optional(count->getZExtValue()) : std::nullopt,
          text.contains(".read")};
}

} // namespace kcheck::effects

#include "analyzer/effects/Threads.h"

#include "analyzer/effects/ClusterBarriers.h"
#include "analyzer/effects/Effects.h"
#include "analyzer/effects/Markers.h"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicsNVPTX.h>

using namespace llvm;

namespace kcheck::effects {
namespace {

/// What follows the prefix in the name of the declared function that an instruction calls.
std::optional<StringRef> calleeAfter(const Instruction &instruction, StringRef prefix) {
  const auto *call = dyn_cast<CallInst>(&instruction);
  const Function *callee = call ? call->getCalledFunction() : nullptr;
  if (!callee || !callee->isDeclaration() || (callee->isIntrinsic() && !callee->getIntrinsicID()))
    return std::nullopt;
  StringRef name = callee->getName();
  return name.consume_front(prefix) ? std::optional(name) : std::nullopt;
}

Combination combinationOf(StringRef operation) {
  return StringSwitch<Combination>(operation.split('.').first)
      .Cases({"add", "popc"}, Combination::Add)
      .Cases({"and", "all"}, Combination::And)
      .Cases({"or", "any"}, Combination::Or)
      .Case("xor", Combination::Xor)
      .Case("min", Combination::Min)
      .Case("max", Combination::Max)
      .Case("umin", Combination::UnsignedMin)
      .Case("umax", Combination::UnsignedMax)
      .Case("uni", Combination::Uniform)
      .Case("ballot", Combination::Ballot)
      .Default(Combination::None);
}

} // namespace

std::optional<Register> registerOf(const Instruction &instruction) {
  using Kind = Register::Kind;
  if (calleeAfter(instruction, "llvm.nvvm.is_explicit_cluster"))
    return Register{Kind::HasCluster, 0};
  const auto [name, axis] =
      calleeAfter(instruction, "llvm.nvvm.read.ptx.sreg.").value_or("").rsplit('.');
  const auto kind = StringSwitch<std::optional<Kind>>(name)
                        .Case("tid", Kind::ThreadIndex)
                        .Case("ntid", Kind::BlockSize)
                        .Case("ctaid", Kind::BlockIndex)
                        .Case("nctaid", Kind::GridSize)
                        .Case("cluster.nctaid", Kind::ClusterSize)
                        .Case("dynamic_smem_size", Kind::DynamicSharedBytes)
                        .Case("total_smem_size", Kind::TotalSharedBytes)
                        .Default(std::nullopt);
  if (!kind || axis == "w")
    return std::nullopt;
  return Register{*kind, axis.empty() ? 0 : static_cast<unsigned>(axis.front() - 'x')};
}

std::optional<Barrier> barrierOf(const Instruction &instruction) {
  std::optional<StringRef> name = calleeAfter(instruction, "llvm.nvvm.barrier.cta.");
  if (!name)
    return std::nullopt;
  const auto &call = cast<CallInst>(instruction);
  Barrier barrier{.number = call.getArgOperand(0),
                  .count = name->ends_with(".count") ? call.getArgOperand(1) : nullptr,
                  .waits = !name->starts_with("arrive"),
                  .isAligned = name->ends_with(".aligned.all")};
  if (name->consume_front("red.")) {
    barrier.vote = call.getArgOperand(call.arg_size() - 1);
    barrier.combination = combinationOf(*name);
  }
  return barrier;
}

std::optional<Exchange> exchangeOf(const Instruction &instruction) {
  const auto exchange = [&](Combination combination, unsigned mask, unsigned value) {
    const auto &call = cast<CallInst>(instruction);
    return Exchange{call.getArgOperand(mask),
                    combination == Combination::None ? nullptr : call.getArgOperand(value),
                    combination == Combination::Read ? call.getArgOperand(2) : nullptr, combination,
                    call.getCalledFunction()};
  };
  if (calleeAfter(instruction, marker::shuffle) && cast<CallInst>(instruction).arg_size() == 3)
    return exchange(Combination::Read, 0, 1);
  StringRef name = calleeAfter(instruction, "llvm.nvvm.").value_or("");
  if (name.consume_front("redux.sync."))
    return exchange(combinationOf(name), 1, 0);
  if (name.ends_with(".sync") && name.consume_front("vote."))
    return exchange(combinationOf(name), 0, 1);
  if (name.starts_with("match.") || name == "bar.warp.sync" || name == "elect.sync")
    return exchange(name.starts_with("match.any") ? Combination::Match : Combination::None, 0, 1);
  return std::nullopt;
}

bool waitsForOthers(const Instruction &instruction) {
  if (!calleeAfter(instruction, marker::ordering))
    return false;
  const std::string text = describe(instruction);
  return StringRef(text).contains("barrier") && StringRef(text).contains("wait");
}

bool waitsForCluster(const Instruction &instruction) {
  return waitsForOthers(instruction) &&
         StringRef(describe(instruction)).contains("barrier.cluster.wait");
}

bool mayReachOtherBlocks(const Instruction &instruction) {
  return StringRef(describe(instruction)).contains("shared::cluster") ||
         any_of(accessesOf(instruction), [](const Access &access) {
           return spaceOf(access.pointer->getType()) == SharedCluster;
         });
}

void emitExit(IRBuilderBase &builder) { builder.CreateIntrinsic(Intrinsic::nvvm_exit, {}); }

Value *emitAnyLane(IRBuilderBase &builder, Value *condition) {
  return builder.CreateIntrinsic(Intrinsic::nvvm_vote_any_sync, {builder.getInt32(~0U), condition});
}

void fixCluster(Function &kernel, const std::array<uint64_t, 3> &size) {
  kernel.removeFnAttr("nvvm.blocksareclusters");
  kernel.removeFnAttr("nvvm.maxclusterrank");
  kernel.addFnAttr("nvvm.cluster_dim",
                   (Twine(size[0]) + "," + Twine(size[1]) + "," + Twine(size[2])).str());
}

void limitBlock(Function &kernel, const std::array<uint64_t, 3> &size) {
  if (!kernel.hasFnAttribute("nvvm.reqntid"))
    kernel.addFnAttr("nvvm.maxntid",
                     (Twine(size[0]) + "," + Twine(size[1]) + "," + Twine(size[2])).str());
}

} // namespace kcheck::effects

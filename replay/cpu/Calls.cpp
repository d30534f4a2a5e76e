#include "replay/cpu/Calls.h"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/IR/Instructions.h>

using namespace llvm;

namespace kcheck::replay::cpu {
namespace {

using Operation = Site::Operation;

std::optional<Meeting> barrierOf(const CallBase &call, StringRef name) {
  Meeting meeting;
  meeting.operation = StringSwitch<Operation>(name)
                          .StartsWith("sync", Operation::BarrierSync)
                          .StartsWith("arrive", Operation::BarrierArrive)
                          .StartsWith("red.popc", Operation::BarrierCount)
                          .StartsWith("red.and", Operation::BarrierAnd)
                          .StartsWith("red.or", Operation::BarrierOr)
                          .Default(Operation::Halt);
  if (meeting.operation == Operation::Halt)
    return std::nullopt;
  meeting.group = call.getArgOperand(0);
  if (name.ends_with(".count"))
    meeting.selector = call.getArgOperand(1);
  if (name.starts_with("red."))
    meeting.value = call.getArgOperand(call.arg_size() - 1);
  meeting.isAligned = name.ends_with(".aligned.all");
  return meeting;
}

} // namespace

bool isExactIntrinsic(const CallBase &call) {
  using namespace Intrinsic;
  constexpr ID exact[] = {smin,
                          smax,
                          umin,
                          umax,
                          Intrinsic::abs,
                          scmp,
                          ucmp,
                          ctpop,
                          ctlz,
                          cttz,
                          bswap,
                          bitreverse,
                          fshl,
                          fshr,
                          sadd_sat,
                          ssub_sat,
                          uadd_sat,
                          usub_sat,
                          sadd_with_overflow,
                          ssub_with_overflow,
                          smul_with_overflow,
                          uadd_with_overflow,
                          usub_with_overflow,
                          umul_with_overflow,
                          fptosi_sat,
                          fptoui_sat,
                          Intrinsic::fabs,
                          Intrinsic::copysign,
                          Intrinsic::sqrt,
                          Intrinsic::fma,
                          fmuladd,
                          Intrinsic::floor,
                          Intrinsic::ceil,
                          Intrinsic::trunc,
                          Intrinsic::rint,
                          Intrinsic::nearbyint,
                          Intrinsic::round,
                          Intrinsic::roundeven,
                          Intrinsic::minnum,
                          Intrinsic::maxnum,
                          Intrinsic::minimum,
                          Intrinsic::maximum,
                          Intrinsic::minimumnum,
                          Intrinsic::maximumnum,
                          is_fpclass,
                          expect,
                          ptrmask,
                          vector_reduce_add,
                          vector_reduce_mul,
                          vector_reduce_and,
                          vector_reduce_or,
                          vector_reduce_xor,
                          vector_reduce_smin,
                          vector_reduce_smax,
                          vector_reduce_umin,
                          vector_reduce_umax};
  return is_contained(exact, call.getIntrinsicID());
}

std::optional<Meeting> meetingOf(const CallBase &call) {
  if (call.getIntrinsicID() == Intrinsic::not_intrinsic)
    return std::nullopt;
  StringRef name = call.getCalledFunction()->getName();
  name.consume_front("llvm.nvvm.");
  if (name.consume_front("barrier.cta."))
    return barrierOf(call, name);

  const Operation operation = StringSwitch<Operation>(name)
                                  .Case("shfl.sync.idx.i32", Operation::ShuffleIndex)
                                  .Case("shfl.sync.up.i32", Operation::ShuffleUp)
                                  .Case("shfl.sync.down.i32", Operation::ShuffleDown)
                                  .Case("shfl.sync.bfly.i32", Operation::ShuffleButterfly)
                                  .Case("bar.warp.sync", Operation::WarpSync)
                                  .Case("vote.all.sync", Operation::VoteAll)
                                  .Case("vote.any.sync", Operation::VoteAny)
                                  .Case("vote.uni.sync", Operation::VoteUniform)
                                  .Case("vote.ballot.sync", Operation::Ballot)
                                  .StartsWith("match.any.sync", Operation::MatchAny)
                                  .Case("redux.sync.add", Operation::ReduceAdd)
                                  .Case("redux.sync.min", Operation::ReduceMin)
                                  .Case("redux.sync.max", Operation::ReduceMax)
                                  .Case("redux.sync.umin", Operation::ReduceUnsignedMin)
                                  .Case("redux.sync.umax", Operation::ReduceUnsignedMax)
                                  .Case("redux.sync.and", Operation::ReduceAnd)
                                  .Case("redux.sync.or", Operation::ReduceOr)
                                  .Case("redux.sync.xor", Operation::ReduceXor)
                                  .Default(Operation::Halt);
  const auto argument = [&](unsigned index) {
    return index < call.arg_size() ? call.getArgOperand(index) : nullptr;
  };
  if (operation == Operation::Halt) {
    // The threads still meet; only the result is not computed.
    if (name.starts_with("match.all.sync"))
      return Meeting{Operation::WarpSync, argument(0)};
    if (name.starts_with("redux.sync."))
      return Meeting{Operation::WarpSync, argument(1)};
    return std::nullopt;
  }
  if (name.starts_with("redux."))
    return Meeting{operation, argument(1), argument(0)};
  return Meeting{operation, argument(0), argument(1), argument(2), argument(3)};
}

bool waitsForOthers(const CallBase &lowered) {
  std::string text = effects::describe(lowered);
  if (const Function *callee = lowered.getCalledFunction())
    text += callee->getName();
  return StringRef(text).contains("barrier") && StringRef(text).contains("wait");
}

} // namespace kcheck::replay::cpu

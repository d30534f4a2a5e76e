#include "analyzer/model/Butterfly.h"

#include "analyzer/effects/Threads.h"
#include "analyzer/launch/Architecture.h"

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/PatternMatch.h>

namespace kcheck::model {
namespace {

using namespace llvm;
using namespace PatternMatch;
using Shuffles = SmallVector<const Instruction *, 5>;

/// Also all the bits of a lane's number.
constexpr uint64_t lastLane = launch::warpSize - 1;

/// Combines a value with that of the lane whose number differs by the distance's bits. The two then
/// agree, and so do all that agreed before.
struct Step {
  const Instruction *shuffle;
  const Value *value, *distance;
};

const Value *withoutBitCasts(const Value *value) {
  while (const auto *cast = dyn_cast<BitCastInst>(value))
    value = cast->getOperand(0);
  return value;
}

std::optional<Step> stepOf(const Value *result) {
  const auto *combination = dyn_cast<Instruction>(result);
  if (!combination || !combination->isCommutative() || isa<CmpInst>(combination) ||
      (isa<CallBase>(combination) && cast<CallBase>(combination)->arg_size() != 2))
    return std::nullopt;
  // Each lane may fuse a product of its own into the sum.
  if (combination->getOpcode() == Instruction::FAdd && combination->hasAllowContract())
    return std::nullopt;
  for (const unsigned side : {0, 1}) {
    const Value *own = combination->getOperand(side);
    const auto *shuffle = dyn_cast<Instruction>(withoutBitCasts(combination->getOperand(1 - side)));
    const std::optional<effects::Exchange> exchange =
        shuffle ? effects::exchangeOf(*shuffle) : std::nullopt;
    if (!exchange || !exchange->lane || !match(exchange->mask, m_AllOnes()) ||
        withoutBitCasts(exchange->value) != withoutBitCasts(own))
      continue;
    // The named lane if it lies in the segment, which is the whole warp, or else the own one.
    Value *named = nullptr, *lane = nullptr, *distance = nullptr;
    if (match(exchange->lane,
              m_Select(m_SpecificICmp(CmpInst::ICMP_SLE, m_Value(named), m_SpecificInt(lastLane)),
                       m_Deferred(named), m_Value(lane))) &&
        match(named, m_Xor(m_Specific(lane), m_Value(distance))))
      return Step{shuffle, own, distance};
  }
  return std::nullopt;
}

/// The distance if it is a single bit, or else 0.
uint64_t bitOf(const Value *distance) {
  const auto *number = dyn_cast<ConstantInt>(distance);
  return number && number->getValue().isPowerOf2() ? number->getLimitedValue() & lastLane : 0;
}

Shuffles inStraightCode(const Value *result) {
  Shuffles shuffles;
  for (uint64_t bits = 0; bits != lastLane;) {
    const std::optional<Step> step = stepOf(result);
    if (!step || (bitOf(step->distance) & ~bits) == 0)
      return {};
    bits |= bitOf(step->distance);
    shuffles.push_back(step->shuffle);
    result = step->value;
  }
  return shuffles;
}

/// The single bits that the counter of `for (d = 16; d > 0; d /= 2)` goes through.
uint64_t bitsCounted(const PHINode &counter, const Loop &loop) {
  const auto *branch = dyn_cast<BranchInst>(loop.getHeader()->getTerminator());
  const auto *next =
      dyn_cast<BinaryOperator>(counter.getIncomingValueForBlock(loop.getLoopLatch()));
  CmpPredicate test;
  ConstantInt *limit = nullptr, *amount = nullptr;
  if (!branch || !branch->isConditional() || !loop.contains(branch->getSuccessor(0)) ||
      !match(branch->getCondition(), m_ICmp(test, m_Specific(&counter), m_ConstantInt(limit))) ||
      !next || !match(next, m_BinOp(m_Specific(&counter), m_ConstantInt(amount))))
    return 0;
  uint64_t bits = 0;
  auto *value = dyn_cast<ConstantInt>(counter.getIncomingValueForBlock(loop.getLoopPredecessor()));
  while (value && ICmpInst::compare(value->getValue(), limit->getValue(), test) &&
         (bitOf(value) & ~bits) != 0) {
    bits |= bitOf(value);
    value = dyn_cast_or_null<ConstantInt>(
        ConstantFoldBinaryOpOperands(next->getOpcode(), value, amount, counter.getDataLayout()));
  }
  return bits;
}

Shuffles behindLoop(const PHINode &result, const LoopInfo &loops) {
  const auto *carried =
      result.getNumIncomingValues() == 1 ? dyn_cast<PHINode>(result.getIncomingValue(0)) : nullptr;
  const Loop *loop = carried ? loops.getLoopFor(carried->getParent()) : nullptr;
  if (!loop || loop->contains(&result) || carried->getParent() != loop->getHeader() ||
      loop->getExitingBlock() != loop->getHeader() || !loop->getLoopLatch() ||
      !loop->getLoopPredecessor())
    return {};
  const Value *combination = carried->getIncomingValueForBlock(loop->getLoopLatch());
  const std::optional<Step> step = stepOf(combination);
  if (!step || step->value != carried)
    return {};
  for (const PHINode &counter : loop->getHeader()->phis())
    if (match(step->distance, m_And(m_Specific(&counter), m_SpecificInt(lastLane))) &&
        bitsCounted(counter, *loop) == lastLane)
      return {step->shuffle};
  return {};
}

} // namespace

Shuffles butterflyBehind(const Instruction &result, const LoopInfo &loops) {
  const auto *phi = dyn_cast<PHINode>(&result);
  return phi ? behindLoop(*phi, loops) : inStraightCode(&result);
}

} // namespace kcheck::model

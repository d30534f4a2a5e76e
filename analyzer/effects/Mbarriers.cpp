#include "analyzer/effects/Mbarriers.h"

#include "analyzer/effects/Effects.h"

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>

using namespace llvm;

namespace kcheck::effects {
namespace {

MbarrierAction actionOf(StringRef text) {
  using enum MbarrierAction;
  if (text.contains("_wait"))
    return text.contains(".parity") && !text.contains(".relaxed") ? TestParity : Look;
  if (text.starts_with("init"))
    return Init;
  if (text.starts_with("inval"))
    return Invalidate;
  if (text.starts_with("expect_tx"))
    return Expect;
  // A relaxed arrival publishes nothing.
  if (text.split('.').first != "arrive" || text.contains("drop") || text.contains("noComplete") ||
      text.contains(".relaxed"))
    return Other;
  return text.contains("expect_tx") ? ExpectAndArrive : Arrive;
}

/// What a value is in each round of a loop for as long as `result` has been false, or null.
Constant *whileFalse(const Loop &loop, const Value &result, Value *value, unsigned depth = 0) {
  constexpr unsigned deepest = 8;
  if (value == &result)
    return ConstantInt::getFalse(value->getType());
  auto *made = dyn_cast<Instruction>(value);
  if (!made || !loop.contains(made) || depth == deepest ||
      !isa<PHINode, SelectInst, CastInst, ICmpInst, BinaryOperator>(made))
    return dyn_cast<ConstantInt>(value);
  SmallVector<Constant *, 3> operands;
  for (Value *operand : made->operands())
    if (!operands.emplace_back(whileFalse(loop, result, operand, depth + 1)))
      return nullptr;
  if (isa<PHINode>(made))
    return all_equal(operands) ? operands.front() : nullptr;
  return dyn_cast_or_null<ConstantInt>(
      ConstantFoldInstOperands(made, operands, made->getDataLayout()));
}

} // namespace

std::optional<MbarrierOperation> mbarrierOperationOf(const Instruction &call) {
  const std::string opcode = describe(call);
  StringRef text = opcode;
  const auto &marker = cast<CallBase>(call);
  const unsigned count = marker.arg_size();
  if (!text.consume_front("mbarrier.") || count < 3)
    return std::nullopt;
  return MbarrierOperation{actionOf(text), marker.getArgOperand(count - 2),
                           marker.getArgOperand(count - 1) ==
                               ConstantInt::getTrue(call.getContext())};
}

bool retries(const Loop &loop, const Instruction &test) {
  const auto *result = dyn_cast_or_null<CallBase>(test.getNextNode());
  if (!result || classify(*result) != CallKind::Opaque || !result->getType()->isIntegerTy(1) ||
      describe(*result) != describe(test) || !loop.isInnermost())
    return false;
  for (const BasicBlock *block : loop.blocks())
    for (const Instruction &each : *block)
      if (&each != test.getPrevNode() && !accessesOf(each).empty())
        return false;
  SmallVector<Loop::Edge, 2> exits;
  loop.getExitEdges(exits);
  return all_of(exits, [&](const Loop::Edge &exit) {
    Instruction *branch = exit.first->getTerminator();
    if (isa<SwitchInst>(branch) || branch->getNumSuccessors() != 2 ||
        !branch->getOperand(0)->getType()->isIntegerTy(1))
      return false;
    const Constant *way = whileFalse(loop, *result, branch->getOperand(0));
    return way && branch->getSuccessor(way->isNullValue()) != exit.second;
  });
}

} // namespace kcheck::effects

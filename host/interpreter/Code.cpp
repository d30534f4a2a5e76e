#include "host/interpreter/Code.h"

#include "analyzer/frontend/HostCode.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

namespace kcheck::host {
namespace {

using namespace llvm;
using Blocks = SmallPtrSet<const BasicBlock *, 32>;

// A module may be followed again, when its landing pads are gone.
constexpr StringLiteral tryMetadata = "kcheck.try", handlersAttribute = "kcheck.handlers-launch";

bool catches(const InvokeInst &call) {
  const BasicBlock *pad = call.getUnwindDest();
  const auto terminates = [](const Instruction &instruction) {
    const auto *inner = dyn_cast<CallInst>(&instruction);
    return inner && inner->getCalledOperand()->getName() == "__clang_call_terminate";
  };
  return call.getFunction()->getSubprogram() && pad->getLandingPadInst()->getNumClauses() > 0 &&
         none_of(*pad, terminates);
}

/// The blocks that follow `start` without going through `barrier`.
Blocks reachedFrom(const BasicBlock &start, const BasicBlock *barrier) {
  Blocks reached;
  SmallVector<const BasicBlock *> pending(successors(&start));
  while (!pending.empty())
    if (const BasicBlock *block = pending.pop_back_val();
        block != barrier && reached.insert(block).second)
      append_range(pending, successors(block));
  return reached;
}

/// Returns whether a launch may follow where an exception is caught.
bool dropLandingPads(Function &function, const Codes &codes) {
  SmallVector<InvokeInst *> invokes;
  bool hasHandler = false, mayLaunch = false;
  for (BasicBlock &block : function)
    if (auto *invoke = dyn_cast<InvokeInst>(block.getTerminator())) {
      invokes.push_back(invoke);
      hasHandler |= catches(*invoke);
      mayLaunch =
          mayLaunch || (catches(*invoke) &&
                        codes.mayLaunch(to_vector(reachedFrom(*invoke->getUnwindDest(), nullptr))));
    }
  MDNode *mark = MDNode::get(function.getContext(), {});
  for (InvokeInst *invoke : invokes) {
    const bool isCaught = catches(*invoke);
    changeToCall(invoke)->setMetadata(tryMetadata, isCaught ? mark : nullptr);
  }
  // A path ends where an exception is made, and that call does not throw.
  for (Instruction &instruction : instructions(function))
    if (const auto *call = dyn_cast<CallInst>(&instruction);
        hasHandler && call && call->getCalledOperand()->getName() == "__cxa_allocate_exception")
      instruction.setMetadata(tryMetadata, mark);
  EliminateUnreachableBlocks(function);
  return mayLaunch;
}

bool returns(const Blocks &blocks) {
  return any_of(blocks, [](auto *block) { return isa<ReturnInst>(block->getTerminator()); });
}

/// Whether it is computed afresh in each round, but always the same.
bool isSteady(const Loop &loop, const llvm::Value *value) {
  if (loop.isLoopInvariant(value))
    return true;
  return (isa<CastInst, BinaryOperator>(value)) &&
         all_of(cast<Instruction>(value)->operands(),
                [&](const llvm::Value *operand) { return isSteady(loop, operand); });
}

/// What the header's branch holds against a bound, if anything.
const llvm::Value *testedBy(const Loop &loop) {
  const auto *branch = dyn_cast<BranchInst>(loop.getHeader()->getTerminator());
  const auto *test =
      branch && branch->isConditional() ? dyn_cast<ICmpInst>(branch->getCondition()) : nullptr;
  if (!test || test->isEquality() || test->getParent() != loop.getHeader())
    return nullptr;
  const llvm::Value *tested = test->getOperand(0);
  return isa<SExtInst, ZExtInst>(tested) ? cast<Instruction>(tested)->getOperand(0) : tested;
}

const Instruction *stepOf(const Loop &loop, const PHINode &phi) {
  const auto *step = dyn_cast<Instruction>(phi.getIncomingValueForBlock(loop.getLoopLatch()));
  const bool adds = step && step->getNumOperands() == 2 &&
                    (step->getOpcode() == Instruction::Add ||
                     step->getOpcode() == Instruction::Sub || isa<GetElementPtrInst>(step));
  return adds && step->getOperand(0) == &phi && isSteady(loop, step->getOperand(1)) ? step
                                                                                    : nullptr;
}

} // namespace

Code::Code(Function &function, const Codes &codes)
    : function(function), isStub(!frontend::kernelLaunchedBy(function).empty()) {
  if (dropLandingPads(function, codes))
    function.addFnAttr(handlersAttribute);
  handlersMayLaunch = function.hasFnAttribute(handlersAttribute);
  dominators.recalculate(function);
  // What a reference was bound to can be promoted only after the reference.
  for (SmallVector<AllocaInst *> variables;; variables.clear()) {
    for (Instruction &instruction : function.getEntryBlock())
      if (auto *variable = dyn_cast<AllocaInst>(&instruction);
          variable && isAllocaPromotable(variable))
        variables.push_back(variable);
    if (variables.empty())
      break;
    PromoteMemToReg(variables, dominators);
  }
  loops.analyze(dominators);
  for (const Argument &argument : function.args())
    slots.try_emplace(&argument, slots.size());
  for (const Instruction &instruction : instructions(function))
    if (!instruction.getType()->isVoidTy())
      slots.try_emplace(&instruction, slots.size());
}

bool Code::isInTryBlock(const Instruction &call) { return call.hasMetadata(tryMetadata); }

const Code::Region &Code::regionAfter(const BasicBlock &start, bool leavesLoop) {
  const auto [entry, isNew] = regions.try_emplace({&start, leavesLoop});
  Region &region = entry->second;
  if (!isNew)
    return region;
  if (order.empty())
    append_range(order, ReversePostOrderTraversal<const Function *>(&function));
  const Loop *loop = leavesLoop ? loops.getLoopFor(&start) : nullptr;
  Blocks inside = reachedFrom(start, nullptr);
  const Blocks all = inside;
  // A function may also end by calling exit().
  const bool canReturn = returns(all);
  for (const BasicBlock *candidate : order) {
    if (candidate == &start || !all.contains(candidate) || (loop && loop->contains(candidate)))
      continue;
    Blocks before = reachedFrom(start, candidate);
    if (canReturn ? !returns(before) && before.size() < inside.size()
                  : before.size() < inside.size() && none_of(before, [](const BasicBlock *block) {
                      return succ_empty(block);
                    })) {
      inside = std::move(before);
      region.exit = candidate;
    }
  }
  Blocks seen{&start};
  for (const BasicBlock *block : order)
    if (inside.contains(block)) {
      region.blocks.push_back(block);
      seen.insert(block);
      region.hasCycle |= any_of(successors(block), [&](auto *next) { return seen.contains(next); });
    }
  return region;
}

std::vector<Code::Counter> Code::countersOf(const Loop &loop) {
  std::vector<Counter> counters;
  for (const PHINode &phi : loop.getHeader()->phis())
    if (const Instruction *step = loop.getLoopLatch() ? stepOf(loop, phi) : nullptr)
      counters.insert(&phi == testedBy(loop) ? counters.begin() : counters.end(), {&phi, step});
  return counters;
}

bool Code::isCounted(const Loop &loop) {
  const BasicBlock *header = loop.getHeader();
  const std::vector<Counter> counters = countersOf(loop);
  if (counters.empty() || counters.front().phi != testedBy(loop) ||
      counters.front().phi->getType()->isPointerTy() ||
      header->getTerminator()->getSuccessor(1) != regionAfter(*header, true).exit)
    return false;
  SmallVector<Loop::Edge> exits;
  loop.getExitEdges(exits);
  for (const auto &[from, to] : exits)
    if (from != header &&
        (isa<ReturnInst>(to->getTerminator()) || returns(reachedFrom(*to, nullptr))))
      return false;
  return true;
}

Codes::Codes(Module &module, function_ref<bool(const Function &)> isHarmless) : module(module) {
  SmallVector<const Function *> pending;
  const auto add = [&](const Function *function) {
    if (launching.insert(function).second)
      pending.push_back(function);
  };
  const auto isIndirect = [](const Instruction &instruction) {
    const auto *call = dyn_cast<CallBase>(&instruction);
    return call && !isa<Function>(call->getCalledOperand());
  };
  const auto addCallers = [&] {
    while (!pending.empty())
      for (const User *user : pending.pop_back_val()->users())
        if (const auto *instruction = dyn_cast<Instruction>(user))
          add(instruction->getFunction());
  };
  for (const Function &function : module)
    if (function.isDeclaration() ? !function.isIntrinsic() && !isHarmless(function)
                                 : function.hasFnAttribute(handlersAttribute))
      add(&function);
  addCallers();
  // A kernel is called only after its launch has been configured, which counts as the launch.
  pointersMayLaunch = any_of(launching, [](const Function *function) {
    return frontend::kernelLaunchedBy(*function).empty() && function->hasAddressTaken();
  });
  for (const Function &function : module)
    if (pointersMayLaunch && any_of(instructions(function), isIndirect))
      add(&function);
  addCallers();
}

Code &Codes::of(Function &function) {
  std::unique_ptr<Code> &code = codes[&function];
  if (!code)
    code = std::make_unique<Code>(function, *this);
  return *code;
}

bool Codes::mayLaunch(const Instruction &instruction) const {
  const auto *call = dyn_cast<CallBase>(&instruction);
  const auto launches = [&](const llvm::Value *operand) {
    return isa<Function>(operand) && mayLaunch(*cast<Function>(operand));
  };
  return call && ((pointersMayLaunch && !isa<Function>(call->getCalledOperand())) ||
                  any_of(call->operands(), launches));
}

bool Codes::mayLaunch(ArrayRef<const BasicBlock *> blocks) const {
  return any_of(blocks, [&](const BasicBlock *block) {
    return any_of(*block, [&](const Instruction &instruction) { return mayLaunch(instruction); });
  });
}

bool Codes::mayLaunchAfter(const Instruction &instruction) const {
  for (const Instruction *next = instruction.getNextNode(); next; next = next->getNextNode())
    if (mayLaunch(*next))
      return true;
  const auto [entry, isNew] = launchesAfterBlock.try_emplace(instruction.getParent());
  if (isNew)
    entry->second = mayLaunch(to_vector(reachedFrom(*instruction.getParent(), nullptr)));
  return entry->second;
}

} // namespace kcheck::host

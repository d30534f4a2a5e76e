#include "replay/gpu/Hoisting.h"

#include "replay/gpu/LoopRanges.h"

#include <llvm/Analysis/BranchProbabilityInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace kcheck::replay::gpu {
namespace {

/// A value that is zero, or an i1 that is set, in every round.
using Fact = PointerIntPair<Value *, 1, bool>;

/// Finds conditions, known before a loop, under which values are zero in all its rounds.
class Zeros {
public:
  Zeros(Loop &loop, LoopRanges &ranges) : loop(loop), ranges(ranges) {}

  /// With `isSet`, that an i1 is true. If it returns false, nothing was added.
  bool require(Value *value, bool isSet = false) {
    const size_t conditionCount = ranges.conditions.size(), factCount = facts.size();
    // A phi that is met again is taken from the round before.
    if (!facts.insert({value, isSet}))
      return true;
    if (stepsLeft-- > 0 && derive(value, isSet))
      return true;
    ranges.conditions.truncate(conditionCount);
    while (facts.size() > factCount)
      facts.pop_back();
    return false;
  }

  SetVector<Fact> facts;

private:
  /// What stays the same is tried last, since nothing says beforehand that it is not the other way.
  bool requireEither(Value *first, Value *second, bool isSet) {
    if (loop.isLoopInvariant(first) ||
        match(first,
              m_SpecificICmp(isSet ? CmpInst::ICMP_NE : CmpInst::ICMP_EQ, m_Value(), m_Zero())))
      std::swap(first, second);
    return require(first, isSet) || (!loop.isLoopInvariant(second) && require(second, isSet));
  }

  bool deriveComparison(const ICmpInst &test, bool isSet) {
    const CmpInst::Predicate predicate = isSet ? test.getPredicate() : test.getInversePredicate();
    if (predicate == CmpInst::ICMP_EQ && match(test.getOperand(1), m_Zero()) &&
        require(test.getOperand(0)))
      return true;
    return ranges.requireAlways(predicate, test.getOperand(0), test.getOperand(1));
  }

  bool derive(Value *value, bool isSet) {
    if (!value->getType()->isIntegerTy())
      return false;
    if (loop.isLoopInvariant(value))
      return ranges.require(isSet ? value : ranges.builder.CreateIsNull(value));
    Value *first = nullptr, *second = nullptr, *condition = nullptr;
    WithOverflowInst *operation = nullptr;
    const bool isTruth = value->getType()->isIntegerTy(1);
    if (auto *phi = dyn_cast<PHINode>(value))
      return all_of(phi->incoming_values(), [&](Value *each) { return require(each, isSet); });
    if (isTruth && match(value, m_Not(m_Value(first))))
      return require(first, !isSet);
    if (match(value, m_LogicalAnd(m_Value(first), m_Value(second))))
      return isSet ? require(first, true) && require(second, true)
                   : requireEither(first, second, false);
    if (match(value, m_CombineOr(m_LogicalOr(m_Value(first), m_Value(second)),
                                 m_CombineOr(m_Or(m_Value(first), m_Value(second)),
                                             m_UMax(m_Value(first), m_Value(second))))))
      return isSet ? requireEither(first, second, true) : require(first) && require(second);
    if (match(value, m_Select(m_Value(condition), m_Value(first), m_Value(second)))) {
      const bool keepsFirst = require(first, isSet), keepsSecond = require(second, isSet);
      return (keepsFirst && keepsSecond) ||
             ((keepsFirst || keepsSecond) && require(condition, keepsFirst));
    }
    if (match(value, m_ZExtOrSExt(m_Value(first))))
      return require(first);
    if (match(value, m_ExtractValue<1>(m_WithOverflowInst(operation))))
      return !isSet && ranges.requireNoOverflow(*operation);
    if (const auto *test = dyn_cast<ICmpInst>(value))
      return deriveComparison(*test, isSet);
    return !isTruth &&
           ranges.requireAlways(CmpInst::ICMP_EQ, value, ConstantInt::get(value->getType(), 0));
  }

  Loop &loop;
  LoopRanges &ranges;
  int stepsLeft = 20'000;
};

/// Threads that take different copies of a loop cannot meet in it.
bool meetsOthers(const Instruction &instruction) {
  const auto *call = dyn_cast<CallBase>(&instruction);
  const auto *ptx = call ? dyn_cast<InlineAsm>(call->getCalledOperand()) : nullptr;
  if (!ptx)
    return call && (call->isConvergent() || call->cannotDuplicate()) && !call->doesNotReturn() &&
           !call->hasFnAttr(Attribute::Cold);
  return any_of(std::array{"sync", "bar", "activemask", "vote", "shfl", "mma"},
                [&](const char *word) { return StringRef(ptx->getAsmString()).contains(word); });
}

class Hoister {
public:
  Hoister(Function &function, FunctionAnalysisManager &analyses)
      : loops(analyses.getResult<LoopAnalysis>(function)),
        dominators(analyses.getResult<DominatorTreeAnalysis>(function)),
        evolution(analyses.getResult<ScalarEvolutionAnalysis>(function)),
        chances(analyses.getResult<BranchProbabilityAnalysis>(function)) {}

  /// The test for a loop that is to be copied, and what then holds in the copy.
  struct Version {
    Loop *loop;
    Value *isSafe;
    std::vector<Fact> facts;
  };

  void plan(Loop &loop) {
    if (std::optional<Version> version = versionOf(loop))
      versions.push_back(std::move(*version));
    else
      for (Loop *inner : loop)
        plan(*inner);
  }

  void copy(const Version &version);

  LoopInfo &loops;
  std::vector<Version> versions;

private:
  std::optional<Version> versionOf(Loop &loop);

  DominatorTree &dominators;
  ScalarEvolution &evolution;
  const BranchProbabilityInfo &chances;
};

std::optional<Hoister::Version> Hoister::versionOf(Loop &loop) {
  constexpr unsigned fewRounds = 4;
  const unsigned mostRounds = evolution.getSmallConstantMaxTripCount(&loop);
  if (!loop.isLoopSimplifyForm() || !loop.isSafeToClone() ||
      (mostRounds != 0 && mostRounds < fewRounds) ||
      any_of(loop.blocks(), [](const BasicBlock *block) { return any_of(*block, meetsOthers); }))
    return std::nullopt;
  LoopRanges ranges(loop, evolution);
  Zeros zeros(loop, ranges);
  // Which branches are taken for checks bears only on speed.
  const BranchProbability rare(1, 200);
  for (BasicBlock *block : loop.blocks()) {
    auto *branch = dyn_cast<BranchInst>(block->getTerminator());
    if (!branch || !branch->isConditional() || loops.getLoopFor(block)->getLoopLatch() == block)
      continue;
    for (const unsigned side : {0, 1})
      if (chances.getEdgeProbability(block, side) < rare &&
          !zeros.require(branch->getCondition(), side == 1) && loops.getLoopFor(block) != &loop)
        return std::nullopt;
  }
  if (zeros.facts.empty())
    return std::nullopt;
  Value *isSafe = ranges.builder.getTrue();
  for (Value *condition : ranges.conditions)
    isSafe = ranges.builder.CreateAnd(isSafe, ranges.builder.CreateFreeze(condition));
  return Version{&loop, isSafe, {zeros.facts.begin(), zeros.facts.end()}};
}

void Hoister::copy(const Version &version) {
  Loop &loop = *version.loop;
  formLCSSARecursively(loop, dominators, &loops, nullptr);
  BasicBlock *fork = loop.getLoopPreheader();
  BasicBlock *checked = SplitBlock(fork, fork->getTerminator(), &dominators, &loops);
  ValueToValueMapTy copies;
  SmallVector<BasicBlock *> blocks;
  cloneLoopWithPreheader(checked, fork, &loop, copies, ".safe", &loops, &dominators, blocks);
  remapInstructionsInBlocks(blocks, copies);
  const auto copyOf = [&](Value *value) -> Value * {
    Value *found = copies.lookup(value);
    return found ? found : value;
  };
  ReplaceInstWithInst(fork->getTerminator(), BranchInst::Create(cast<BasicBlock>(copyOf(checked)),
                                                                checked, version.isSafe));
  SmallVector<BasicBlock *> exits;
  loop.getUniqueExitBlocks(exits);
  for (BasicBlock *exit : exits)
    for (PHINode &phi : exit->phis())
      for (unsigned i = 0, count = phi.getNumIncomingValues(); i < count; ++i)
        phi.addIncoming(copyOf(phi.getIncomingValue(i)),
                        cast<BasicBlock>(copyOf(phi.getIncomingBlock(i))));

  for (const auto [value, isSet] : version.facts) {
    Constant *known = ConstantInt::get(value->getType(), isSet);
    for (BasicBlock *block : blocks)
      if (auto *branch = dyn_cast<BranchInst>(block->getTerminator());
          branch && branch->isConditional() && branch->getCondition() == value)
        branch->setCondition(known);
    if (Value *own = copies.lookup(value); own && own != known && isa<Instruction>(own))
      own->replaceAllUsesWith(known);
  }
  dominators.recalculate(*fork->getParent());
}

} // namespace

PreservedAnalyses HoistChecks::run(Function &function, FunctionAnalysisManager &analyses) {
  Hoister hoister(function, analyses);
  for (Loop *loop : hoister.loops)
    hoister.plan(*loop);
  for (const Hoister::Version &version : hoister.versions)
    hoister.copy(version);
  return PreservedAnalyses::none();
}

} // namespace kcheck::replay::gpu

// Code whose way is not known, and loops that are not run to their end.

#include "host/interpreter/Interpreter.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Support/SaveAndRestore.h>

namespace kcheck::host {

using namespace llvm;
using Kind = Value::Kind;

namespace {

constexpr unsigned mostGuesses = 5, mostPasses = 100;
/// How often a loop may split the path. One that doubles a size ends within the first number.
constexpr size_t splitsForArithmetic = 66, splitsForWork = 2;
constexpr uint64_t stepsInLaunchLoop = 20'000'000;

bool onlyComputes(const Loop &loop) {
  return none_of(loop.blocks(), [](const BasicBlock *block) {
    return any_of(*block,
                  [](const Instruction &instruction) { return isa<StoreInst>(instruction); });
  });
}

} // namespace

void Interpreter::set(Frame &frame, const llvm::Value &target, Value value, bool joins) {
  if (target.getType()->isVoidTy())
    return;
  Value &slot = frame.slots[frame.code.slots.lookup(&target)];
  if (joins && value.is(Kind::Unwritten))
    return;
  if (joins && !slot.is(Kind::Unwritten))
    value = join(slot, value, here());
  if (joins && slot != value)
    hasChanged = true;
  slot = std::move(value);
}

const BasicBlock *Interpreter::branchOnUnknown(Frame &frame, const Block &block,
                                               const Edges &ways) {
  hasTestedData = true;
  ++stepsOnData;
  if (const Loop *loop = launchLoopLeftBy(frame, block, ways))
    return leaveOrStay(frame, *loop, block, ways);
  const auto isInLoop = [](const Frame *each) {
    return each->code.loops.getLoopFor(each->current->getParent()) != nullptr;
  };
  // Launches keep more of their arguments on paths of their own.
  if (summaries == 0 && guesses < mostGuesses && none_of(frames, isInLoop) &&
      codes.mayLaunch(frame.code.regionAfter(block, false).blocks)) {
    ++guesses;
    ++doubts;
    const auto *way = ways.begin();
    while (way + 1 != ways.end() && !paths.tryBoth())
      ++way;
    enter(frame, &block, **way);
    return *way;
  }
  return summarise(frame, block, ways);
}

const BasicBlock *Interpreter::atLoopHeader(Frame &frame, const Block *from, const Block &header) {
  const Loop &loop = *frame.code.loops.getLoopFor(&header);
  const auto [entry, isNew] = frame.loops.try_emplace(&header);
  if (isNew || !loop.contains(from)) {
    entry->second = {budget.stepsLeft, paths.splits(), distinctLaunches, stepsOnData,
                     integerStores};
    return &header;
  }
  if (entry->second.isOpenEnded)
    return generalise(frame, loop);
  const uint64_t steps = entry->second.stepsLeft - budget.stepsLeft;
  const size_t splits = paths.splits() - entry->second.splits;
  const bool launchesMany = distinctLaunches - entry->second.launches >= budget.launchesInLoop;
  const bool worksOnData =
      stepsOnData - entry->second.stepsOnData > 8 * (integerStores - entry->second.integerStores);
  const uint64_t mostSteps = worksOnData || (steps >= Budget::fewSteps && !stillMatters())
                                 ? Budget::fewSteps
                                 : budget.stepsInLoop;
  if (steps < mostSteps && splits < splitsForWork && !launchesMany)
    return &header;

  const bool launches = codes.mayLaunch(loop.getBlocks());
  const bool isLong = launchesMany || steps >= (launches ? stepsInLaunchLoop : mostSteps);
  // Only the user's loops run as often as a size says; the stand-in's go over axes.
  const bool maySplitOn = splits >= splitsForWork && frame.code.function.getSubprogram();
  if (!isLong && !maySplitOn && splits < splitsForArithmetic)
    return &header;
  const bool hasSymbolicCount =
      frame.code.isCounted(loop) &&
      any_of(llvm::cast<Instruction>(header.getTerminator()->getOperand(0))->operands(),
             [&](const llvm::Value *side) { return valueOf(&frame, side).is(Kind::Symbol); });
  budget.hasCutLoop |= isLong && (launches || !worksOnData) && stillMatters();
  if (launches && summaries == 0 && (isLong || hasSymbolicCount || splits >= splitsForArithmetic))
    return generalise(frame, loop);
  if (!isLong && splits < splitsForArithmetic && (!hasSymbolicCount || onlyComputes(loop)))
    return &header;
  return summarise(frame, header, {});
}

/// Without `ways`, the start is a loop's header that has yet to be run.
const BasicBlock *Interpreter::summarise(Frame &frame, const Block &start, const Edges &ways) {
  const Code::Region &region = frame.code.regionAfter(start, ways.empty());
  const SaveAndRestore doubting(doubts, doubts + 1), summarising(summaries, summaries + 1);
  const SaveAndRestore launching(summaryMayLaunch, mayStillLaunch());
  const SaveAndRestore doubtful(memory.doubtfulBelow);
  const SaveAndRestore changed(hasChanged);
  unsigned leastChanged = memory.leastChanged;

  // What does not dominate the start is computed anew before it is used.
  for (const Block *block : region.blocks)
    if (!frame.code.dominators.dominates(block, &start))
      for (const Instruction &instruction : *block)
        set(frame, instruction, {}, false);

  SmallSetVector<std::pair<const Block *, const Block *>, 16> edges;
  SmallPtrSet<const Block *, 16> reached;
  const auto take = [&](const Block &from, const Edges &targets) {
    for (const Block *to : targets) {
      hasChanged |= edges.insert({&from, to});
      if (to == region.exit)
        continue;
      reached.insert(to);
      enter(frame, &from, *to, true);
    }
  };
  if (ways.empty())
    reached.insert(&start);
  take(start, ways);

  bool returns = false;
  for (unsigned pass = 0;; ++pass) {
    if (pass == mostPasses)
      throw Stuck{reason::unmodelledHostCode, "a loop of the host code does not settle"};
    const unsigned objects = memory.leastChanged = memory.size();
    hasChanged = false;
    for (const Block *block : region.blocks) {
      if (!reached.contains(block))
        continue;
      memory.doubtfulBelow = memory.size();
      try {
        for (const Instruction &instruction : make_range(block->getFirstNonPHIIt(), block->end())) {
          count(frame, instruction);
          if (!instruction.isTerminator())
            set(frame, instruction, execute(frame, instruction), true);
        }
        const Edges targets = waysOut(frame, *block->getTerminator());
        returns |= targets.empty();
        take(*block, targets);
      } catch (const Stuck &) {
        noteStuck();
        throw;
      } catch (const Refusal &) {
        hasTestedData = true;
        ++possibleEnds;
      } catch (const Finished &) {
        hasTestedData = true;
        ++possibleEnds;
      }
    }
    leastChanged = std::min(leastChanged, memory.leastChanged);
    if (!region.hasCycle || (!hasChanged && memory.leastChanged >= objects))
      break;
  }
  memory.leastChanged = leastChanged;

  if (returns)
    return nullptr;
  SmallVector<const Block *> sources;
  for (const auto &[from, to] : edges)
    if (to == region.exit)
      sources.push_back(from);
  if (sources.empty())
    throw Finished();
  SmallVector<Value> incoming;
  for (const PHINode &phi : region.exit->phis()) {
    Value &all = incoming.emplace_back();
    for (const Block *from : sources)
      if (const Value one = valueOf(&frame, phi.getIncomingValueForBlock(from));
          !one.is(Kind::Unwritten))
        all = all.is(Kind::Unwritten) ? one : join(all, one, here());
  }
  for (auto [phi, value] : zip_equal(region.exit->phis(), incoming))
    set(frame, phi, std::move(value), false);
  return region.exit;
}

} // namespace kcheck::host

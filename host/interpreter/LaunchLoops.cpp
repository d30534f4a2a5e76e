// Loops that launch, and are not run to their end.
//
// Rounds are run two at a time, since programs swap their buffers, and the state is made vaguer
// until it stands for the start of every such pair. From there, one path makes the launches of an
// arbitrary pair, whose number is a dim, and others leave the loop.

#include "host/interpreter/Arithmetic.h"
#include "host/interpreter/Interpreter.h"

#include <llvm/Support/SaveAndRestore.h>

namespace kcheck::host {

using namespace llvm;
using Kind = Value::Kind;

const Loop *Interpreter::launchLoopLeftBy(Frame &frame, const Block &block, const Edges &ways) {
  const Loop *loop = frame.code.loops.getLoopFor(&block);
  if (!loop || summaries > 0 || ways.size() != 2 ||
      loop->contains(ways.front()) == loop->contains(ways.back()))
    return nullptr;
  // A way that only ends the program leaves the others to meet inside.
  const Block *meeting = frame.code.regionAfter(block, false).exit;
  return (!meeting || !loop->contains(meeting)) && codes.mayLaunch(loop->getBlocks()) ? loop
                                                                                      : nullptr;
}

const BasicBlock *Interpreter::leaveOrStay(Frame &frame, const Loop &loop, const Block &block,
                                           const Edges &ways) {
  LoopEntry &entry = frame.loops[loop.getHeader()];
  const bool leaves = entry.mayLeave && paths.tryBoth();
  const Block *way = loop.contains(ways.front()) != leaves ? ways.front() : ways.back();
  entry.isOpenEnded = true;
  if (&block != loop.getHeader() && frame.code.isCounted(loop))
    ++possibleEnds;
  // Sooner or later the program gets to what follows the loop.
  if (leaves ? way != frame.code.regionAfter(*loop.getHeader(), true).exit : !launchesAreCovered)
    ++doubts;
  enter(frame, &block, *way);
  return way;
}

const BasicBlock *Interpreter::runRound(Frame &frame, const Loop &loop) {
  const Block *block = loop.getHeader();
  do {
    const Block *from = block;
    block = step(frame, *from);
    if (block && block != loop.getHeader() && loop.contains(block) &&
        frame.code.loops.isLoopHeader(block))
      block = atLoopHeader(frame, from, *block);
  } while (block && block != loop.getHeader() && loop.contains(block));
  return block;
}

bool Interpreter::settle(Frame &frame, const Loop &loop) {
  constexpr unsigned mostPasses = 50;
  const Block *header = loop.getHeader();
  const SaveAndRestore covering(launchesAreCovered, true);
  const SaveAndRestore tested(hasTestedData);
  const SaveAndRestore doubting(doubts, doubts + 1);
  const SaveAndRestore result(frame.result);
  frame.loops[header].mayLeave = false;

  const auto comesBack = [&] {
    try {
      return runRound(frame, loop) == header;
    } catch (const Refusal &) {
      return false;
    } catch (const Finished &) {
      return false;
    }
  };
  for (unsigned pass = 0; pass < mostPasses; ++pass) {
    SmallVector<Value> before;
    for (const PHINode &phi : header->phis())
      before.push_back(valueOf(&frame, &phi));
    const Memory::Snapshot snapshot = memory.snapshot();
    const auto registersGrow = [&](bool keeps) {
      bool grows = false;
      for (const auto &[phi, old] : zip_equal(header->phis(), before)) {
        const Value now = valueOf(&frame, &phi);
        const Value both = old.is(Kind::Unwritten)   ? now
                           : now.is(Kind::Unwritten) ? old
                                                     : join(old, now, here());
        grows |= both != old;
        if (keeps)
          set(frame, phi, both, false);
      }
      return grows;
    };

    const bool hasOneRound = comesBack();
    const bool alternates = hasOneRound && (registersGrow(false) || memory.exceeds(snapshot));
    if (!hasOneRound || !comesBack()) {
      memory.restore(snapshot);
      for (const auto &[phi, old] : zip_equal(header->phis(), before))
        set(frame, phi, old, false);
      return alternates;
    }
    const bool memoryGrows = memory.absorb(snapshot);
    if (!registersGrow(true) && !memoryGrows)
      return alternates;
  }
  throw Stuck{reason::unmodelledHostCode, "a loop of the host code does not settle"};
}

/// Narrows the path to rounds in which the tested counter has not wrapped. Returns whether the
/// loop then gets to each round that passes its test.
bool Interpreter::countsSteadily(const Code::Counter &counter, const Value &first,
                                 const Value &stride, Term rounds) {
  const auto *test = llvm::cast<ICmpInst>(counter.phi->getParent()->getTerminator()->getOperand(0));
  const unsigned width = widthOf(counter.phi->getType());
  const bool rises = ICmpInst::isLT(test->getPredicate()) || ICmpInst::isLE(test->getPredicate());
  const auto isPlain = [](const Value &value) { return value.isExact() && value.object == 0; };
  if (width == 0 || !isPlain(first) || !isPlain(stride))
    return false;
  const Term amount = paths.asSigned(stride, width);
  const bool isSigned = llvm::cast<OverflowingBinaryOperator>(counter.step)->hasNoSignedWrap();
  const Term fits = inRange(
      (isSigned ? paths.asSigned(first, width) : paths.asUnsigned(first, width)) + amount * rounds,
      isSigned ? Interval::ofSigned(width) : Interval::ofUnsigned(width));
  // The round in which a signed counter overflows is reported, and so is the last. One that goes by
  // ones meets its bound before it wraps.
  const bool cannotWrap = isSigned || (amount.isNumber(rises ? 1 : -1) && test->isUnsigned() &&
                                       CmpInst::isStrictPredicate(test->getPredicate()) &&
                                       test->getOperand(0) == counter.phi);
  if (cannotWrap)
    paths.assume(fits);
  return (cannotWrap || paths.decide(fits)) &&
         paths.decide(nonNegative(amount * (rises ? 1 : -1) - 1));
}

const BasicBlock *Interpreter::generalise(Frame &frame, const Loop &loop) {
  const Block *header = loop.getHeader();
  const std::vector<Code::Counter> counters = Code::countersOf(loop);
  SmallVector<std::pair<Value, Value>> startsAndSteps;
  for (const auto &[phi, step] : counters) {
    const auto *element = dyn_cast<GEPOperator>(step);
    Value amount = element ? offsetOf(&frame, *element) : valueOf(&frame, step->getOperand(1));
    if (step->getOpcode() == Instruction::Sub)
      amount =
          integerOperation(paths, Instruction::Sub, Value::of(0), amount, widthOf(phi->getType()));
    startsAndSteps.emplace_back(valueOf(&frame, phi), amount);
  }
  for (const auto &[counter, line] : zip_equal(counters, startsAndSteps))
    set(frame, *counter.phi, Value::unknown(here()).in(line.first.object), false);
  const unsigned endsBefore = possibleEnds;
  const unsigned period = settle(frame, loop) ? 2 : 1;
  // An earlier round may have ended the program.
  if (possibleEnds != endsBefore)
    ++doubts;

  if (launchesAreCovered || !paths.tryBoth()) {
    const SaveAndRestore covering(launchesAreCovered, true);
    frame.loops[header].mayLeave = true;
    doubts += period - 1;
    for (unsigned i = 0; i < period; ++i)
      if (const Block *next = runRound(frame, loop); next != header)
        return next;
    throw Finished();
  }

  // No program lives to see more rounds.
  const Int most = counters.empty() ? 0 : pow2(60);
  const Term earlier =
      paths.choose(rounds++ == 0 ? "round" : "round" + std::to_string(rounds), {0, most}) * period;
  for (const auto &[counter, line] : zip_equal(counters, startsAndSteps)) {
    const unsigned bits = widthOf(counter.phi->getType());
    const Value way =
        integerOperation(paths, Instruction::Mul, line.second, Value::of(earlier, bits), bits);
    set(frame, *counter.phi,
        counter.phi->getType()->isPointerTy()
            ? advanced(paths, line.first, way)
            : integerOperation(paths, Instruction::Add, line.first, way, bits),
        false);
  }
  if (!frame.code.isCounted(loop) || !countsSteadily(counters.front(), startsAndSteps.front().first,
                                                     startsAndSteps.front().second, earlier))
    ++doubts;
  for (unsigned i = 0; i < period && runRound(frame, loop) == header; ++i)
    if (frame.code.isCounted(loop) && valueOf(&frame, counters.front().phi).overflow) {
      library.reportFault("index-overflow", "the signed counter of a loop that launches overflows");
      break;
    }
  throw Finished();
}

} // namespace kcheck::host

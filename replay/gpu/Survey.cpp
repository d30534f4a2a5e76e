#include "replay/gpu/Survey.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>

using namespace llvm;
using kcheck::effects::CallKind;

namespace kcheck::replay::gpu {
namespace {

class Surveyor {
public:
  Surveyor(const Function &lowered, Program &program) : flow(lowered), program(program) {}

  Meaning describe(Instruction &instruction, ArrayRef<const Instruction *> parts, bool isChecked,
                   bool isInLoop) {
    Meaning meaning{parts.front()};
    meaning.isChecked = isChecked && (!effects::isSignedArithmetic(instruction) ||
                                      flow.mayOverflow(*meaning.lowered));
    SmallVector<std::pair<const Instruction *, unsigned>> accesses;
    SmallVector<const Instruction *> requirements;
    for (const Instruction *part : parts) {
      if (effects::requirementOf(*part))
        requirements.push_back(part);
      if (const auto convergence = effects::convergenceOf(*part))
        meaning.togetherThreads = convergence->threads;
      meaning.readsOtherLanes |= effects::exchangeOf(*part).has_value();
      for (unsigned i = 0; i < effects::accessesOf(*part).size(); ++i)
        accesses.emplace_back(part, i);
      meaning.isGuard |= instruction.isTerminator() && flow.isGuard(*part);
      meaning.mayPoll |= isInLoop && (part->isAtomic() || part->isVolatile()) && flow.feeds(*part);
      if (const auto *call = dyn_cast<CallBase>(part))
        describeCall(instruction, *call, meaning);
    }
    if (accesses.empty() && requirements.empty())
      return meaning;

    const auto footprint = effects::emitFootprint(instruction);
    if (!footprint || footprint->accesses.size() != accesses.size() ||
        footprint->violations.size() != requirements.size()) {
      if (isChecked)
        noteGap(program, accesses.empty() ? *requirements.front() : *accesses.front().first,
                "its operands cannot be computed beforehand");
      return meaning;
    }
    for (const auto [access, site] : zip(footprint->accesses, accesses))
      meaning.touches.push_back({access, site.first, site.second});
    for (const auto [lowered, isViolated] : zip(requirements, footprint->violations))
      meaning.demands.push_back({lowered, isViolated});
    return meaning;
  }

private:
  void describeCall(const Instruction &instruction, const CallBase &part, Meaning &meaning) {
    const auto *call = dyn_cast<CallBase>(&instruction);
    switch (effects::classify(part)) {
    case CallKind::Trap:
      meaning.lowered = &part;
      meaning.isTrap = call && (!call->isInlineAsm() || call->arg_empty());
      if (!meaning.isTrap && meaning.isChecked)
        noteGap(program, part, "it traps inside inline PTX");
      break;
    case CallKind::Unknown: noteGap(program, part, "it is not modelled"); break;
    case CallKind::Ordering: program.waitsForOthers |= effects::waitsForOthers(part); break;
    case CallKind::Barrier:
      if (!effects::barrierOf(part)->count)
        meaning.barrier = &part;
      else
        program.countsArrivals = true;
      break;
    default: break;
    }
  }

  const effects::IndexFlow flow;
  Program &program;
};

bool touchesShared(const Meaning &meaning) {
  return any_of(meaning.touches, [](const Meaning::Touch &touch) {
    return instrument::isShared(*getUnderlyingObject(touch.pointer, 0));
  });
}

/// The arithmetic, guards and accesses that are decided by the results of some instructions.
std::vector<Meaning *> dependentsOf(Survey &meanings,
                                    function_ref<bool(const Meaning &)> isSource) {
  SmallVector<const Instruction *> pending;
  for (const auto &[instruction, meaning] : meanings)
    if (isSource(meaning))
      pending.push_back(instruction);
  DenseSet<const Value *> reached(pending.begin(), pending.end());
  while (!pending.empty())
    for (const User *user : pending.pop_back_val()->users())
      if (reached.insert(user).second)
        pending.push_back(cast<Instruction>(user));

  const auto isDecided = [&](const Meaning::Touch &touch) {
    return reached.contains(touch.pointer) || reached.contains(touch.bytes) ||
           reached.contains(touch.predicate);
  };
  std::vector<Meaning *> dependents;
  for (auto &[instruction, meaning] : meanings)
    if (meaning.touches.empty() ? reached.contains(instruction)
                                : any_of(meaning.touches, isDecided))
      dependents.push_back(&meaning);
  return dependents;
}

} // namespace

void noteGap(Program &program, const Instruction &lowered, const std::string &reason) {
  const std::string name = effects::describe(lowered);
  if (program.gap.empty())
    program.gap = (name.empty() ? "the access" : "'" + name + "'") + " at line " +
                  std::to_string(frontend::locate(lowered).line) + " has no check: " + reason;
}

Survey survey(instrument::KernelCopy &copy, const Function &kernel, const Function &lowered,
              const Plan &plan, Program &program) {
  std::vector<SmallVector<const Instruction *, 1>> parts(kernel.getInstructionCount());
  for (const Instruction &instruction : instructions(lowered))
    if (const std::optional<unsigned> origin = effects::originOf(instruction);
        origin && *origin < parts.size())
      parts[*origin].push_back(&instruction);
  DenseMap<const Instruction *, unsigned> origins;
  for (const Instruction &instruction : instructions(kernel))
    origins.try_emplace(&instruction, origins.size());

  const DominatorTree dominators(*copy.function);
  const LoopInfo loops(dominators);
  Surveyor surveyor(lowered, program);
  Survey meanings;
  for (Instruction &instruction : make_early_inc_range(instructions(*copy.function))) {
    const unsigned origin = origins.lookup(copy.original(instruction));
    if (!parts[origin].empty())
      meanings[&instruction] = surveyor.describe(
          instruction, parts[origin], !plan.origins || plan.origins->contains(origin),
          loops.getLoopFor(instruction.getParent()) != nullptr);
  }
  for (const Meaning *meaning : dependentsOf(meanings, touchesShared)) {
    program.fedByOthers.insert(meaning->lowered);
    for (const Meaning::Touch &touch : meaning->touches)
      program.fedByOthers.insert(touch.lowered);
  }
  if (!plan.origins)
    return meanings;

  // A proof may rest on what a failing thread will not do, so it is not trusted for an address that
  // follows from unproved arithmetic or from what threads hand each other.
  const auto isDoubtful = [](const Meaning &meaning) {
    return meaning.touches.empty() ? meaning.isChecked || meaning.readsOtherLanes
                                   : touchesShared(meaning);
  };
  for (Meaning *meaning : dependentsOf(meanings, isDoubtful))
    meaning->isChecked |=
        meaning->isGuard || !meaning->touches.empty() || !meaning->demands.empty();
  return meanings;
}

} // namespace kcheck::replay::gpu

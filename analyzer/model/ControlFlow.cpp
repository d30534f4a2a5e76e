#include "analyzer/model/Executor.h"
#include "analyzer/model/Handovers.h"
#include "analyzer/term/Rewrite.h"

#include <llvm/IR/CFG.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>

namespace kcheck::model {
namespace {

/// Whether all ways out of a block but one end in a trap.
bool onlyAsserts(const llvm::BasicBlock &block) {
  return llvm::count_if(llvm::successors(&block), [](const llvm::BasicBlock *next) {
           return !llvm::isa<llvm::UnreachableInst>(next->getTerminator());
         }) == 1;
}

/// Whether a small condition holds however its comparisons turn out, as after `if (a || b && c)`.
bool isTautology(Term condition) {
  constexpr size_t mostComparisons = 6, mostParts = 32;
  const auto isJunction = [](Term part) {
    return part.is(term::Kind::And) || part.is(term::Kind::Or);
  };
  Terms comparisons;
  size_t parts = 0;
  term::visit(condition, [&](Term part) {
    if (!isJunction(part) && !llvm::is_contained(comparisons, part->negation))
      comparisons.push_back(part);
    return ++parts <= mostParts && isJunction(part);
  });
  if (parts > mostParts || comparisons.size() > mostComparisons)
    return false;
  const auto holds = [&](auto &self, Term part, unsigned truths) -> bool {
    const auto inner = [&](Term operand) { return self(self, operand, truths); };
    if (isJunction(part))
      return part.is(term::Kind::And) ? llvm::all_of(part->operands, inner)
                                      : llvm::any_of(part->operands, inner);
    const bool isListed = llvm::is_contained(comparisons, part);
    const auto place = llvm::find(comparisons, isListed ? part : ~part) - comparisons.begin();
    return ((truths >> place & 1) != 0) == isListed;
  };
  return llvm::all_of(llvm::seq(1U << comparisons.size()),
                      [&](unsigned truths) { return holds(holds, condition, truths); });
}

/// Alternatives, as what they share and what is left of each.
struct Alternatives {
  explicit Alternatives(const Terms &conditions) : shared(conjuncts(conditions.front())) {
    for (const Term condition : llvm::drop_begin(conditions)) {
      const Terms own = conjuncts(condition);
      llvm::erase_if(shared, [&](Term part) {
        return !std::ranges::binary_search(own, part, term::olderThan);
      });
    }
    for (const Term condition : llvm::reverse(conditions)) {
      Terms parts;
      std::ranges::set_difference(conjuncts(condition), shared, std::back_inserter(parts),
                                  term::olderThan);
      rests.push_back(allOf(*condition->store, parts));
    }
  }

  Term any() const {
    Term reached = rests.front();
    for (const Term rest : llvm::drop_begin(rests))
      reached = either(rest, reached);
    const Term common = allOf(*reached->store, shared);
    return isTautology(reached) ? common : both(common, reached);
  }

  Terms shared;
  /// The last first.
  Terms rests;
};

} // namespace

void Executor::run() {
  const llvm::BasicBlock &entry = kernel.function.getEntryBlock();
  machine.point.site = &entry.front();
  if (!kernel.reducible)
    return machine.gap(model.store.truth(true), reason::unmodelledControlFlow,
                       "a goto jumps into the middle of a loop");
  if (Deadline::clock::now() >= deadline)
    return machine.gap(model.store.truth(true), reason::timeout,
                       "time ran out before the kernel was read to its end", "raise --timeout");
  if (model.launch.running.isFalse())
    return;
  edges[&entry].push_back({model.store.truth(true), model.store.truth(true), {}});
  try {
    runRegion(nullptr);
  } catch (const IntOverflow &) {
    machine.moveTo(model.store.truth(true));
    machine.gap(model.store.truth(true), reason::tooLarge,
                "the arithmetic here grows beyond 126 bits");
  }
  settleHazards();
}

void Executor::settleHazards() {
  memory.finish();
  const std::vector<Term> used = machine.flow.solve();
  for (Hazard &hazard : model.hazards) {
    const bool isOnlyData = machine.options.followStores && !kernel.flow.feeds(*hazard.point.site);
    hazard.used = isOnlyData ? model.store.truth(false) : used[hazard.node];
  }
  if (invariants.boundsSomeBuffer() && mayStoreUndefinedQuotient())
    doubts.storesUndefined = true;
  std::erase_if(model.hazards, [](const Hazard &hazard) { return hazard.used.isFalse(); });
}

/// A quotient's term has the range of those by other divisors than zero. Where it decides an
/// access, an obligation rules that divisor out, but none does so on the way through a buffer.
bool Executor::mayStoreUndefinedQuotient() {
  memory.useAllThatMayReachViews();
  const std::vector<Term> stored = machine.flow.solve();
  try {
    return llvm::any_of(model.hazards, [&](const Hazard &hazard) {
      return hazard.kind == Hazard::Kind::DivisionByZero && stored[hazard.node] != hazard.used &&
             !model.prover.proves(both(hazard.point.guard, both(stored[hazard.node], ~hazard.used)),
                                  ~isZero(hazard.value));
    });
  } catch (const IntOverflow &) {
    return true;
  }
}

/// The header of `loop` itself has been run.
void Executor::runRegion(const llvm::Loop *loop) {
  for (const llvm::BasicBlock *block : kernel.blocksOf(loop).drop_front(loop ? 1 : 0)) {
    const std::optional<Edge> entry = arrive(*block);
    if (!entry)
      continue;
    if (const llvm::Loop *inner = kernel.loops.getLoopFor(block); inner != loop)
      runLoop(*inner, *entry);
    else
      runBlock(*block, *entry);
  }
}

void Executor::runBlock(const llvm::BasicBlock &block, const Edge &entry) {
  machine.moveTo(entry.guard);
  machine.point.reach = entry.reach;
  for (const auto &[phi, value] : llvm::zip_equal(feedingPhis(block), entry.phis))
    model.values[phi] = value;
  for (const llvm::Instruction &instruction : block) {
    if (llvm::isa<llvm::PHINode>(instruction))
      continue;
    ++work;
    if (Deadline::clock::now() >= deadline)
      throw OutOfTime();
    machine.point.site = &instruction;
    if (instruction.isTerminator())
      leave(instruction);
    else
      execute(instruction);
    if (machine.point.guard.isFalse())
      return;
  }
}

Term Executor::branchCondition(const llvm::Instruction &terminator, const llvm::Value &condition) {
  const Cell value = valueOf(condition).front();
  if (kernel.flow.isGuard(terminator))
    machine.flow.use(machine.point.guard, value.taint);
  else
    memory.noteData(value.taint);
  return value.bits;
}

void Executor::recordBranch(const llvm::Instruction &terminator, Term condition) {
  if (!machine.probing && kernel.flow.isGuard(terminator) && !condition.isTrue() &&
      !condition.isFalse())
    model.branches.push_back({machine.point, condition});
}

void Executor::leave(const llvm::Instruction &terminator) {
  const llvm::BasicBlock &block = *terminator.getParent();
  const Term guard = machine.point.guard;
  if (const auto *branch = llvm::dyn_cast<llvm::BranchInst>(&terminator)) {
    if (branch->isUnconditional())
      return addEdge(block, *branch->getSuccessor(0), model.store.truth(true));
    const Term condition = branchCondition(terminator, *branch->getCondition());
    recordBranch(terminator, condition);
    // Negating first lets the two paths cancel where they join.
    const Term opposite = ~condition;
    addEdge(block, *branch->getSuccessor(0), condition);
    addEdge(block, *branch->getSuccessor(1), opposite);
  } else if (const auto *choice = llvm::dyn_cast<llvm::SwitchInst>(&terminator)) {
    const Term value = branchCondition(terminator, *choice->getCondition());
    const unsigned width = machine.widthOf(choice->getCondition()->getType());
    if (width > 64)
      return machine.gap(guard, reason::unmodelledControlFlow, "a switch on more than 64 bits");
    Terms unmatched;
    for (const auto &option : choice->cases()) {
      const Term matches = machine.compare(llvm::CmpInst::ICMP_EQ, value,
                                           valueOf(*option.getCaseValue()).front().bits, width);
      recordBranch(terminator, matches);
      unmatched.push_back(~matches);
      addEdge(block, *option.getCaseSuccessor(), matches);
    }
    addEdge(block, *choice->getDefaultDest(), allOf(model.store, unmatched));
  } else if (llvm::isa<llvm::UnreachableInst>(terminator)) {
    machine.gap(guard, reason::undefinedBehaviour,
                "a thread may get to code that is marked unreachable, or to the end of a "
                "function that returns no value");
  } else if (!llvm::isa<llvm::ReturnInst>(terminator)) {
    machine.gap(guard, reason::unmodelledControlFlow,
                std::string("'") + terminator.getOpcodeName() + "' is not modelled");
  }
}

llvm::SmallVector<const llvm::PHINode *, 4>
Executor::feedingPhis(const llvm::BasicBlock &block) const {
  llvm::SmallVector<const llvm::PHINode *, 4> phis;
  for (const llvm::PHINode &phi : block.phis())
    if (follows(phi))
      phis.push_back(&phi);
  return phis;
}

void Executor::addEdge(const llvm::BasicBlock &from, const llvm::BasicBlock &to, Term condition) {
  const Term guard = both(machine.point.guard, condition);
  if (guard.isFalse())
    return;
  if (!machine.probing && kernel.intervals.leavesEarly(from, to)) {
    model.earlyExits.push_back(guard);
    model.handovers->departures.emplace_back(both(machine.point.reach, condition),
                                             machine.point.iteration);
  }
  if (!machine.probing)
    model.ways.insert({&from, &to});
  const bool isChoice = llvm::isa<llvm::UnreachableInst>(to.getTerminator()) || !onlyAsserts(from);
  Edge edge{guard, isChoice ? both(machine.point.reach, condition) : machine.point.reach, {}};
  for (const llvm::PHINode *phi : feedingPhis(to))
    edge.phis.push_back(valueOf(*phi->getIncomingValueForBlock(&from)));
  edges[&to].push_back(std::move(edge));
}

std::optional<Executor::Edge> Executor::arrive(const llvm::BasicBlock &block) {
  const auto found = edges.find(&block);
  if (found == edges.end())
    return std::nullopt;
  std::vector<Edge> incoming = std::move(found->second);
  edges.erase(found);
  if (incoming.size() <= 1)
    return incoming.empty() ? std::nullopt : std::optional(std::move(incoming.front()));

  // What all the edges share need not be asked again to tell them apart.
  const Terms guards(llvm::map_range(incoming, [](const Edge &edge) { return edge.guard; })),
      reaches(llvm::map_range(incoming, [](const Edge &edge) { return edge.reach; }));
  const Alternatives ways(guards);
  Edge merged = std::move(incoming.back());
  for (const auto &[edge, taken] : llvm::drop_begin(llvm::zip(llvm::reverse(incoming), ways.rests)))
    for (auto [result, value] : llvm::zip_equal(merged.phis, edge.phis))
      for (auto [cell, other] : llvm::zip_equal(result, value))
        cell = machine.choose(taken, other, cell);
  merged.guard = ways.any();
  merged.reach = reaches == guards ? merged.guard : Alternatives(reaches).any();
  return merged;
}

} // namespace kcheck::model

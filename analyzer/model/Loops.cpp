#include "analyzer/model/Executor.h"
#include "analyzer/model/Handovers.h"
#include "analyzer/model/LoopSummary.h"
#include "analyzer/term/Rewrite.h"

#include <llvm/IR/Instructions.h>
#include <llvm/Support/SaveAndRestore.h>

namespace kcheck::model {
namespace {

/// A condition on one iteration, weakened to one on its count, for some later iteration.
Term inLaterIteration(Term condition, Term count, unsigned outerLevel) {
  term::Store &store = *count->store;
  Terms kept = conjuncts(condition);
  llvm::erase_if(kept, [&](Term part) {
    return llvm::any_of(leavesOf(part), [&](Term leaf) {
      return leaf.is(term::Kind::Variable) && leaf->level > outerLevel && leaf != count;
    });
  });
  const Term later = store.variable("later", term::Counter, count->range);
  term::Substitution shifted;
  shifted.set(count, later);
  return both(lessThan(count, later), shifted(allOf(store, kept)));
}

/// Point::reach in a loop of which it is not yet known which threads are still in it.
Term inUnknownCompany(Machine &machine, Term reach) {
  return both(reach, isZero(machine.approximate({0, 1}, "whether a thread has left a loop",
                                                reason::loopValue)));
}

Term addedTo(Term before, Term after) {
  Terms added;
  std::ranges::set_difference(conjuncts(after), conjuncts(before), std::back_inserter(added),
                              term::olderThan);
  return allOf(*after->store, added);
}

/// A choice among objects that the model leaves open.
Term anyObjectOf(Machine &machine, const std::set<unsigned> &objects) {
  Term result;
  for (const unsigned object : objects) {
    const Term index = machine.store.number(object);
    result = result
                 ? select(nonNegative(machine.approximate({0, 1}, "which buffer a loop has reached",
                                                          reason::loopValue) -
                                      1),
                          index, result)
                 : index;
  }
  return result;
}

/// Whether the threads that enter a loop together all leave it in the same
/// iteration. The machine is in that iteration.
bool isLeftTogether(Machine &machine, const llvm::Loop &loop, Term atHeader, size_t firstBranch) {
  const Terms given = conjuncts(atHeader);
  llvm::SmallVector<llvm::BasicBlock *, 4> exiting;
  loop.getExitingBlocks(exiting);
  return llvm::all_of(exiting, [&](const llvm::BasicBlock *block) {
    const auto branches = llvm::make_filter_range(
        llvm::drop_begin(machine.model.branches, firstBranch),
        [&](const Branch &branch) { return branch.point.site == block->getTerminator(); });
    return !branches.empty() && llvm::all_of(branches, [&](const Branch &branch) {
      return machine.isUniform(branch.condition) &&
             llvm::all_of(conjuncts(branch.point.guard), [&](Term part) {
               return llvm::is_contained(given, part) || machine.isUniform(part);
             });
    });
  });
}

/// Marks the carried values that start, and then stay, the same in all threads. The probe could not
/// tell that of what comes from shared memory.
void markAgreed(Machine &machine, const LoopProbe &probe, llvm::ArrayRef<Cells> current,
                llvm::ArrayRef<Cells> next) {
  Terms variables, successors;
  const LoopProbe::Carried *carried = probe.carried.data();
  for (const auto &[cells, nextCells] : llvm::zip_equal(current, next))
    for (const auto &[cell, successor] : llvm::zip_equal(cells, nextCells)) {
      const Term initial = carried++->initial.bits;
      const Terms leaves = cell.bits->roles == term::Approximation ? leavesOf(cell.bits) : Terms();
      if (leaves.size() == 1 && leaves[0]->level > probe.outerLevel && machine.isUniform(initial)) {
        variables.push_back(leaves[0]);
        successors.push_back(successor.bits);
      }
    }
  for (size_t i = 0; i < variables.size();)
    if (machine.isUniform(successors[i], variables)) {
      ++i;
    } else {
      variables.erase(variables.begin() + i);
      successors.erase(successors.begin() + i);
      i = 0;
    }
  for (const Term variable : variables)
    machine.markUniform(variable);
}

/// The count at which an equation among the conditions holds; null if none fixes it. Compilers end
/// an unrolled loop so, and start the loop for the remainder from its counters.
Term solvedCount(Term conditions, Term count, const LoopProbe &probe) {
  for (const Term part : conjuncts(conditions)) {
    if (!part.is(term::Kind::Zero))
      continue;
    term::Substitution first;
    first.set(count, count.number(0));
    const Term start = first(part[0]), travelled = part[0] - start;
    term::Substitution second;
    second.set(count, count.number(1));
    const Term step = second(travelled);
    if (step.isNumber() && !step.isNumber(0) && travelled == count * step->constant &&
        llvm::all_of(leavesOf(start), [&](Term leaf) { return leaf->level <= probe.outerLevel; }))
      return floorDiv(step->constant > 0 ? -start : start, magnitude(step->constant));
  }
  return {};
}

std::set<unsigned> objectsOf(Term object) {
  std::set<unsigned> objects;
  for (const auto &[index, condition] : Objects::choices(object))
    objects.insert(index);
  return objects;
}

} // namespace

const llvm::BasicBlock *Executor::onlyExit(const llvm::Loop &loop) const {
  llvm::SmallVector<llvm::BasicBlock *, 4> exits;
  loop.getUniqueExitBlocks(exits);
  llvm::erase_if(exits, [](const llvm::BasicBlock *exit) {
    return llvm::isa<llvm::UnreachableInst>(exit->getTerminator());
  });
  return exits.size() == 1 ? exits.front() : nullptr;
}

void Executor::runLoop(const llvm::Loop &loop, const Edge &entry) {
  constexpr size_t deepestExact = 4, mostExactWork = 10'000;
  const llvm::BasicBlock *exit = onlyExit(loop);
  const bool yieldsNothing = exit && feedingPhis(*exit).empty();
  const size_t earlierEdges = exit ? edges[exit].size() : 0;
  std::vector<MbarrierStep> &steps = model.handovers->mbarrierSteps;
  const size_t earlierSteps = steps.size();
  machine.moveTo(entry.guard);
  machine.point.site = loop.getHeader()->getTerminator();

  if (machine.probing && yieldsNothing) {
    // An outer loop learns nothing from it; skipping it keeps nests from costing 2^depth.
    memory.forgetWritesOf(loop);
  } else if (machine.probing && loop.getLoopDepth() > deepestExact && work > mostExactWork) {
    // Other nests do cost that much, so a deep one soon gets a single pass with any values.
    Edge start{entry.guard, inUnknownCompany(machine, entry.reach), {}};
    for (const llvm::PHINode *phi : feedingPhis(*loop.getHeader()))
      start.phis.push_back(
          approximated(phi->getType(), "a value that a deep loop nest carries", reason::loopValue));
    memory.forgetWritesOf(loop);
    iterate(loop, start);
  } else {
    const LoopProbe probed = probe(loop, entry);
    constexpr unsigned mostTrips = 65;
    constexpr size_t mostWork = 200'000;
    const bool wanted = machine.options.unrollShortLoops || probed.endsIrregularly();
    const auto trips = wanted && work < mostWork ? probed.fixedTripCount(mostTrips) : std::nullopt;
    const llvm::SaveAndRestore outer(machine.point.iteration);
    if (trips)
      unroll(loop, entry, *trips);
    else
      summarise(loop, entry, probed);
    model.hasShortLoops |= !wanted;
  }

  if (steps.size() == earlierSteps + 1)
    if (const llvm::Instruction *test =
            model.accesses[steps.back().access].point.site->getNextNode();
        effects::retries(loop, *test))
      steps.back().passed = {test, entry.guard, machine.point.iteration, entry.reach};

  // A thread that enters and does not fail or hang comes out here, whatever ended the loop.
  if (yieldsNothing) {
    edges[exit].resize(earlierEdges);
    edges[exit].push_back({entry.guard, entry.reach, {}});
  } else if (exit) {
    for (Edge &edge : llvm::drop_begin(edges[exit], earlierEdges))
      edge.reach = entry.reach;
  }
}

std::optional<Executor::Edge> Executor::iterate(const llvm::Loop &loop, const Edge &start) {
  runBlock(*loop.getHeader(), start);
  runRegion(&loop);
  return arrive(*loop.getHeader());
}

LoopProbe Executor::probe(const llvm::Loop &loop, const Edge &entry) {
  const auto phis = feedingPhis(*loop.getHeader());
  // For each pointer that leaves its first object, the objects that it can reach.
  std::map<size_t, std::set<unsigned>> wandering;
  while (true) {
    LoopProbe probed{entry.guard, model.store.truth(false), model.store.variableCount(), {}};
    machine.moveTo(entry.guard);
    machine.point.site = loop.getHeader()->getTerminator();
    Edge start{entry.guard, inUnknownCompany(machine, entry.reach), {}};
    for (const auto &[phi, initial] : llvm::zip_equal(phis, entry.phis)) {
      start.phis.push_back(
          approximated(phi->getType(), "a value that a loop carries", reason::loopValue));
      const auto fields = fieldsOf(phi->getType(), machine.layout);
      for (auto [field, first, cell] : llvm::zip_equal(fields, initial, start.phis.back())) {
        const unsigned width = field.type->isPointerTy() ? 64 : machine.widthOf(field.type);
        const bool counts = !field.type->isFloatingPointTy() && width > 1 && width <= 64;
        if (counts && !(cell.bits->range == Interval::ofSigned(width)))
          cell.bits = machine.approximate(Interval::ofSigned(width), "a value that a loop carries",
                                          reason::loopValue);
        if (const auto found = wandering.find(probed.carried.size()); found != wandering.end())
          cell.object = anyObjectOf(machine, found->second);
        else
          cell.object = first.object;
        probed.carried.push_back({counts ? width : 0, first, cell, {}});
      }
    }

    const auto memoryMark = memory.mark();
    const auto flowMark = machine.flow.mark();
    const auto sizes = std::tuple(model.traps.size(), model.barriers.size(), model.gaps.size());
    std::optional<Edge> back;
    {
      const llvm::SaveAndRestore probing(machine.probing, true);
      Edges outside = std::exchange(edges, Edges());
      memory.forgetWritesOf(loop);
      back = iterate(loop, start);
      edges = std::move(outside);
    }
    memory.rewind(memoryMark);
    machine.flow.rewind(flowMark);
    model.traps.resize(std::get<0>(sizes));
    model.barriers.resize(std::get<1>(sizes));
    model.gaps.resize(std::get<2>(sizes));
    machine.moveTo(entry.guard);
    machine.point.site = loop.getHeader()->getTerminator();
    if (!back)
      return probed;

    probed.continues = back->guard;
    probed.choosesToContinue = addedTo(start.reach, back->reach);
    bool settled = true;
    size_t index = 0;
    for (const Cells &cells : back->phis)
      for (const Cell &next : cells) {
        LoopProbe::Carried &value = probed.carried[index];
        value.next = next.bits;
        if (next.object != value.current.object) {
          std::set<unsigned> reached = objectsOf(value.current.object);
          reached.merge(objectsOf(next.object));
          settled &= std::exchange(wandering[index], reached) == reached;
        }
        ++index;
      }
    if (settled)
      return probed;
  }
}

void Executor::enterIteration(const llvm::Loop &loop, const Edge &start, Term count, Term isFirst) {
  if (machine.probing)
    return;
  Iteration iteration{machine.point.iteration, {}, count, isFirst, &loop};
  machine.moveTo(start.guard);
  for (const auto &[phi, value] : llvm::zip_equal(feedingPhis(*loop.getHeader()), start.phis)) {
    const unsigned width = phi->getType()->isIntegerTy() ? machine.widthOf(phi->getType()) : 0;
    if (std::string name = frontend::variableName(*phi); !name.empty() && width > 1 && width <= 64)
      iteration.counters.emplace_back(std::move(name), machine.asSigned(value[0].bits, width));
  }
  machine.point.iteration = model.iterations.size();
  model.iterations.push_back(std::move(iteration));
}

void Executor::summarise(const llvm::Loop &loop, const Edge &entry, const LoopProbe &probed) {
  const LoopSummary summary = summariseLoop(machine, probed);
  // A block that meets in each iteration may decide by a reduction, of which the probe knew
  // nothing. It is taken to stay together, and then shown to do so for one more iteration.
  const bool seemsTogether = !machine.probing && !summary.stayed.isTrue() &&
                             kernel.intervals.synchronises(loop) &&
                             !doubts.leftApart.contains(&loop);
  const Term stayed = seemsTogether ? model.store.truth(true) : summary.stayed;
  stayedUntil[summary.count] = stayed;
  Edge start{both(entry.guard, summary.invariant), both(entry.reach, stayed), entry.phis};
  size_t index = 0;
  for (Cells &cells : start.phis)
    for (Cell &cell : cells) {
      const Cell &open = probed.carried[index].current;
      const Term value = summary.values[index++];
      cell = {value ? value : open.bits, open.object,
              machine.probing ? 0 : machine.flow.source(cell.taint)};
    }
  memory.forgetWritesOf(loop);
  enterIteration(loop, start, summary.count, summary.isFirst);
  if (!machine.probing) {
    machine.markUniform(summary.count);
    for (const Term variable : summary.uniform)
      machine.markUniform(variable);
  }
  const size_t firstBranch = model.branches.size();
  const std::optional<Edge> back = iterate(loop, start);
  if (const llvm::BasicBlock *exit = onlyExit(loop))
    for (Edge &edge : edges[exit])
      if (const Term last = solvedCount(edge.guard, summary.count, probed)) {
        term::Substitution solved;
        solved.set(summary.count, last);
        for (Cells &cells : edge.phis)
          for (Cell &cell : cells)
            cell.bits = solved(cell.bits);
      }
  if (!machine.probing && back && !model.barriers.empty())
    markAgreed(machine, probed, start.phis, back->phis);
  if (seemsTogether && back && !machine.isUniform(addedTo(start.reach, back->reach)))
    doubts.leftApart.insert(&loop);
  if (!machine.probing) {
    Iteration &iteration = model.iterations[machine.point.iteration];
    iteration.invariant = summary.invariant;
    iteration.repeats = back ? back->guard : model.store.truth(false);
    const LoopProbe::Carried *value = probed.carried.data();
    for (size_t i = 0; back && i < start.phis.size(); ++i)
      for (const auto &[current, next] : llvm::zip_equal(start.phis[i], back->phis[i]))
        if (const unsigned width = value++->width)
          iteration.carried.push_back({width, current.bits, next.bits});
  }
  if (!machine.probing && (!model.barriers.empty() || !kernel.intervals.sharedWrites().empty()) &&
      isLeftTogether(machine, loop, start.guard, firstBranch)) {
    // What the threads agreed on in their last iteration, they still agree on after the loop. It
    // gets new variables, since two threads inside the loop may be in different iterations.
    const unsigned inside = machine.point.iteration;
    Terms agreed;
    for (const auto &[variable, iteration] : model.uniform)
      if (iteration == inside && (variable->roles & (term::Counter | term::Approximation)) != 0 &&
          variable.is(term::Kind::Variable))
        agreed.push_back(variable);
    llvm::sort(agreed, term::olderThan);
    term::Substitution afterwards;
    for (const Term variable : agreed) {
      const Term last = model.store.variable(model.store.name(variable),
                                             term::Role(variable->roles), variable->range);
      if (const Approximation origin = model.approximations.lookup(variable); origin.site)
        model.approximations[last] = origin;
      model.uniform[last] = model.iterations[inside].parent;
      afterwards.set(variable, last);
    }
    llvm::SmallVector<llvm::BasicBlock *, 4> exits;
    loop.getUniqueExitBlocks(exits);
    for (const llvm::BasicBlock *exit : exits)
      for (Edge &edge : edges[exit]) {
        edge.guard = afterwards(edge.guard);
        edge.reach = afterwards(edge.reach);
        for (Cells &cells : edge.phis)
          for (Cell &cell : cells)
            cell = {afterwards(cell.bits), cell.object ? afterwards(cell.object) : Term(),
                    cell.taint};
      }
  }
  if (!back)
    return;
  for (const auto &[nextCells, cells] : llvm::zip_equal(back->phis, start.phis))
    for (const auto &[next, cell] : llvm::zip_equal(nextCells, cells))
      machine.flow.carry(next.taint, cell.taint, back->guard,
                         [count = summary.count, level = probed.outerLevel](Term used) {
                           return inLaterIteration(used, count, level);
                         });
}

void Executor::unroll(const llvm::Loop &loop, const Edge &entry, unsigned trips) {
  const unsigned outer = machine.point.iteration;
  std::optional<Edge> start = entry;
  for (unsigned trip = 0; start && trip < trips; ++trip) {
    machine.point.iteration = outer;
    enterIteration(loop, *start, model.store.number(trip), {});
    start = iterate(loop, *start);
  }
  // Unrolling is complete only if no thread is left; what remains is summarised like any loop.
  machine.point.iteration = outer;
  if (start)
    summarise(loop, *start, probe(loop, *start));
}

} // namespace kcheck::model

// A load from shared memory returns one of the values that the block stored before a barrier, if no
// thread has left early and those stores fill every cell that the load can read. That is found by
// running the stores' offsets and guards over all threads of the block. Anything else is unknown.

#include "analyzer/model/SharedContents.h"

#include "analyzer/model/Handovers.h"
#include "analyzer/model/LoweredKernel.h"
#include "analyzer/term/Evaluator.h"
#include "analyzer/term/Polynomial.h"
#include "analyzer/term/Rewrite.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/DataLayout.h>
#include <llvm/IR/GlobalVariable.h>
#include <llvm/IR/Instructions.h>

namespace kcheck::model {
namespace {

/// A write that plainly goes to another `__shared__` array of fixed size does not concern this one.
bool mayWriteTo(const llvm::Instruction &write, const Object &object) {
  return llvm::any_of(effects::accessesOf(write), [&](const effects::Access &access) {
    const auto *global =
        llvm::dyn_cast<llvm::GlobalVariable>(llvm::getUnderlyingObject(access.pointer, 0));
    return access.kind != effects::AccessKind::Read &&
           (!global || global->isDeclaration() || global == object.variable);
  });
}

/// Whether no thread has left so far while others went on.
bool allAreHere(Machine &machine) {
  const BarrierIntervals &intervals = machine.model.kernel.intervals;
  const auto isUniform = [&](Term condition) { return machine.isUniform(condition); };
  return llvm::all_of(machine.model.earlyExits, isUniform) &&
         llvm::all_of(machine.model.branches, [&](const Branch &branch) {
           return isUniform(branch.condition) || !intervals.mustAgreeOn(*branch.point.site);
         });
}

/// A barrier outside all loops that the thread has passed, and that ends the only interval in
/// which the object is written.
const Point *barrierAfterAllWrites(Machine &machine, const Object &object) {
  const KernelModel &model = machine.model;
  const BarrierIntervals &intervals = model.kernel.intervals;
  const Terms here = conjuncts(machine.point.guard);
  for (const Point &barrier : model.barriers) {
    const auto precedes = [&](const llvm::Instruction *write) {
      return !mayWriteTo(*write, object) ||
             std::ranges::is_permutation(intervals.originsOf(*write),
                                         intervals.originsOf(*barrier.site));
    };
    if (isBlockBarrier(*barrier.site) &&
        !model.kernel.loops.getLoopFor(barrier.site->getParent()) &&
        llvm::all_of(conjuncts(barrier.guard),
                     [&](Term part) { return llvm::is_contained(here, part); }) &&
        llvm::all_of(intervals.sharedWrites(), precedes))
      return allAreHere(machine) ? &barrier : nullptr;
  }
  return nullptr;
}

/// The barrier just before the load, if only one can be and no thread has left before it.
const Point *barrierBefore(Machine &machine) {
  const KernelModel &model = machine.model;
  const BarrierIntervals &intervals = model.kernel.intervals;
  const auto origins = intervals.originsOf(*machine.point.site);
  if (origins.size() != 1 || origins[0].repeated || model.barriers.empty())
    return nullptr;
  const Point &barrier = model.barriers.back();
  if (barrier.site != origins[0].barrier ||
      !encloses(model, barrier.iteration, machine.point.iteration))
    return nullptr;

  // A way out further down a loop may have been taken in an earlier iteration.
  const llvm::Loop *outermost = model.kernel.loops.getLoopFor(barrier.site->getParent());
  outermost = outermost ? outermost->getOutermostLoop() : nullptr;
  const auto seen = [&](const llvm::BasicBlock *block) {
    return llvm::any_of(model.branches,
                        [&](const Branch &b) { return b.point.site->getParent() == block; });
  };
  if (outermost && llvm::any_of(outermost->blocks(), [&](const llvm::BasicBlock *block) {
        return intervals.isEarlyExit(*block->getTerminator()) && !seen(block);
      }))
    return nullptr;
  return allAreHere(machine) ? &barrier : nullptr;
}

/// Who writes a cell: which of the stored values, and which thread.
struct Writer {
  Int value = 0, thread = 0;
  unsigned count = 0;
};

/// Notes the cells that a store writes. Returns whether the thread's index alone decides that.
bool markWritten(const KernelModel &model, const Footprints::Touches &touches, size_t lanes,
                 Int cellBytes, Int firstValue, std::vector<Writer> &writers) {
  for (const auto &[offset, thread] : touches.list)
    for (size_t lane = 0; lane < lanes; ++lane)
      if (const Int cell = offset / cellBytes + lane; cell >= 0 && cell < Int(writers.size()))
        writers[cell] = {firstValue + lane, thread % unsigned(model.launch.block[0]->constant),
                         writers[cell].count + 1};
  return touches.isComplete;
}

/// The writers of the cells that a load can read: by the value of its offset's one variable, if
/// that is few enough. Empty if some cell has none.
std::vector<Writer> writersOfCells(Machine &machine, Term offset, Int cellBytes,
                                   const std::vector<Writer> &writers) {
  std::vector<Writer> found;
  const auto add = [&](Int at) {
    found.push_back(at >= 0 && at / cellBytes < Int(writers.size()) ? writers[at / cellBytes]
                                                                    : Writer{});
    return found.back().count != 0;
  };
  const Terms leaves = leavesOf(offset, false);
  const Interval reach = machine.range(offset),
                 values = leaves.size() == 1 ? machine.range(leaves[0]) : Interval{};
  constexpr Int mostValues = 4096;
  if (values.bounded() && values.hi - values.lo < mostValues) {
    term::Evaluator evaluate;
    for (Int value = values.lo; value <= values.hi; ++value)
      if (evaluate.set(leaves[0], value); !add(evaluate(offset)))
        return {};
    return found;
  }
  for (Int at = reach.lo; at <= reach.hi; at += cellBytes)
    if (!add(at))
      return {};
  return found;
}

/// A table over the thread index as a term, if each bit of the index adds a fixed amount. The
/// layout changes of tensor compilers only move bits about.
Term asFunctionOf(Term thread, const std::vector<Writer> &table, Int Writer::*column) {
  Term result = thread.number(table[0].*column);
  for (size_t bit = 1; bit < table.size(); bit *= 2)
    result = result + floorMod(floorDiv(thread, bit), 2) * (table[bit].*column - table[0].*column);
  term::Evaluator evaluate;
  for (const auto &[index, writer] : llvm::enumerate(table))
    if (evaluate.set(thread, index); writer.count != 1 || evaluate(result) != writer.*column)
      return {};
  return result;
}

struct Exchange {
  /// Each with the guard of its store.
  std::vector<std::pair<Term, Term>> values;
  /// For each, as in Handover::words.
  std::vector<std::pair<size_t, size_t>> words;
  /// Which of them the load reads, and the writer's threadIdx.x; null where that is left open.
  Term which, writer;
};

/// Whether a write has been recorded, and always stays clear of those bytes of a storage.
bool staysClear(KernelModel &model, const llvm::Instruction &write, const Interval &bytes) {
  const auto own = llvm::make_filter_range(
      model.accesses, [&](const Access &access) { return access.point.site == &write; });
  return !own.empty() && llvm::all_of(own, [&](const Access &access) {
    const auto context = model.prover.under(access.point.guard);
    const Interval first = context->range(access.offset);
    return first.within({0, pow2(20)}) &&
           (first.lo > bytes.hi || first.hi + context->range(access.bytes).hi <= bytes.lo);
  });
}

/// What the interval before a barrier stores, if that fills every cell that the load can read.
Exchange storedBefore(Machine &machine, Footprints &footprints, const Point &barrier,
                      const Object &object, Term offset, unsigned width) {
  KernelModel &model = machine.model;
  const Int cellBytes = width / 8;
  const auto aligned = [&](Term at) { return floorMod(at, cellBytes).isNumber(0); };
  if (!aligned(offset) || !object.bytes || !object.bytes->range.within({0, pow2(20)}))
    return {};
  std::vector<Writer> writers(object.bytes->range.hi / cellBytes);
  bool allMarked = true;
  Exchange exchange;
  for (const llvm::Instruction *site : model.kernel.intervals.sharedWrites()) {
    if (!model.kernel.intervals.mayCoincide(*site, *barrier.site) || !mayWriteTo(*site, object))
      continue;
    // Where further barriers may lie between the two, so may stores that are not looked at here.
    if (!std::ranges::is_permutation(model.kernel.intervals.originsOf(*site),
                                     model.kernel.intervals.originsOf(*barrier.site)))
      return {};
    // Such as one to another member of a struct.
    if (const Interval read = machine.range(offset);
        read.isPoint() && !machine.probing &&
        llvm::none_of(model.kernel.intervals.originsOf(*site),
                      [](const auto &origin) { return origin.repeated; }) &&
        staysClear(model, *site, {read.lo, read.hi + cellBytes - 1}))
      continue;
    const auto access = llvm::find_if(llvm::reverse(model.accesses),
                                      [&](const Access &a) { return a.point.site == site; });
    // Only a store of this very iteration, to one known object, is covered by what was recorded.
    if (access == model.accesses.rend() ||
        (access->point.iteration != barrier.iteration &&
         !(repetitionOf(model, *access, barrier) &&
           model.iterations[access->point.iteration].parent == barrier.iteration)) ||
        !llvm::isa<llvm::StoreInst>(site) ||
        llvm::any_of(model.kernel.intervals.originsOf(*site),
                     [](const auto &origin) { return origin.repeated; }) ||
        (std::next(access) != model.accesses.rend() && std::next(access)->point.site == site))
      return {};
    if (model.objects[access->object].storage != object.storage)
      continue;
    if (!access->bytes.isNumber(cellBytes * access->stored.size()) || !aligned(access->offset) ||
        site->getOperand(0)->getType()->getScalarSizeInBits() != width)
      return {};
    allMarked &=
        markWritten(model, footprints.touchesBefore(&*access - model.accesses.data(), barrier),
                    access->stored.size(), cellBytes, exchange.values.size(), writers);
    for (const auto &[word, value] : llvm::enumerate(access->stored)) {
      exchange.values.emplace_back(value, access->point.guard);
      exchange.words.emplace_back(&*access - model.accesses.data(), word);
    }
  }
  const std::vector<Writer> read = writersOfCells(machine, offset, cellBytes, writers);
  if (read.empty())
    return {};
  const Term thread = model.launch.threadIndex[0];
  if (allMarked && leavesOf(offset) == Terms{thread} && machine.range(thread).lo == 0) {
    exchange.which = asFunctionOf(thread, read, &Writer::value);
    exchange.writer = asFunctionOf(thread, read, &Writer::thread);
  }
  return exchange;
}

/// One of the stored values, as any thread of the block computed it.
Term anyStored(Machine &machine, const Exchange &exchange, Term offset, unsigned width) {
  KernelModel &model = machine.model;
  const bool uniform = !machine.probing && machine.isUniform(offset);
  const unsigned variablesBefore = model.store.variableCount();
  // A variable of the writer's, or else the choice among the values.
  const auto open = [&](const Interval &range, Term original = {}) {
    const Term variable =
        machine.approximate(range, "a value read from shared memory", reason::sharedContents);
    if (uniform)
      machine.markUniform(variable);
    if (!machine.probing && model.accesses.back().point.site == machine.point.site)
      model.handovers->byVariable[variable] = {.kind = original ? Handover::Kind::OfWriter
                                                                : Handover::Kind::WhichStore,
                                               .point = machine.point,
                                               .width = width,
                                               .operand = original,
                                               .access = model.accesses.size() - 1,
                                               .offset = offset,
                                               .words = exchange.words};
    return variable;
  };
  const Terms values(llvm::make_first_range(exchange.values));
  const Term thread = machine.model.launch.threadIndex[0];
  term::Substitution inWriter;
  for (const Term leaf : leavesOf(values))
    if (leaf.is(term::Kind::Variable) && !machine.isUniform(leaf))
      inWriter.set(leaf,
                   leaf == thread && exchange.writer ? exchange.writer : open(leaf->range, leaf));

  // An address stays recognisable only with its base outside the choice.
  term::Polynomial base(values.front());
  base.constant = 0;
  llvm::erase_if(base.summands,
                 [](const term::Summand &s) { return s.monomial->roles != term::Base; });
  const Term common = base.term(),
             which = exchange.which ? exchange.which : open({0, Int(values.size()) - 1});
  Term result;
  for (const auto &[index, store] : llvm::enumerate(exchange.values)) {
    const auto context = machine.model.prover.under(store.second);
    const Term own = context->simplify(store.first - common);
    const Interval range = context->range(own);
    Term value = inWriter(own);
    if (range.bounded())
      value = minimum(maximum(value, value.number(range.lo)), value.number(range.hi));
    result = result ? select(nonNegative(which - Int(index)), value, result) : value;
  }
  result = common + result;
  // Where several threads store to the cell, only the word as a whole can be followed.
  if (!machine.probing && model.accesses.back().point.site == machine.point.site &&
      !result.is(term::Kind::Sum) && result->level > variablesBefore &&
      result->range.hi - result->range.lo < pow2(width))
    model.handovers->byVariable[result] = {.kind = Handover::Kind::Loaded,
                                           .point = machine.point,
                                           .width = width,
                                           .access = model.accesses.size() - 1,
                                           .offset = offset,
                                           .least = result->range.lo};
  return result;
}

} // namespace

bool isLeftAlone(const Machine &machine, const Object &object) {
  const BarrierIntervals &intervals = machine.model.kernel.intervals;
  return !machine.model.barriers.empty() && !intervals.writesAsynchronously() &&
         llvm::none_of(intervals.sharedWrites(), [&](const llvm::Instruction *write) {
           return intervals.mayCoincide(*write, *machine.point.site) && mayWriteTo(*write, object);
         });
}

Term readExchanged(Machine &machine, Footprints &footprints, const Cell &pointer,
                   llvm::Type *type) {
  const Object &object = machine.model.objects[pointer.object->constant];
  const unsigned width = machine.layout.getTypeSizeInBits(type);
  if (!type->isIntegerTy() || width % 8 != 0 || width > 64)
    return {};
  const Point *barrier = barrierAfterAllWrites(machine, object);
  if (!barrier && !machine.probing)
    barrier = barrierBefore(machine);
  if (!barrier)
    return {};
  constexpr size_t mostStores = 128;
  const Exchange exchange =
      storedBefore(machine, footprints, *barrier, object, pointer.bits, width);
  if (exchange.values.empty() || exchange.values.size() > mostStores ||
      isLarge(Terms(llvm::make_first_range(exchange.values))))
    return {};
  return anyStored(machine, exchange, pointer.bits, width);
}

} // namespace kcheck::model

#include "analyzer/frontend/Unset.h"
#include "analyzer/model/Coverage.h"
#include "analyzer/model/LoweredKernel.h"
#include "analyzer/model/Orderings.h"
#include "analyzer/model/OtherLane.h"
#include "checks/Check.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>

namespace kcheck::checks {
namespace {

using model::Access;
using model::Object;
using model::WriteFamily;
using Scope = model::Writer::Scope;

std::string describe(const Fault &fault) {
  if (const auto local = frontend::unsetLocalOf(*fault.site))
    return "'" + local->str() + "' is used before it is given a value";
  return nameAccess(fault) + " at " + nameIndices(fault) +
         ", which nothing has written, and the value is used";
}

bool startsUnset(const model::KernelModel &model, const Object &object) {
  if (object.kind != Object::Kind::Buffer)
    return object.isShared() || object.kind == Object::Kind::Local;
  return llvm::none_of(model.objects.all(), [&](const Object &view) {
    return view.storage == object.storage &&
           model.launch.launch.arguments[*view.argument].buffer.role == launch::Role::Input;
  });
}

/// Whether a value can get beyond registers, or decide a branch, on the ways that threads take.
bool matters(const model::KernelModel &model, const llvm::Instruction &value) {
  llvm::SmallSetVector<const llvm::Value *, 16> derived;
  derived.insert(&value);
  for (size_t i = 0; i < derived.size(); ++i) // NOLINT(modernize-loop-convert): it grows.
    for (const llvm::Use &use : derived[i]->uses()) {
      const auto &user = *llvm::cast<llvm::Instruction>(use.getUser());
      if (user.isTerminator() || !effects::accessesOf(user).empty() || user.getType()->isVoidTy())
        return true;
      if (const auto *phi = llvm::dyn_cast<llvm::PHINode>(&user);
          !phi || model.ways.contains({phi->getIncomingBlock(use), phi->getParent()}))
        derived.insert(&user);
    }
  return false;
}

bool usesWhatItReads(const model::KernelModel &model, const Access &access) {
  const llvm::Instruction &site = *access.point.site;
  const auto *update = llvm::dyn_cast<llvm::AtomicRMWInst>(&site);
  const bool onlyReturnsIt = llvm::isa<llvm::LoadInst>(site) ||
                             (update && update->getOperation() == llvm::AtomicRMWInst::Xchg);
  return access.kind != effects::AccessKind::Write && (!onlyReturnsIt || matters(model, site));
}

/// A family of writes that comes before a read, and the threads whose writes surely do.
struct EarlierWrites {
  WriteFamily family;
  model::Writer writer;
};

/// What the reads share that have no write, barrier or branch between them.
struct History {
  std::vector<EarlierWrites> writes;
  model::FilledBytes filled;
};

/// What all reads of a kernel share.
struct Common {
  model::WarpBarriers warpBarriers;
  /// A step takes some microseconds.
  Int stepsLeft;
  term::Evaluator evaluate;
};

/// What can have written the bytes of one read.
class Sources {
public:
  Sources(model::KernelModel &model, const Access &read, Common &common)
      : model(model), read(read), object(model.objects[read.object]), common(common) {}

  /// The latest first.
  History history() {
    History found;
    std::vector<WriteFamily> families = familiesOf(model, object.storage, positionOf(model, read));
    for (WriteFamily &family : llvm::reverse(families)) {
      common.stepsLeft -= 1 + family.guards.size();
      if (common.stepsLeft < 0)
        break;
      const auto loops = loopsAround(model, family.last->point, read.point);
      const unsigned together = loops.empty() ? 0 : loops.back();
      const Scope scope = scopeOf(*family.last, together);
      constexpr Int placesInAStep = 64;
      if (scope == Scope::Block)
        common.stepsLeft -=
            found.filled.add(model, family, together, read.point.guard, common.evaluate) /
            placesInAStep;
      found.writes.push_back({std::move(family), {scope, together}});
    }
    return found;
  }

  /// Implies that they have all been written. True if that is proved.
  Term areWritten(const History &earlier) {
    const Term always = model.store.truth(true);
    const Term filled = earlier.filled.hold(read.offset, read.bytes);
    if (model.prover.provesByRanges(read.point.guard, filled))
      return always;
    unit = read.bytes.isNumber() ? gcd(read.bytes->constant, read.alignment) : read.alignment;
    for (const auto &[family, writer] : earlier.writes)
      unit = gcd(unit, family.first->bytes.isNumber() ? family.first->bytes->constant : 1);
    const Term lane = model::anyUpTo(model.store, (read.bytes->range.hi - 1) / unit);
    target = read.offset + lane * unit;
    ways.push_back(lessEqual(read.bytes, lane * unit));
    if (tryWay(filled))
      return always;
    for (const auto &[family, writer] : earlier.writes)
      if (tryWriter(family, writer) ||
          (writer.scope != Scope::Thread && tryWriter(family, {Scope::Thread, writer.together})))
        return always;
    return tryEarlierIterations() ? always : anyOf(model.store, ways);
  }

private:
  bool tryWay(Term way) {
    constexpr Int proofSteps = 20;
    common.stepsLeft -= proofSteps;
    ways.push_back(way);
    return !way.isFalse() && model.prover.proves(read.point.guard, either(ways.front(), way), 4);
  }

  bool tryWriter(const WriteFamily &family, const model::Writer &writer) {
    constexpr Int inversionSteps = 20;
    return (common.stepsLeft -= inversionSteps + family.guards.size()) > 0 &&
           llvm::any_of(waysToWrite(model, family, writer, target, unit),
                        [&](Term way) { return tryWay(way); });
  }

  bool keepsInStep(const Access &write) const {
    return llvm::all_of(loopsAround(model, write.point, read.point), [&](unsigned at) {
      return model.kernel.intervals.synchronises(*model.iterations[at].loop);
    });
  }

  /// The threads whose write, in the same iteration, surely comes before the read.
  Scope scopeOf(const Access &write, unsigned together) {
    if (object.kind == Object::Kind::Local)
      return Scope::Thread;
    for (const auto &[mine, theirs] :
         llvm::zip(iterationsAround(model, write.point), iterationsAround(model, read.point)))
      together = mine == theirs ? mine : together;
    if (keepsInStep(write) && hasBarrierBetween(model, write, write.barriersBefore, read, together))
      return Scope::Block;
    if (!common.warpBarriers.liesBetween(write, read, read))
      return Scope::Thread;
    return threadsPerBlock(model.launch)->range.hi <= launch::warpSize ? Scope::Block : Scope::Warp;
  }

  /// As in a pipeline. A local may be declared anew in each iteration.
  bool tryEarlierIterations() {
    if (object.kind == Object::Kind::Local || read.point.iteration == 0 || common.stepsLeft <= 0)
      return false;
    for (const WriteFamily &family : familiesOf(model, object.storage, model.accesses.size())) {
      const Access &write = *family.last;
      const auto loops = loopsAround(model, write.point, read.point);
      if (loops.empty() || common.stepsLeft <= 0)
        continue;
      const auto isBetween = [&](const auto &numbered) {
        const auto &[index, barrier] = numbered;
        return model::isBlockBarrier(*barrier.site) &&
               encloses(model, loops.back(), barrier.iteration) &&
               ((index >= write.barriersBefore &&
                 alsoGetsTo(model, {nullptr, model.iterations[loops.back()].repeats, loops.back()},
                            barrier)) ||
                (index < read.barriersBefore && alsoGetsTo(model, read.point, barrier)));
      };
      const bool isOrdered =
          keepsInStep(write) && llvm::any_of(llvm::enumerate(model.barriers), isBetween);
      if (tryWriter(family, {isOrdered ? Scope::Block : Scope::Thread,
                             model.iterations[loops.back()].parent, loops.back()}))
        return true;
    }
    return false;
  }

  model::KernelModel &model;
  const Access &read;
  const Object &object;
  Common &common;
  /// Any `unit` bytes of the read are at `target`.
  Int unit = 1;
  Term target;
  /// The first says that the target lies beyond the read.
  term::Terms ways;
};

void collect(model::KernelModel &model, Obligations &obligations) {
  const Term never = model.store.truth(false);
  for (const llvm::Instruction &instruction : llvm::instructions(model.kernel.function))
    if (const auto local = frontend::unsetLocalOf(instruction);
        local && matters(model, instruction))
      obligations.open.push_back({.evidence = Obligation::Evidence::Replay,
                                  .point = {&instruction, ~never},
                                  .goal = never,
                                  .claim = (local->empty() ? "a local" : "'" + local->str() + "'") +
                                           " has a value wherever it is used"});
  Common common{model::WarpBarriers(model), obligations.isSearch ? 5'000 : 200'000};
  // By storage, iteration and guard. Any write, barrier or fence makes them stale.
  std::map<std::tuple<unsigned, unsigned, unsigned>, History> histories;
  std::pair<size_t, size_t> passed;
  constexpr size_t mostOpen = 8;
  for (const Access &read : model.accesses) {
    const Object &object = model.objects[read.object];
    if (!startsUnset(model, object))
      continue;
    const size_t orderings = llvm::count_if(model.orderings, [&](const model::Ordering &each) {
      return each.accessesBefore <= positionOf(model, read);
    });
    if (const std::pair now(read.barriersBefore, orderings); std::exchange(passed, now) != now)
      histories.clear();
    const llvm::scope_exit forget([&] {
      if (read.kind != effects::AccessKind::Read)
        std::erase_if(histories,
                      [&](const auto &entry) { return get<0>(entry.first) == object.storage; });
    });
    if (!usesWhatItReads(model, read))
      continue;
    if (common.stepsLeft <= 0 || (obligations.isSearch && obligations.open.size() >= mostOpen)) {
      obligations.open.push_back({.point = read.point,
                                  .goal = never,
                                  .claim = "there are too many reads and writes to match",
                                  .reason = reason::tooLarge});
      return;
    }
    Sources sources(model, read, common);
    const auto [known, isNew] =
        histories.try_emplace({object.storage, read.point.iteration, read.point.guard->id});
    if (isNew)
      known->second = sources.history();
    if (const Term goal = sources.areWritten(known->second); goal.isTrue())
      ++obligations.plainlyTrue;
    else
      obligations.open.push_back(
          {.evidence = Obligation::Evidence::Replay,
           .point = read.point,
           .goal = goal,
           .claim = "the " + nameAccess(model, read) + " finds what has been written",
           .object = read.object,
           .access = &read});
  }
}

} // namespace

extern const Check checkUninitializedRead{
    .name = "uninitialized-read",
    .summary = "A value that nothing has written reaches a store, an address or a guard.",
    .advice =
        R"(Searched in every run; --checks uninitialized-read demands its proof. It covers shared
and local memory, and buffers whose role is output or scratch.
    if (row < rows) tile[row] = x[row];
    sum += weight * tile[k];    // 0 * NaN is NaN
Fill the rest with zeros, or discard the value with a condition.)",
    .collect = collect,
    .kind = FaultKind::UninitializedRead,
    .describe = describe,
    .isSearched = true,
    .rank = 11,
};

} // namespace kcheck::checks

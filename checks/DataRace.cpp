#include "analyzer/model/LoweredKernel.h"
#include "analyzer/model/SecondThread.h"
#include "analyzer/term/Digits.h"
#include "analyzer/term/Polynomial.h"
#include "analyzer/term/Rewrite.h"
#include "checks/Check.h"

namespace kcheck::checks {
namespace {

using effects::AccessKind;
using effects::Atomicity;
using model::Access;
using model::BarrierIntervals;
using term::Terms;

/// Accesses that differ only by a constant offset, as unrolling leaves them. One obligation
/// covers all pairs from two groups.
struct Group {
  const Access *first;
  Term base;
  BarrierIntervals::Origins origins;
  /// Each with its constant offset.
  std::vector<std::pair<const Access *, Int>> members;
};

std::vector<Group> groupAccesses(model::KernelModel &model) {
  std::vector<Group> groups;
  for (const Access &access : model.accesses) {
    const model::Object &object = model.objects[access.object];
    if (object.kind == model::Object::Kind::Local || object.kind == model::Object::Kind::Null ||
        !model.written.contains(object.storage))
      continue;
    const Term offset =
        model.prover.under(access.point.guard)
            ->simplify(wrapInto(access.offset, Interval::ofSigned(access.addressBits)));
    const Term base = offset - term::Polynomial(offset).constant;
    const auto origins = model.kernel.intervals.originsOf(*access.point.site);
    const auto traits = [](const Access &a) {
      return std::tie(a.object, a.kind, a.atomicity, a.barriersBefore, a.asynchronous, a.bytes,
                      a.point.guard, a.point.iteration);
    };
    auto group = llvm::find_if(groups, [&](const Group &g) {
      return g.base == base && traits(*g.first) == traits(access) && g.origins == origins;
    });
    if (group == groups.end())
      group = groups.insert(group, {&access, base, origins});
    group->members.emplace_back(&access, term::Polynomial(offset).constant);
  }
  return groups;
}

/// How two threads of one block stand to each other in the loops around their accesses.
struct Timing {
  /// The innermost iteration that they are in together.
  unsigned together = 0;
  /// Iterations of the next loop inwards, and by how many the second is ahead of the first.
  unsigned first = 0, second = 0;
  int lead = 0;
  bool operator==(const Timing &) const = default;
};

/// Outermost first.
llvm::SmallVector<unsigned, 4> iterationsAround(const model::KernelModel &model,
                                                const Access &access) {
  llvm::SmallVector<unsigned, 4> chain;
  for (unsigned at = access.point.iteration; at != 0; at = model.iterations[at].parent)
    chain.insert(chain.begin(), at);
  return chain;
}

/// Both threads passed one barrier at the same time. Where every iteration of a loop passes a
/// barrier, each of them has since begun at most one more.
Timing timingOf(const model::KernelModel &model, const Access &a,
                const BarrierIntervals::Origin &fromA, const Access &b,
                const BarrierIntervals::Origin &fromB) {
  Timing timing;
  for (const auto &[x, y] : llvm::zip(iterationsAround(model, a), iterationsAround(model, b))) {
    const llvm::Loop *loop = model.iterations[x].loop;
    if (loop != model.iterations[y].loop || !model.kernel.intervals.synchronises(*loop))
      break;
    const int lead = int(fromB.repeated == loop) - int(fromA.repeated == loop);
    if (x != y || lead != 0)
      return {timing.together, x, y, lead};
    timing.together = x;
  }
  return timing;
}

llvm::SmallVector<Timing, 2> timingsOf(const model::KernelModel &model, const Group &a,
                                       const Group &b) {
  // A copy lands at some later wait, which is not modelled.
  if (a.first->asynchronous || b.first->asynchronous)
    return {Timing{}};
  llvm::SmallVector<Timing, 2> timings;
  for (const auto &fromA : a.origins)
    for (const auto &fromB : b.origins)
      if (fromA.barrier == fromB.barrier)
        if (const Timing timing = timingOf(model, *a.first, fromA, *b.first, fromB);
            !llvm::is_contained(timings, timing))
          timings.push_back(timing);
  return timings;
}

/// Whether a thread that gets to `after` has surely waited at a barrier that comes later than
/// `before`. Control flow alone cannot tell that a loop runs at all, or which way a branch goes.
bool waitsAt(model::KernelModel &model, const model::Point &barrier, const Access &before,
             const Access &after, const Timing &timing) {
  term::Substitution inFirstIteration;
  Terms commonCounts;
  for (unsigned at = barrier.iteration; at != 0; at = model.iterations[at].parent) {
    const Term count = model.iterations[at].count;
    if (count.isNumber())
      continue;
    if (encloses(model, at, before.point.iteration) && !encloses(model, at, timing.together))
      return false;
    if (encloses(model, at, after.point.iteration))
      commonCounts.push_back(count);
    else
      inFirstIteration.set(count, count.number(0));
  }
  // Other variables may stand for another iteration's values in the two guards.
  const auto meansTheSame = [&](Term leaf) {
    return (leaf->roles & (term::Counter | term::Approximation | term::Arbitrary)) == 0 ||
           leaf.is(term::Kind::Load) || llvm::is_contained(commonCounts, leaf) ||
           encloses(model, barrier.iteration, after.point.iteration);
  };
  const Term reached = inFirstIteration(barrier.guard);
  return model::isBlockBarrier(*barrier.site) && llvm::all_of(leavesOf(reached), meansTheSame) &&
         model.prover.proves(after.point.guard, reached);
}

bool isSeparated(model::KernelModel &model, const Access &before, const Access &after,
                 const Timing &timing) {
  if (before.asynchronous || after.asynchronous)
    return false;
  for (size_t i = after.barriersBefore; i-- > before.barriersBefore;)
    if (waitsAt(model, model.barriers[i], before, after, timing))
      return true;
  return false;
}

/// That no member of one group meets one of the other, unless both store the same value there.
Term staysApart(const Group &a, const Group &b, model::SecondThread &other,
                term::Context &context) {
  const Term distance = other(b.base) - a.base;
  const Term bytesA = a.first->bytes, bytesB = other(b.first->bytes);
  term::Store &store = *distance->store;
  // By the difference of the constant offsets: when all pairs at that difference write alike.
  std::map<Int, Terms> alike;
  for (const auto &[x, offsetX] : a.members)
    for (const auto &[y, offsetY] : b.members) {
      Terms &equalities = alike[offsetY - offsetX];
      if (!equalities.empty() && equalities.back().isFalse())
        continue;
      const bool comparable =
          !x->stored.empty() && x->stored.size() == y->stored.size() && bytesA == bytesB;
      // Values that differ from thread to thread and are not modelled cannot be shown equal.
      for (size_t i = 0; comparable && i < x->stored.size(); ++i) {
        const Term mine = x->stored[i], theirs = other(y->stored[i]);
        const bool hopeless =
            mine != theirs && (mine.is(term::Kind::Float) ||
                               ((mine->roles | theirs->roles) & term::Approximation) != 0);
        equalities.push_back(hopeless ? store.truth(false) : equal(mine, theirs));
        if (hopeless)
          break;
      }
      if (!comparable)
        equalities.push_back(store.truth(false));
    }

  Terms apart;
  for (const auto &[difference, equalities] : alike) {
    const Term gap = distance + difference;
    const Term coincide = isZeroByDigits(context, gap);
    const bool inStep = bytesA == bytesB && bytesA.isNumber() && floorMod(gap, bytesA).isNumber(0);
    const Term disjoint =
        inStep ? ~coincide : either(lessEqual(bytesA, gap), lessEqual(bytesB, -gap));
    apart.push_back(either(disjoint, both(coincide, allOf(store, equalities))));
  }
  return allOf(store, apart);
}

std::string describe(const Fault &fault) {
  const auto verb = [](const llvm::Instruction *site) {
    return site && llvm::all_of(effects::accessesOf(*site),
                                [](const effects::Access &access) {
                                  return access.kind == AccessKind::Read;
                                })
               ? "reads"
               : "writes";
  };
  const std::string element =
      "'" + fault.name + "' at index " + toString(fault.indexAt(fault.byteOffset));
  if (!fault.otherSite)
    return "two threads race on " + element;
  return std::string("one thread ") + verb(fault.site) + " " + element + " and another " +
         verb(fault.otherSite) + " it in line " +
         std::to_string(frontend::locate(*fault.otherSite).line) + ", with nothing to order them";
}

void addPair(model::KernelModel &model, const Group &a, const Group &b,
             std::optional<Timing> timing, Obligations &obligations) {
  model::SecondThread other(model, timing ? std::optional(timing->together) : std::nullopt);
  Terms conditions{a.first->point.guard, other(b.first->point.guard), other.isOther()};
  if (timing && timing->first != 0)
    conditions.push_back(equal(model.iterations[timing->first].count + timing->lead,
                               other(model.iterations[timing->second].count)));
  if (std::min(a.first->atomicity, b.first->atomicity) == Atomicity::Cluster) {
    Terms apart;
    for (const auto &[index, size] : llvm::zip(model.launch.blockIndex, model.launch.cluster))
      apart.push_back(~equal(floorDiv(index, size), floorDiv(other(index), size)));
    conditions.push_back(anyOf(model.store, apart));
  }
  const Term guard = allOf(model.store, conditions);
  Obligation obligation{
      .evidence = Obligation::Evidence::Replay,
      .point = {a.first->point.site, guard, a.first->point.iteration},
      .goal = staysApart(a, b, other, *model.prover.under(guard)),
      .claim = "the " + nameAccess(model, *a.first) + " does not race with the access in line " +
               std::to_string(frontend::locate(*b.first->point.site).line),
      .object = a.first->object,
      .access = a.first,
  };
  if (!timing) {
    const auto &[x, y, z] = model.launch.blockIndex;
    obligation.otherBlock = {other(x), other(y), other(z)};
  }
  obligations.open.push_back(std::move(obligation));
}

/// An address in a cluster's window may be another block's, and a copy may be multicast.
void noteOtherBlocksMemory(model::KernelModel &model, Obligations &obligations) {
  const auto &[x, y, z] = model.launch.cluster;
  const Term isAlone = equal(x * y * z, x.number(1));
  for (const Access &access : model.accesses)
    if (!isAlone.isTrue() && effects::mayReachOtherBlocks(*access.point.site))
      obligations.open.push_back({.point = access.point,
                                  .goal = isAlone,
                                  .claim = "races through the shared memory of a cluster's other "
                                           "blocks are not modelled",
                                  .reason = reason::unmodelledInstruction});
}

void collect(model::KernelModel &model, Obligations &obligations) {
  noteOtherBlocksMemory(model, obligations);
  const std::vector<Group> groups = groupAccesses(model);
  constexpr size_t mostPairs = 20'000;
  for (size_t i = 0; i < groups.size(); ++i)
    for (size_t j = i; j < groups.size(); ++j) {
      const Access &a = *groups[i].first, &b = *groups[j].first;
      const Atomicity atomicity = std::min(a.atomicity, b.atomicity);
      if (model.objects[a.object].storage != model.objects[b.object].storage ||
          (a.kind == AccessKind::Read && b.kind == AccessKind::Read) ||
          atomicity == Atomicity::Device)
        continue;
      if (obligations.open.size() >= mostPairs) {
        obligations.open.push_back(
            {.point = a.point,
             .goal = model.store.truth(false),
             .claim = "there are too many pairs of accesses to check for races",
             .reason = reason::tooLarge});
        return;
      }
      if (atomicity == Atomicity::None)
        for (const Timing &timing : timingsOf(model, groups[i], groups[j]))
          if (!isSeparated(model, a, b, timing))
            addPair(model, groups[i], groups[j], timing, obligations);
      if (!model.objects[a.object].isShared())
        addPair(model, groups[i], groups[j], std::nullopt, obligations);
    }
}

} // namespace

extern const Check checkDataRace{
    .name = "data-race",
    .summary = "Two threads touch one location without ordering, and one of them writes.",
    .advice = R"(Off unless asked for with --checks data-race.

    tile[threadIdx.x] = x;
    y = tile[threadIdx.x ^ 1];    // no barrier in between

Add a barrier, use an atomic, or give each thread its own element.)",
    .collect = collect,
    .kind = FaultKind::Race,
    .describe = describe,
    .followsStores = true,
    .rank = 8,
};

} // namespace kcheck::checks

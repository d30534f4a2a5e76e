#include "analyzer/effects/Ordering.h"
#include "analyzer/model/Inversion.h"
#include "analyzer/model/LoweredKernel.h"
#include "analyzer/model/Orderings.h"
#include "analyzer/model/Phases.h"
#include "analyzer/model/SecondThread.h"
#include "analyzer/model/Timeline.h"
#include "analyzer/term/Digits.h"
#include "analyzer/term/Polynomial.h"
#include "analyzer/term/Remainders.h"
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
  /// The second is equal, but keeps the digits of an index apart, as a tiled layout needs.
  Term base, splitBase;
  BarrierIntervals::Origins origins;
  size_t orderingsBefore = 0;
  /// Of a copy: where it is complete, if that is known, and whether a barrier may come first.
  const model::Ordering *wait = nullptr;
  bool spansBarrier = false;
  /// Each with its constant offset.
  std::vector<std::pair<const Access *, Int>> members;
};

std::vector<Group> groupAccesses(model::KernelModel &model, const model::Phases &phases) {
  std::vector<Group> groups;
  for (const Access &access : model.accesses) {
    const model::Object &object = model.objects[access.object];
    if (object.kind == model::Object::Kind::Local || object.kind == model::Object::Kind::Null ||
        !model.written.contains(object.storage))
      continue;
    const Term split =
        model.prover.under(access.point.guard)
            ->simplify(wrapInto(access.offset, Interval::ofSigned(access.addressBits)));
    const Term offset = rejoinDigits(split);
    const size_t orderings = llvm::count_if(model.orderings, [&](const model::Ordering &each) {
      return each.accessesBefore <= positionOf(model, access);
    });
    const Term base = offset - term::Polynomial(offset).constant;
    const auto origins = model.kernel.intervals.originsOf(*access.point.site);
    const auto traits = [](const Access &a) {
      return std::tie(a.object, a.kind, a.atomicity, a.barriersBefore, a.asynchronous, a.bytes,
                      a.point.guard, a.point.iteration);
    };
    auto group = llvm::find_if(groups, [&](const Group &g) {
      return g.base == base && traits(*g.first) == traits(access) && g.origins == origins &&
             g.orderingsBefore == orderings &&
             (!access.asynchronous ||
              (effects::queueOf(*g.first->point.site) == effects::queueOf(*access.point.site) &&
               phases.endTogether(*g.first, access)));
    });
    if (group == groups.end()) {
      const model::Ordering *wait = access.asynchronous ? waitFor(model, access) : nullptr;
      const bool spans = access.asynchronous && (!wait || spansBarrier(model, access, *wait));
      group = groups.insert(group, {&access, base, split - term::Polynomial(offset).constant,
                                    origins, orderings, wait, spans});
    }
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

/// Both threads passed one barrier at the same time. Where every iteration of a loop passes a
/// barrier, each of them has since begun at most one more.
Timing timingOf(const model::KernelModel &model, const Access &a,
                const BarrierIntervals::Origin &fromA, const Access &b,
                const BarrierIntervals::Origin &fromB) {
  Timing timing;
  for (const auto &[x, y] :
       llvm::zip(iterationsAround(model, a.point), iterationsAround(model, b.point))) {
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
  if (a.spansBarrier || b.spansBarrier)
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
    const auto accesses = effects::accessesOf(*site);
    const size_t reads = llvm::count_if(
        accesses, [](const effects::Access &access) { return access.kind == AccessKind::Read; });
    // A copy does both, to different objects.
    return reads == accesses.size() ? "reads" : reads == 0 ? "writes" : "accesses";
  };
  const std::string element =
      "'" + fault.name + "' at index " +
      toString(fault.indexAt(fault.detail.contestedByte.value_or(fault.byteOffset)));
  if (!fault.site || !fault.otherSite)
    return "two threads race on " + element;
  const std::string line = "line " + std::to_string(frontend::locate(*fault.otherSite).line);
  if (fault.detail.lack == effects::FaultDetail::Lack::Wait)
    return "a thread " + std::string(verb(fault.site)) + " " + element +
           " while the asynchronous copy in " + line +
           " may be under way: the thread that began it has not waited for it";
  if (fault.detail.lack == effects::FaultDetail::Lack::ProxyFence)
    return "a bulk copy reads " + element + " and may miss what " + line +
           " wrote there, with no fence.proxy.async in between";
  return std::string("one thread ") + verb(fault.site) + " " + element + " and another " +
         verb(fault.otherSite) + " it in " + line + ", with nothing to order them";
}

/// Whether, within one iteration, members meet only as parts of one instruction, as a copy and the
/// zeros that pad it do.
bool areOneCopy(const Group &a, const Group &b) {
  if (a.base != b.base || a.first->kind != b.first->kind || !b.first->asynchronous)
    return false;
  for (const auto &[x, offsetX] : a.members)
    for (const auto &[y, offsetY] : b.members)
      if (offsetX < offsetY + y->bytes->range.hi && offsetY < offsetX + x->bytes->range.hi &&
          (x->point.iteration != y->point.iteration ||
           effects::originOf(*x->point.site) != effects::originOf(*y->point.site)))
        return false;
  return true;
}

/// The model's own thread at another time.
struct SameThread : model::SecondThread {
  SameThread(model::KernelModel &model, unsigned iteration) : SecondThread(model, iteration) {
    place(model.launch.threadIndex);
  }
};

class Pairs {
public:
  Pairs(model::KernelModel &model, model::Phases &phases, Obligations &obligations)
      : model(model), phases(phases), obligations(obligations), warpBarriers(model),
        timeline(model) {}

  void add(const Group &a, const Group &b) {
    if (giveEachThreadItsOwn(a, b)) {
      ++obligations.plainlyTrue;
      return;
    }
    if (std::min(a.first->atomicity, b.first->atomicity) == Atomicity::None) {
      for (const Timing &timing : timingsOf(model, a, b))
        addWithinBlock(a, b, timing);
      for (const auto &[copy, other] : {std::pair(&a, &b), std::pair(&b, &a)}) {
        addWhileUnderWay(*copy, *other);
        addWithoutFence(*copy, *other);
      }
    }
    if (!model.objects[a.first->object].isShared())
      addAcrossBlocks(a, b);
  }

private:
  /// The common case needs no second thread: the place says who touches it.
  bool giveEachThreadItsOwn(const Group &a, const Group &b) {
    const Term bytes = a.first->bytes;
    if (a.base != b.base || a.first->asynchronous || b.first->asynchronous || !bytes.isNumber() ||
        bytes != b.first->bytes || !floorMod(a.base, bytes).isNumber(0))
      return false;
    std::set<Int> offsets;
    for (const Group *group : {&a, &b})
      for (const auto &[access, offset] : group->members)
        offsets.insert(offset);
    Terms indices(model.launch.threadIndex.begin(), model.launch.threadIndex.end());
    if (!model.objects[a.first->object].isShared())
      llvm::append_range(indices, model.launch.blockIndex);
    Terms common = conjuncts(a.first->point.guard);
    llvm::erase_if(common, [others = conjuncts(b.first->point.guard)](Term part) {
      return !llvm::is_contained(others, part);
    });
    const auto determinesThread = [&](Term base) {
      return model::determines(model.prover, allOf(model.store, common), base,
                               {offsets.begin(), offsets.end()}, indices);
    };
    return llvm::all_of(offsets, [&](Int offset) { return offset % bytes->constant == 0; }) &&
           (determinesThread(a.splitBase) || (a.base != a.splitBase && determinesThread(a.base)));
  }

  Obligation *require(const Group &a, const Group &b, model::SecondThread &other, Term condition) {
    const Term guard =
        allOf(model.store, {a.first->point.guard, other(b.first->point.guard), condition});
    if (guard.isFalse()) {
      ++obligations.plainlyTrue;
      return nullptr;
    }
    return &obligations.open.emplace_back(Obligation{
        .evidence = Obligation::Evidence::Replay,
        .point = {a.first->point.site, guard, a.first->point.iteration},
        .goal = staysApart(a, b, other, *model.prover.under(guard)),
        .claim = "the " + nameAccess(model, *a.first) + " does not race with the access in line " +
                 std::to_string(frontend::locate(*b.first->point.site).line),
        .object = a.first->object,
        .access = a.first,
    });
  }

  void addWithinBlock(const Group &a, const Group &b, const Timing &timing) {
    if ((!a.first->asynchronous || a.wait) &&
        hasBarrierBetween(model, *a.first,
                          a.wait ? a.wait->barriersBefore : a.first->barriersBefore, *b.first,
                          timing.together))
      return;
    model::SecondThread other(model, timing.together);
    Terms conditions{other.isOther()};
    if (timing.first != 0)
      conditions.push_back(equal(model.iterations[timing.first].count + timing.lead,
                                 other(model.iterations[timing.second].count)));
    if (!a.first->asynchronous && !b.first->asynchronous)
      conditions.push_back(~warpBarriers.order(*a.first, *b.first, other));
    if (a.spansBarrier || b.spansBarrier)
      conditions.push_back(timeline.mayOverlap(*a.first, *b.first, other, false));
    conditions.push_back(~phases.order(*a.first, *b.first, other));
    require(a, b, other, allOf(model.store, conditions));
  }

  void addAcrossBlocks(const Group &a, const Group &b) {
    model::SecondThread other(model, std::nullopt);
    Terms conditions{other.isOther()}, apart;
    if (std::min(a.first->atomicity, b.first->atomicity) == Atomicity::Cluster) {
      for (const auto &[index, size] : llvm::zip(model.launch.blockIndex, model.launch.cluster))
        apart.push_back(~equal(floorDiv(index, size), floorDiv(other(index), size)));
      conditions.push_back(anyOf(model.store, apart));
    }
    const auto &[x, y, z] = model.launch.blockIndex;
    if (Obligation *added = require(a, b, other, allOf(model.store, conditions)))
      added->otherBlock = {other(x), other(y), other(z)};
  }

  /// A thread races with a copy of its own until it has waited for it.
  void addWhileUnderWay(const Group &copy, const Group &access) {
    const Access &begun = *copy.first, &next = *access.first;
    if (!begun.asynchronous)
      return;
    const auto common = loopsAround(model, begun.point, next.point);
    const size_t waited = copy.wait ? loopsAround(model, begun.point, copy.wait->point).size() : 0;
    const bool isBetween = access.members.back().first > &begun &&
                           (!copy.wait || positionOf(model, next) < copy.wait->accessesBefore);
    if (!isBetween && common.size() <= waited)
      return;
    const size_t together = std::min(waited, common.size());
    SameThread later(model, together == 0 ? 0 : common[together - 1]);
    Terms apart{model.store.truth(!areOneCopy(copy, access))};
    for (const unsigned at : llvm::drop_begin(common, together))
      apart.push_back(~equal(model.iterations[at].count, later(model.iterations[at].count)));
    const Term isUnderWay = timeline.mayOverlap(*access.members.back().first, begun, later, true);
    require(access, copy, later,
            allOf(model.store,
                  {anyOf(model.store, apart), isUnderWay, ~phases.order(next, begun, later)}));
  }

  /// No barrier makes up for a proxy fence.
  void addWithoutFence(const Group &copy, const Group &write) {
    const Access &source = *copy.first, &stored = *write.first;
    if (!source.asynchronous || source.kind != AccessKind::Read || stored.asynchronous ||
        !model.objects[source.object].isShared() || !effects::isBulkCopy(*source.point.site) ||
        (&stored > copy.members.back().first &&
         loopsAround(model, source.point, stored.point).empty()) ||
        hasProxyFence(model, stored, source))
      return;
    model::SecondThread any(model, 0);
    require(copy, write, any, any(model.launch.running));
  }

  model::KernelModel &model;
  model::Phases &phases;
  Obligations &obligations;
  const model::WarpBarriers warpBarriers;
  model::Timeline timeline;
};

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
  model::Phases phases(model);
  const std::vector<Group> groups = groupAccesses(model, phases);
  Pairs pairs(model, phases, obligations);
  const size_t mostPairs = obligations.isSearch ? 200 : 20'000;
  size_t triesLeft = 20 * mostPairs;
  for (size_t i = 0; i < groups.size(); ++i)
    for (size_t j = i; j < groups.size(); ++j) {
      const Access &a = *groups[i].first, &b = *groups[j].first;
      if (model.objects[a.object].storage != model.objects[b.object].storage ||
          (a.kind == AccessKind::Read && b.kind == AccessKind::Read) ||
          std::min(a.atomicity, b.atomicity) == Atomicity::Device)
        continue;
      if (obligations.open.size() >= mostPairs || --triesLeft == 0) {
        obligations.open.push_back(
            {.point = a.point,
             .goal = model.store.truth(false),
             .claim = "there are too many pairs of accesses to check for races",
             .reason = reason::tooLarge});
        return;
      }
      pairs.add(groups[i], groups[j]);
    }
}

} // namespace

extern const Check checkDataRace{
    .name = "data-race",
    .summary = "Two threads touch one location without ordering, and one of them writes.",
    .advice = R"(Searched in every run; --checks data-race demands its proof.

    tile[threadIdx.x] = x;
    y = tile[threadIdx.x ^ 1];    // no barrier in between

Add a barrier, use an atomic, or give each thread its own element. A thread must wait
for its asynchronous copies before the barrier, and fence before a bulk copy.)",
    .collect = collect,
    .kind = FaultKind::Race,
    .describe = describe,
    .isSearched = true,
    .followsStores = true,
    .rank = 8,
};

} // namespace kcheck::checks

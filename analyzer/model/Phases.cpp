#include "analyzer/model/Phases.h"

#include "analyzer/model/Orderings.h"
#include "analyzer/model/Rings.h"
#include "analyzer/model/SecondThread.h"
#include "analyzer/term/Rewrite.h"

#include <list>
#include <map>

namespace kcheck::model {
namespace {

struct Wait {
  const MbarrierStep *step;
  Ring::Use use;
  /// The threads that make it in each round that they complete, unless the use is below 0.
  Term regulars;
};

struct WaitedRing : Ring {
  /// Those of `waits` that are shown to be right.
  std::vector<Wait> proved;
  /// What waitedFor() has given, by position.
  std::map<size_t, Term> known;
};

} // namespace

class Phases::Rings {
public:
  explicit Rings(KernelModel &model) : model(model), warpBarriers(model) {
    for (Ring &ring : findRings(model))
      numberWaits(rings.emplace_back(WaitedRing{std::move(ring)}));
    // Rings vouch for each other, as "full" and "empty" do.
    for (auto ring = rings.begin(); ring != rings.end();)
      if (keepsUsesApart(*ring)) {
        ++ring;
      } else {
        rings.erase(ring);
        ring = rings.begin();
      }
  }

  /// The ring and the use that end a copy.
  std::pair<const Ring *, Term> endOf(const Access &copy) const {
    for (const Ring &ring : rings)
      for (const Ring::Contribution &part : ring.contributions)
        if (!part.copied.empty() &&
            (part.access == &copy || llvm::is_contained(part.copied, &copy)))
          return {&ring, part.use.number};
    return {};
  }

  Term order(const Access &a, const Access &b, SecondThread &other) {
    Terms ways;
    for (WaitedRing &ring : rings) {
      for (const Term use : usesAfter(ring, a))
        for (const Term complete : completeAt(ring, b))
          ways.push_back(lessThan(use, other(complete)));
      for (const Term use : usesAfter(ring, b))
        for (const Term complete : completeAt(ring, a))
          ways.push_back(lessThan(other(use), complete));
    }
    return anyOf(model.store, ways);
  }

private:
  Term number(Int value) const { return model.store.number(value); }

  /// The uses that cannot end before the access is over.
  Terms usesAfter(const Ring &ring, const Access &access) {
    if (access.asynchronous) {
      const auto [signalled, use] = endOf(access);
      return signalled == &ring ? Terms{use} : Terms{};
    }
    for (const Ring::Contribution &part : ring.contributions)
      if (part.arrives && &access < part.access &&
          (alsoGetsTo(model, access.point, part.access->point) ||
           isPassedOnInWarp(access, *part.access)))
        return {part.use.number};
    return {};
  }

  /// Whether a lane of the same warp arrives, after a `__syncwarp`. No use ends before all threads
  /// that might make the arrival have made it.
  bool isPassedOnInWarp(const Access &access, const Access &arrival) {
    if (loopsAround(model, arrival.point, arrival.point) !=
            loopsAround(model, arrival.point, access.point) ||
        !warpBarriers.liesBetween(access, arrival, arrival))
      return false;
    std::set<Int> warps;
    for (const Int thread : possibleThreadsAt(model, arrival.point))
      warps.insert(thread / launch::warpSize);
    return llvm::all_of(possibleThreadsAt(model, access.point),
                        [&](Int thread) { return warps.contains(thread / launch::warpSize); });
  }

  /// How many uses a thread has itself waited for at a point: a term in the rounds around that.
  Term waitedFor(llvm::ArrayRef<Wait> waits, const Point &point, size_t position) {
    const auto context = model.prover.under(point.guard);
    Term complete = number(0);
    for (const auto &[step, use, regulars] : waits) {
      if (use.loop != 0 && !encloses(model, use.loop, point.iteration))
        continue;
      // A wait for a use below 0 claims nothing, so it need not be made.
      const Term counts = nonNegative(use.number);
      const Point counting{point.site, both(point.guard, counts), point.iteration, point.reach};
      if (step->access < position && alsoGetsTo(model, counting, step->passed))
        complete = maximum(complete, use.number + 1);
      else if (regulars && model.prover.proves(point.guard, regulars))
        complete =
            maximum(complete, use.first <= 0 ? use.number
                                             : select(lessThan(number(use.first), use.number),
                                                      use.number, number(0)));
    }
    return context->simplify(complete);
  }

  Term waitedFor(WaitedRing &ring, const Access &access) {
    const size_t position = positionOf(model, access);
    Term &complete = ring.known[position];
    if (!complete)
      complete = waitedFor(ring.proved, access.point, position);
    return complete;
  }

  /// Lower bounds on the number of uses that a thread knows to be complete.
  Terms completeAt(WaitedRing &ring, const Access &access) {
    Terms bounds{waitedFor(ring, access)};
    for (WaitedRing &between : rings) {
      const Term latest = waitedFor(between, access) - 1;
      if (&between == &ring || latest.isNumber(-1))
        continue;
      for (const Ring::Contribution &part : between.contributions) {
        const auto &[first, loop, unused] = part.use;
        // Only the last loop is known to have all uses from its first on.
        if (!part.arrives || (loop != 0 && first != between.contributions.back().use.first))
          continue;
        term::Substitution then;
        if (loop != 0)
          then.set(model.iterations[loop].count, latest - first);
        const Term theirs = waitedFor(ring, *part.access);
        const auto isRound = [&](Term leaf) { return leaf == model.iterations[loop].count; };
        if (!theirs.isNumber(0) && llvm::all_of(leavesOf(theirs), isRound))
          bounds.push_back(
              model.prover.under(access.point.guard)
                  ->simplify(select(nonNegative(latest - first), then(theirs), number(0))));
      }
    }
    return bounds;
  }

  void numberWaits(WaitedRing &ring) {
    constexpr Int mostTries = 128;
    const Int latest = std::min(ring.contributions.back().use.first + ring.size, mostTries);
    for (const MbarrierStep *step : ring.waits) {
      const auto loops = loopsAround(model, step->passed, step->passed);
      const unsigned loop = loops.empty() ? 0 : loops.front();
      for (Int first = latest; loops.size() <= 1 && first >= (loop == 0 ? 0 : -ring.size); --first)
        if (addWait(ring, *step,
                    {first, loop, (loop == 0 ? number(0) : model.iterations[loop].count) + first}))
          break;
    }
  }

  bool addWait(WaitedRing &ring, const MbarrierStep &step, const Ring::Use &use) {
    const Term counts = nonNegative(use.number), guard = both(step.passed.guard, counts);
    if (!ring.isBarrierOf(model, model.accesses[step.access], guard, use.number) ||
        !model.prover.proves(guard,
                             isZero(floorMod(step.number + floorDiv(use.number, ring.size), 2))))
      return false;
    Terms tests = conjuncts(step.passed.guard);
    llvm::erase_if(tests, [](Term test) { return test->roles != term::ThreadIndex; });
    const Term threads = allOf(model.store, tests);
    const bool isInEachRound =
        use.loop != 0 &&
        alsoGetsTo(model,
                   {nullptr,
                    allOf(model.store, {model.iterations[use.loop].repeats, counts, threads}),
                    use.loop},
                   step.passed);
    // It may rely on its own earlier rounds.
    ring.proved.push_back({&step, use, isInEachRound ? threads : Term()});
    if (model.prover.proves(
            guard, lessEqual(use.number, waitedFor(ring.proved, step.passed, step.access))))
      return true;
    ring.proved.pop_back();
    return false;
  }

  bool keepsUsesApart(WaitedRing &ring) {
    return llvm::all_of(ring.contributions, [&](const Ring::Contribution &part) {
      const Terms bounds = completeAt(ring, *part.access);
      const auto knows = [&](Term use) {
        return llvm::any_of(bounds, [&](Term complete) {
          return model.prover.proves(part.access->point.guard, lessThan(use, complete));
        });
      };
      // A use that waits for itself has no race only because it hangs.
      return knows(part.use.number - ring.size) && !knows(part.use.number);
    });
  }

  KernelModel &model;
  const WarpBarriers warpBarriers;
  std::list<WaitedRing> rings;
};

Phases::Phases(KernelModel &model)
    : rings(model.handovers->mbarrierSteps.empty() ? nullptr : std::make_unique<Rings>(model)) {}

Phases::~Phases() = default;

Term Phases::order(const Access &a, const Access &b, SecondThread &other) {
  return rings ? rings->order(a, b, other) : a.offset->store->truth(false);
}

bool Phases::endTogether(const Access &a, const Access &b) const {
  return !rings || rings->endOf(a) == rings->endOf(b);
}

} // namespace kcheck::model

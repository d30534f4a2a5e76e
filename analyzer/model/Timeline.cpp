#include "analyzer/model/Timeline.h"

#include "analyzer/effects/Ordering.h"
#include "analyzer/model/LoweredKernel.h"
#include "analyzer/model/Orderings.h"
#include "analyzer/model/SecondThread.h"
#include "analyzer/term/Rewrite.h"

namespace kcheck::model {
namespace {

using Kind = effects::Ordering::Kind;

/// How many of a list are recorded before something that `count` others of its own kind precede.
template <typename Item>
size_t countBefore(const std::vector<Item> &items, size_t Item::*before, size_t count) {
  return llvm::partition_point(items, [&](const Item &each) { return each.*before <= count; }) -
         items.begin();
}

/// Accesses, orderings and barriers have places in one sequence, that of the program.
size_t placeOf(const KernelModel &model, const Access &access) {
  const size_t index = positionOf(model, access);
  return index + access.barriersBefore +
         countBefore(model.orderings, &Ordering::accessesBefore, index);
}

size_t placeOf(const KernelModel &model, const Ordering &ordering) {
  return &ordering - model.orderings.data() + ordering.accessesBefore + ordering.barriersBefore;
}

size_t placeOfBarrier(const KernelModel &model, size_t index) {
  return index + countBefore(model.accesses, &Access::barriersBefore, index) +
         countBefore(model.orderings, &Ordering::barriersBefore, index);
}

/// One of the two threads.
struct Party {
  const Access &access;
  /// Null for the model's own.
  SecondThread *rename;
  /// By loop: how many rounds it has completed when it leaves.
  std::map<unsigned, Term> rounds;

  Term operator()(Term term) const { return rename ? (*rename)(term) : term; }
};

/// An instruction, within the loops that both threads are taken to be in together.
struct Moment {
  const Point &point;
  size_t place;
  /// The next loop inwards, or 0, and the round of it.
  unsigned loop = 0;
  Term round;
};

} // namespace

class Timeline::Pair {
public:
  Pair(Timeline &timeline, bool isSameThread)
      : timeline(timeline), model(timeline.model), isSameThread(isSameThread) {}

  Term mayOverlap(Party a, Party b) {
    const auto common = loopsAround(model, a.access.point, b.access.point);
    Terms ordered;
    Term together = model.store.truth(true);
    for (size_t depth = 0;; ++depth) {
      outer = llvm::ArrayRef(common).take_front(depth);
      ordered.push_back(both(together, either(precedes(a, b), precedes(b, a))));
      if (depth == common.size())
        break;
      const Iteration &next = model.iterations[common[depth]];
      if (!isSameThread && !model.kernel.intervals.synchronises(*next.loop))
        break;
      together = both(together, equal(a(next.count), b(next.count)));
    }
    return both(allOf(model.store, facts), ~anyOf(model.store, ordered));
  }

private:
  Term number(Int value) const { return model.store.number(value); }
  Term oneIf(Term condition) const { return select(condition, number(1), number(0)); }

  /// The loop around a point within the outer ones, or 0. Nothing if it is in others, or deeper.
  std::optional<unsigned> loopOf(const Point &point) const {
    const auto loops = loopsAround(model, point, point);
    if (loops.size() > outer.size() + 1 || llvm::ArrayRef(loops).take_front(outer.size()) != outer)
      return std::nullopt;
    return loops.size() == outer.size() ? 0 : loops.back();
  }

  Moment momentOf(const Party &party) const {
    const Point &point = party.access.point;
    const auto loops = loopsAround(model, point, point);
    const unsigned loop = loops.size() > outer.size() ? loops[outer.size()] : 0;
    return {point, placeOf(model, party.access), loop,
            loop == 0 ? Term() : party(model.iterations[loop].count)};
  }

  /// A guard as it is in another round of a loop, if the party gets to that round.
  Term inRound(Term guard, unsigned loop, Term round, const Party &party) const {
    const Iteration &iteration = model.iterations[loop];
    Terms tests = conjuncts(guard);
    llvm::erase_if(tests, [&, known = conjuncts(iteration.invariant)](Term part) {
      return part->level >= iteration.count->level && llvm::is_contained(known, part);
    });
    term::Substitution then;
    for (const Term leaf : term::leavesOf(tests))
      if (leaf == iteration.count)
        then.set(leaf, round);
      else if (leaf.is(term::Kind::Variable))
        then.set(leaf, isExact(leaf) ? party(leaf)
                                     : model.store.variable("any", term::Arbitrary, leaf->range));
    return then(allOf(model.store, tests));
  }

  /// Of a loop that the party has behind it. All that is known is that this round did not repeat.
  Term roundsOf(Party &party, unsigned loop) {
    Term &rounds = party.rounds[loop];
    if (!rounds) {
      const Iteration &iteration = model.iterations[loop];
      rounds = model.store.variable("rounds", term::Counter, iteration.count->range);
      facts.push_back(~inRound(iteration.repeats, loop, rounds, party));
    }
    return rounds;
  }

  bool isExact(Term variable) const {
    return (variable->roles & (term::Counter | term::Approximation | term::Arbitrary)) == 0 ||
           llvm::any_of(outer, [&](unsigned at) { return model.iterations[at].count == variable; });
  }

  /// How often the party, which gets to `to`, surely executes an instruction between the moments.
  /// It is not above 0 unless `to` is the later. With `wasAtFrom`, the party has been there too.
  Term timesBetween(const Point &event, size_t place, const Moment &from, const Moment &to,
                    Party &party, bool wasAtFrom) {
    const std::optional<unsigned> loop = loopOf(event);
    const bool isAfter = from.place < place, isBefore = place < to.place;
    if (!loop || (!isAfter && (*loop == 0 || from.loop != *loop)) ||
        (!isBefore && (*loop == 0 || to.loop != *loop)))
      return number(0);
    const bool followsFrom = wasAtFrom && isAfter && timeline.implies(from.point, event);
    const bool leadsTo = isBefore && timeline.implies(to.point, event);
    if (*loop == 0)
      return number(followsFrom || leadsTo);
    const Term first = from.loop == *loop ? from.round + Int(!isAfter) : number(0);
    if (timeline.isInEachRound(event))
      return (to.loop == *loop ? to.round + Int(leadsTo) : roundsOf(party, *loop)) - first;
    const Term last = leadsTo ? oneIf(lessEqual(first, to.round)) : number(0);
    if (!followsFrom)
      return last;
    if (to.loop != *loop)
      return number(1);
    return last + oneIf(isBefore && !leadsTo ? lessEqual(from.round, to.round)
                                             : lessThan(from.round, to.round));
  }

  Term isEarlier(const Moment &from, const Moment &to) const {
    return from.loop != 0 && from.loop == to.loop ? lessThan(from.round, to.round)
                                                  : model.store.truth(from.place < to.place);
  }

  /// That what happened at a moment is visible to the party at another.
  Term isSeen(const Moment &from, const Moment &to, Party &party) {
    if (isSameThread)
      return isEarlier(from, to);
    Terms ways;
    for (const auto &[index, barrier] : llvm::enumerate(model.barriers))
      if (isBlockBarrier(*barrier.site) && keepsInStep(barrier))
        ways.push_back(nonNegative(
            timesBetween(barrier, placeOfBarrier(model, index), from, to, party, false) - 1));
    return anyOf(model.store, ways);
  }

  bool keepsInStep(const Point &point) const {
    const unsigned loop = summarisedAround(model, point.iteration);
    return loop == 0 || model.kernel.intervals.synchronises(*model.iterations[loop].loop);
  }

  /// That the party's copy is complete if it makes that wait.
  Term isCompleteAt(Party &party, const Moment &wait, const effects::Ordering &does) {
    const Moment begun = momentOf(party);
    if (does.kind == Kind::WaitForAll)
      return begun.loop != 0 && begun.loop == wait.loop && begun.place < wait.place
                 ? lessEqual(begun.round, wait.round)
                 : isEarlier(begun, wait);
    Term commits = number(0);
    for (const Ordering &step : model.orderings)
      if (!step.mask)
        if (const effects::Ordering commit = effects::orderingOf(*step.point.site);
            commit.kind == Kind::Commit && commit.queue == does.queue)
          commits =
              commits + timesBetween(step.point, placeOf(model, step), begun, wait, party, true);
    return nonNegative(commits - Int(*does.pending) - 1);
  }

  /// That the first party's access is over when the second begins its own.
  Term precedes(Party &first, Party &second) {
    const Moment from = momentOf(first), to = momentOf(second);
    if (!first.access.asynchronous)
      return isSeen(from, to, second);
    Terms ways;
    for (const Ordering &wait : model.orderings) {
      const std::optional<unsigned> loop = loopOf(wait.point);
      if (!loop || !mayComplete(wait, first.access))
        continue;
      const size_t place = placeOf(model, wait);
      const auto add = [&](Term isMade, Term round) {
        const Moment made{wait.point, place, *loop, round};
        const bool isJustBefore = isSameThread && place < to.place && round == to.round;
        ways.push_back(allOf(
            model.store, {isMade, isCompleteAt(first, made, effects::orderingOf(*wait.point.site)),
                          isJustBefore ? model.store.truth(true) : isSeen(made, to, second)}));
      };
      if (from.place < place && timeline.implies(from.point, wait.point))
        add(model.store.truth(true), *loop == 0 ? Term() : from.round);
      // What the second party has waited at, the first has too.
      if (!isSameThread &&
          !(isUniform(model, wait.point.reach, wait.point.iteration) && keepsInStep(wait.point)))
        continue;
      if (place < to.place && (*loop == 0 || *loop == to.loop))
        add(second(wait.point.guard), *loop == 0 ? Term() : to.round);
      if (*loop != 0 && (*loop == to.loop || place < to.place)) {
        const Term previous = (*loop == to.loop ? to.round : roundsOf(second, *loop)) - 1;
        add(both(nonNegative(previous), timeline.isInEachRound(wait.point)
                                            ? model.store.truth(true)
                                            : inRound(wait.point.guard, *loop, previous, second)),
            previous);
      }
    }
    return anyOf(model.store, ways);
  }

  Timeline &timeline;
  KernelModel &model;
  const bool isSameThread;
  llvm::ArrayRef<unsigned> outer;
  Terms facts;
};

bool Timeline::implies(const Point &from, const Point &to) {
  const auto [known, isNew] = implications.try_emplace({from.guard->id, from.iteration, &to});
  if (isNew)
    known->second = alsoGetsTo(model, from, to);
  return known->second;
}

bool Timeline::isInEachRound(const Point &point) {
  const unsigned loop = summarisedAround(model, point.iteration);
  return implies({nullptr, model.iterations[loop].repeats, loop}, point);
}

Term Timeline::mayOverlap(const Access &a, const Access &b, SecondThread &other,
                          bool isSameThread) {
  return Pair(*this, isSameThread).mayOverlap({a, nullptr}, {b, &other});
}

} // namespace kcheck::model

#include "analyzer/model/Guesses.h"

#include "analyzer/term/Polynomial.h"
#include "analyzer/term/Rewrite.h"

namespace kcheck::model {
namespace {

using term::Kind;
using term::Substitution;

/// What a value gains in one iteration, on any path.
Interval gainOf(const Irregular &value) {
  Interval gain{1, 0};
  for (const Term arm : armsOf(value.next))
    gain = hull(gain, (arm - value.variable)->range);
  return gain;
}

struct Guesser {
  void guess(Term difference) { guesses.push_back(difference); }

  bool mentionsOnly(Term term, Term own) const {
    return llvm::all_of(leavesOf(term),
                        [&](Term leaf) { return probe.isOuter(leaf) || leaf == own; });
  }

  /// Whether it is a short formula in that variable, and in no other of the loop's.
  bool isFunctionOf(Term term, Term variable) const {
    constexpr unsigned deepest = 16;
    return term->depth <= deepest && mentionsOnly(term, variable) && !mentionsOnly(term, {});
  }

  void fromWords() {
    for (const auto &[value, form] : llvm::zip_equal(probe.carried, forms)) {
      if (!form)
        continue;
      guess(form);
      guess(form + pow2(value.width - 1));
      guess(-form + (pow2(value.width - 1) - 1));
      guess(-form + (pow2(value.width) - 1));
    }
  }

  /// A loop that runs until two values meet keeps them in order.
  void fromComparisons(Term root, bool ordered) {
    term::visit(root, [&](Term part) {
      if (part->level <= probe.outerLevel)
        return false;
      if (part.is(Kind::NonZero) || part.is(Kind::Zero) || (ordered && part.is(Kind::NonNegative)))
        for (const Int slack : {0, 1, -1}) {
          guess(ignoringWraps(unwrapped(part[0])) + slack);
          guess(-ignoringWraps(unwrapped(part[0])) + slack);
        }
      return true;
    });
  }

  /// A loop that tests at its end enters each iteration with the last test still true.
  void fromLastTest() {
    Substitution earlier, atEntry;
    earlier.set(count, count - 1);
    atEntry.set(count, count.number(0));
    for (const Term part : conjuncts(continues))
      if (part.is(Kind::NonNegative) && part->level > probe.outerLevel &&
          mentionsOnly(part, count)) {
        const Term held = ignoringWraps(earlier(part[0]));
        guess(held);
        if (!machine.model.prover.proves(probe.entered, nonNegative(atEntry(held)), 2))
          guess(held - std::max<Int>(std::min<Int>(machine.range(atEntry(held)).lo, 0), -pow2(64)));
      }
  }

  /// A position remembered on the way lies behind the counter, and passed the counter's test.
  void fromCounters(Term now) {
    for (const auto &[counter, form] : llvm::zip_equal(probe.carried, forms)) {
      if (!form || (form->roles & term::Counter) == 0)
        continue;
      for (const Int gap : {0, 1}) {
        guess(form - now - gap);
        guess(now - form - gap);
      }
      fromTestsOf(counter.current.bits, now);
    }
  }

  void fromTestsOf(Term counter, Term now) {
    Substitution inItsPlace;
    inItsPlace.set(counter, now);
    for (const Term test : conjuncts(probe.continues))
      if (test.is(Kind::NonNegative) && test->level > probe.outerLevel)
        guess(inItsPlace(test[0]));
  }

  /// The slots of a top-k list are so many that the guesses about pairs would crowd these out.
  void fromCopiedCounters(const Irregular &value) {
    const Terms arms = armsOf(probe.carried[value.index].next);
    for (const auto &[counter, form] : llvm::zip_equal(probe.carried, forms))
      if (form && (form->roles & term::Counter) != 0 &&
          llvm::is_contained(arms, counter.current.bits))
        fromTestsOf(counter.current.bits, value.variable);
  }

  void fromOthers(Term now) {
    for (const Irregular &other : irregular) {
      guess(now - other.initial);
      guess(other.initial - now);
      if (other.variable != now) {
        guess(other.variable - now);
        guess(other.variable - now + 1);
        guess(other.initial - now + 1);
        guess(now - other.initial + 1);
      }
    }
  }

  /// The ends of a search stay in order if they start so.
  void fromEnds(const Irregular &low) {
    for (const Irregular &high : irregular)
      if (const Term width = high.variable - low.variable, first = high.initial - low.initial;
          llvm::is_contained(conjuncts(continues), nonNegative(width - 1)) &&
          machine.range(first).lo < 0)
        guess(width - minimum(first, first.number(0)));
  }

  void fromSuccessors(const Irregular &value) {
    const Term now = value.variable;
    Interval reached = machine.range(value.initial);
    for (const Term arm : armsOf(value.next, /*ofExtrema=*/true)) {
      if (arm != now)
        reached = hull(reached, arm->range);
      // The limits of a table's `values`, when a loop follows links through it.
      if (arm.isLaunchConstant() && !arm.isNumber()) {
        guess(arm - now);
        guess(now - arm);
      }
    }
    if (const Interval gain = gainOf(value); gain.greatestMagnitude() < pow2(31)) {
      guess(now - value.initial - count * gain.lo);
      guess(value.initial + count * gain.hi - now);
    }
    if (reached.bounded()) {
      guess(now - reached.lo);
      guess(-now + reached.hi);
    }
  }

  /// A heap's index moves only to a child that has passed a test, and so obeys that test too.
  void fromTestedSuccessors(const Irregular &value) {
    const Term now = value.variable;
    constexpr size_t mostTests = 16, mostArms = 8;
    Terms children = armsOf(value.next), tests;
    llvm::erase_if(children, [&](Term arm) { return arm == now || !isFunctionOf(arm, now); });
    if (children.empty() || children.size() > mostArms)
      return;
    term::visit({continues, value.next}, [&](Term part) {
      if (part.is(Kind::NonNegative) && isFunctionOf(part, now))
        tests.append({ignoringWraps(part[0]), ignoringWraps((~part)[0])});
      return part->level > probe.outerLevel && tests.size() < mostTests;
    });
    for (const Term child : children)
      for (const Int sign : {1, -1})
        for (const Term test : tests) {
          const Term limit = test + ignoringWraps(child) * sign;
          if (!mentionsOnly(limit, {}))
            continue;
          guess(limit - now * sign);
          guess(limit - now * sign + 1);
          if (const Int most =
                  std::max(machine.range(limit).hi, machine.range(value.initial * sign).hi);
              magnitude(most) <= pow2(64))
            guess(-now * sign + most);
        }
  }

  /// A search that keeps a start and a length moves the start by no more than the length shrinks.
  void fromLengths(const Irregular &start) {
    for (const Term arm : armsOf(start.next))
      for (const Irregular &length : irregular)
        if (const Term gain = arm - start.variable;
            &length != &start && isFunctionOf(gain, length.variable))
          guess((length.initial - length.variable) *
                    term::Polynomial(ignoringWraps(gain)).content() -
                (start.variable - start.initial));
  }

  /// Of the two cursors of a merge, one moves in each iteration.
  void fromTurns() {
    llvm::SmallVector<std::pair<Term, Int>> cursors;
    for (const Irregular &value : irregular)
      if (const Interval gain = gainOf(value);
          !gain.isPoint() && (gain.lo == 0 || gain.hi == 0) && gain.greatestMagnitude() < pow2(16))
        cursors.emplace_back(value.variable - value.initial, gain.lo + gain.hi);
    for (size_t i = 0; i < cursors.size(); ++i)
      for (size_t j = 0; j < i; ++j) {
        const auto &[one, step] = cursors[i];
        const auto &[other, otherStep] = cursors[j];
        const Term surplus = one * otherStep + other * step - count * (step * otherStep);
        guess(surplus);
        guess(-surplus);
      }
  }

  Machine &machine;
  const LoopProbe &probe;
  Term count, continues;
  llvm::ArrayRef<Term> forms;
  llvm::ArrayRef<Irregular> irregular;
  Substitution unwrapped;
  Terms guesses;
};

} // namespace

Terms armsOf(Term value, bool ofExtrema) {
  Terms arms;
  term::visit(value, [&](Term part) {
    const bool picks =
        part.is(Kind::Select) || (ofExtrema && (part.is(Kind::Min) || part.is(Kind::Max)));
    if (!part.isTruthValue() && !picks)
      arms.push_back(part);
    return picks;
  });
  return arms;
}

Terms guessInvariants(Machine &machine, const LoopProbe &probe, Term count, Term continues,
                      llvm::ArrayRef<Term> values, llvm::ArrayRef<Term> forms,
                      llvm::ArrayRef<Irregular> irregular) {
  Guesser guesser{machine, probe, count, continues, forms, irregular};
  for (const auto &[value, form] : llvm::zip_equal(probe.carried, values))
    if (form && value.width != 0)
      guesser.unwrapped.set(value.current.bits, form);
  guesser.fromWords();
  guesser.fromComparisons(probe.continues, !irregular.empty());
  guesser.fromLastTest();
  for (const Irregular &value : irregular)
    guesser.fromCopiedCounters(value);
  for (const Irregular &value : irregular) {
    guesser.guess(value.variable - 1);
    guesser.guess(value.variable + 1);
    guesser.fromCounters(value.variable);
    guesser.fromOthers(value.variable);
    guesser.fromEnds(value);
    guesser.fromSuccessors(value);
    guesser.fromComparisons(probe.carried[value.index].next, true);
    guesser.fromTestedSuccessors(value);
    guesser.fromLengths(value);
  }
  guesser.fromTurns();
  return std::move(guesser.guesses);
}

} // namespace kcheck::model

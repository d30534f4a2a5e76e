#include "analyzer/model/LoopSummary.h"

#include "analyzer/model/ClosedForms.h"
#include "analyzer/model/Guesses.h"
#include "analyzer/model/Halvings.h"

#include <llvm/ADT/SetVector.h>

namespace kcheck::model {
namespace {

using Carried = LoopProbe::Carried;
using term::Kind;
using term::Substitution;

class Summariser {
public:
  Summariser(Machine &machine, const LoopProbe &probe)
      : machine(machine), store(machine.store), prover(machine.model.prover), probe(probe),
        count(store.variable("k", term::Counter, {0, pow2(64)})) {}

  LoopSummary run() {
    giveClosedForms();
    guess();
    keepInductive();
    addEarlierIteration();
    findExactForms();
    return withTightVariables();
  }

private:
  void giveClosedForms() {
    std::vector<ClosedForm> found = closedFormsOf(machine, probe, count);
    for (auto [i, value, form] : llvm::enumerate(probe.carried, found)) {
      if (form.valid)
        partial.emplace_back(i, std::exchange(form, {}));
      const bool isIrregular = !form.value && value.width != 0;
      if (form.value)
        assign(closed, value, form.value);
      else if (isIrregular)
        irregular.push_back(
            {i, value.current.bits, machine.asSigned(value.initial.bits, value.width), value.next});
      values.push_back(isIrregular ? value.current.bits : form.value);
      forms.push_back(isIrregular || form.isCounter ? values.back() : Term());
    }
    continues = closed(probe.continues);
    for (const Irregular &value : irregular)
      if (const Term isEarly = whileNotZero(machine, probe, probe.carried[value.index], count)) {
        halvings.push_back(either(isZero(value.variable), isEarly));
        if (prover.proves(probe.continues, ~isZero(value.variable), 2))
          continues = both(continues, isEarly);
      }
    atEntry.set(count, store.number(0));
    afterStep.set(count, count + 1);
    for (Irregular &value : irregular) {
      value.next = closed(value.next);
      atEntry.set(value.variable, value.initial);
      afterStep.set(value.variable,
                    wrapInto(value.next, Interval::ofSigned(probe.carried[value.index].width)));
    }
  }

  /// Whether a term mentions, of this loop's variables, only the count and perhaps carried values.
  bool speaksOfState(Term term, bool countOnly) const {
    return llvm::all_of(leavesOf(term), [&](Term leaf) {
      return probe.isOuter(leaf) || leaf == count ||
             (!countOnly && llvm::is_contained(forms, leaf));
    });
  }

  void guess() {
    constexpr size_t mostGuesses = 160;
    for (const Term difference :
         guessInvariants(machine, probe, count, continues, values, forms, irregular))
      if (const Term candidate = nonNegative(difference);
          !candidate.isTrue() && guesses.size() < mostGuesses && speaksOfState(candidate, false) &&
          candidate->level > probe.outerLevel)
        guesses.insert(candidate);
  }

  /// A guess about one value is kept if it holds of all that the value may become, whichever is
  /// chosen. The slot of a sorted list chooses by more tests than there are splits.
  bool holdsOfEachArm(Term assumed, Term guess) const {
    const Terms leaves = leavesOf(guess);
    const auto isMentioned = [&](const Irregular &value) {
      return llvm::is_contained(leaves, value.variable);
    };
    if (llvm::count_if(irregular, isMentioned) != 1)
      return false;
    const Irregular &value = *llvm::find_if(irregular, isMentioned);
    return value.next.is(Kind::Select) && llvm::all_of(armsOf(value.next), [&](Term arm) {
             Substitution step;
             step.set(count, count + 1);
             step.set(value.variable,
                      wrapInto(arm, Interval::ofSigned(probe.carried[value.index].width)));
             return prover.proves(assumed, step(guess), 0);
           });
  }

  void keepInductive() {
    constexpr unsigned splits = 6;
    guesses.remove_if([&](Term g) { return !prover.proves(probe.entered, atEntry(g), splits); });
    for (bool dropped = true; dropped;) {
      const Term assumed = both(continues, allOf(store, guesses.getArrayRef()));
      dropped = guesses.remove_if([&](Term g) {
        return !prover.proves(assumed, afterStep(g), splits) && !holdsOfEachArm(assumed, g);
      });
    }
    facts.assign(guesses.begin(), guesses.end());
    facts.append(halvings);
  }

  /// An iteration other than the first is there because the one before it went on.
  void addEarlierIteration() {
    const auto context = prover.under(both(probe.entered, allOf(store, facts)));
    const Terms outer = conjuncts(probe.entered);
    Substitution earlier, beforeEntry;
    earlier.set(count, count - 1);
    beforeEntry.set(count, store.number(-1));
    Terms unlessFirst;
    for (const Term whole : conjuncts(continues)) {
      if (llvm::is_contained(outer, whole) || !speaksOfState(whole, true))
        continue;
      for (const Term part : conjuncts(context->simplify(whole)))
        if (speaksOfState(part, true))
          (prover.proves(probe.entered, beforeEntry(part), 2) ? facts : unlessFirst)
              .push_back(earlier(part));
    }
    const Term later = allOf(store, unlessFirst);
    const Term known = both(probe.entered, allOf(store, facts));
    const auto laterContext = prover.under(both(known, later));
    countRange = {0, laterContext->contradictory() ? 0 : laterContext->range(count).hi};
    facts.push_back(either(isZero(count), later));
  }

  /// A form that is valid in all the iterations that there are needs no variable beside it.
  void findExactForms() {
    const Term known = both(probe.entered, allOf(store, facts));
    for (const auto &[index, form] : partial) {
      if (!prover.proves(known, form.valid, 4))
        continue;
      exact.push_back(index);
      const Term variable = probe.carried[index].current.bits;
      std::erase_if(irregular, [&](const Irregular &value) { return value.index == index; });
      llvm::erase_if(facts,
                     [&](Term fact) { return llvm::is_contained(leavesOf(fact), variable); });
    }
  }

  /// Variables with the ranges just found make every term over them fold further.
  LoopSummary withTightVariables() {
    const auto context = prover.under(both(probe.entered, allOf(store, facts)));
    LoopSummary summary{.count = store.variable("k", term::Counter, countRange)};
    Substitution tight;
    tight.set(count, summary.count);
    Terms first{isZero(summary.count)};
    const Terms agreed = agreedVariables();
    summary.stayed = stayedUntil(summary.count, agreed);
    for (const Irregular &value : irregular) {
      const unsigned width = probe.carried[value.index].width;
      const Int unit = commonPowerOfTwo(value, width);
      const Int residue = unit == 1 ? 0 : floorMod(value.initial, unit)->constant;
      const Interval steps =
          solveScaled(context->range(value.variable) + Interval::point(-residue), unit);
      const Term variable = machine.approximate(steps.empty() ? Interval::point(0) : steps,
                                                "a value that a loop carries", reason::loopValue) *
                                unit +
                            residue;
      tight.set(value.variable, variable);
      if (llvm::is_contained(agreed, value.variable))
        summary.uniform.append(leavesOf(variable));
      first.push_back(equal(variable, value.initial));
    }
    for (const Carried &value : probe.carried)
      if (const Term variable = leavesOf(value.current.bits).front();
          value.width == 0 && llvm::is_contained(agreed, variable))
        summary.uniform.push_back(variable);
    for (const Term form : values)
      summary.values.push_back(form ? tight(form) : Term());
    for (const auto &[index, form] : partial) {
      Term &value = summary.values[index];
      const Term otherwise = value ? value : probe.carried[index].current.bits;
      value = llvm::is_contained(exact, index)
                  ? tight(form.value)
                  : select(tight(form.valid), tight(form.value), otherwise);
    }
    summary.invariant = tight(allOf(store, facts));
    if (!irregular.empty())
      summary.isFirst = allOf(store, first);
    return summary;
  }

  Term stayedUntil(Term now, const Terms &agreed) {
    Terms choices =
        conjuncts(probe.choosesToContinue ? probe.choosesToContinue : store.truth(true));
    llvm::erase_if(choices, [&](Term choice) { return machine.isUniform(choice, agreed); });
    if (choices.empty())
      return store.truth(true);
    const Term then = store.variable("earlier", term::Counter, countRange);
    Substitution earlier;
    earlier.set(count, then);
    return either(lessEqual(now, then), earlier(closed(allOf(store, choices))));
  }

  /// The values without a closed form that start, and then stay, the same in all threads.
  Terms agreedVariables() const {
    Terms agreed{count};
    for (const Carried &value : probe.carried)
      agreed.append(leavesOf(value.current.bits));
    for (bool dropped = true; dropped;) {
      dropped = false;
      for (const Carried &value : probe.carried) {
        const Term variable = leavesOf(value.current.bits).front();
        if (llvm::is_contained(agreed, variable) &&
            !(machine.isUniform(value.initial.bits) &&
              (!value.next || machine.isUniform(value.next, agreed)))) {
          llvm::erase(agreed, variable);
          dropped = true;
        }
      }
    }
    return agreed;
  }

  /// The largest power of two modulo which the value never changes.
  static Int commonPowerOfTwo(const Irregular &value, unsigned width) {
    const Terms arms = armsOf(value.next);
    const auto keeps = [&](Int unit) {
      Substitution multiple;
      const Term residue = floorMod(value.initial, unit);
      multiple.set(value.variable, value.variable * unit + residue);
      return residue.isNumber() &&
             llvm::all_of(arms, [&](Term arm) { return floorMod(multiple(arm), unit) == residue; });
    };
    Int unit = 1;
    while (unit < std::min<Int>(pow2(width - 1), 4096) && keeps(2 * unit))
      unit *= 2;
    return unit;
  }

  Machine &machine;
  term::Store &store;
  term::Prover &prover;
  const LoopProbe &probe;
  const Term count;
  Interval countRange;
  /// By carried value. `forms` has only those that invariants are guessed for.
  Terms values, forms;
  Terms facts, halvings;
  std::vector<Irregular> irregular;
  /// The forms that are not valid for all counts, by carried value, and those that prove to be.
  std::vector<std::pair<size_t, ClosedForm>> partial;
  llvm::SmallVector<size_t> exact;
  Substitution closed, atEntry, afterStep;
  Term continues;
  llvm::SmallSetVector<Term, 16> guesses;
};

} // namespace

bool LoopProbe::isOuter(Term leaf) const {
  return leaf.is(Kind::Load) || leaf->level <= outerLevel ||
         (leaf->roles & (term::Base | term::Dim | term::Scalar)) != 0;
}

Term LoopProbe::stepOf(const Carried &value) const {
  if (!value.next)
    return value.current.bits.number(0);
  const auto isInvariant = [&](Term term) {
    return llvm::all_of(leavesOf(term), [&](Term leaf) { return isOuter(leaf); });
  };
  const Term step = value.next - value.current.bits;
  if (isInvariant(step))
    return step;
  const Term wrapped = wrapInto(step, Interval::ofSigned(value.width));
  return isInvariant(wrapped) ? wrapped : Term();
}

std::optional<unsigned> LoopProbe::fixedTripCount(unsigned limit) const {
  // LLVM counts two rounds with a truth value.
  const auto known = [](const Carried &value, Term bits) {
    if (bits.isTrue() || bits.isFalse())
      return bits.number(bits.isTrue());
    return value.width != 0 && bits.isNumber() ? wrapInto(bits, Interval::ofSigned(value.width))
                                               : Term();
  };
  Terms numbers;
  for (const Carried &value : carried)
    numbers.push_back(known(value, value.initial.bits));
  for (unsigned trips = 1; trips <= limit; ++trips) {
    Substitution now;
    for (const auto &[value, number] : llvm::zip_equal(carried, numbers))
      if (number)
        now.set(leavesOf(value.current.bits).front(), number);
    if (now(continues).isFalse())
      return trips;
    for (auto [value, number] : llvm::zip_equal(carried, numbers))
      if (number)
        number = known(value, now(value.next));
    if (llvm::none_of(numbers, [](Term number) { return bool(number); }))
      break;
  }
  return std::nullopt;
}

bool LoopProbe::endsIrregularly() const {
  const Terms tested = leavesOf(continues);
  return llvm::any_of(carried, [&](const Carried &value) {
    const Term now = value.current.bits;
    return llvm::is_contained(tested, leavesOf(now).front()) &&
           (now.isTruthValue() || (value.width != 0 && !stepOf(value)));
  });
}

LoopSummary summariseLoop(Machine &machine, const LoopProbe &probe) {
  return Summariser(machine, probe).run();
}

} // namespace kcheck::model

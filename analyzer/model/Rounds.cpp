#include "analyzer/model/Rounds.h"

#include "analyzer/term/Polynomial.h"

namespace kcheck::model {
namespace {

using Carried = LoopProbe::Carried;
using term::Kind;

/// Counters of 32 bits that start low do not wrap in so many iterations.
constexpr Int manyIterations = pow2(30);

Term with(Term term, Term leaf, Term replacement) {
  term::Substitution substitution;
  substitution.set(leaf, replacement);
  return substitution(term);
}

Int coefficientOf(Term monomial, Term sum) {
  for (const term::Summand &summand : term::Polynomial(sum).summands)
    if (summand.monomial == monomial)
      return summand.coefficient;
  return 0;
}

bool mentions(Term term, Term leaf) { return llvm::is_contained(leavesOf(term), leaf); }

bool isWrap(Term part) { return part.is(Kind::FloorMod) && part[1]->range.lo >= pow2(18); }

} // namespace

Rounds::Rounds(Machine &machine, const LoopProbe &probe, Term count)
    : machine(machine), probe(probe), count(count) {}

bool Rounds::isOuter(Term term, llvm::ArrayRef<Term> others) const {
  return llvm::all_of(leavesOf(term), [&](Term leaf) {
    return probe.isOuter(leaf) || llvm::is_contained(others, leaf);
  });
}

Term Rounds::simplified(Term condition, Term term) {
  return machine.model.prover.under(both(probe.entered, condition))->simplify(term);
}

bool Rounds::agree(Term condition, Term a, Term b, unsigned width) {
  return machine.model.prover.proves(both(probe.entered, condition),
                                     isZero(wrapInto(a - b, Interval::ofSigned(width))), 6);
}

bool Rounds::isRing(const Carried &value, Term base, Int step, Term length) {
  const Term always = machine.store.truth(true);
  const auto after = [&](Term steps) {
    return with(value.next, value.current.bits,
                wrapInto(base + steps * step, Interval::ofSigned(value.width)));
  };
  const Term inner = machine.store.variable("place", term::Counter, {0, pow2(64)});
  return machine.model.prover.proves(probe.entered, nonNegative(length - 1), 4) &&
         agree(always, after(length - 1), base, value.width) &&
         agree(lessThan(inner + 1, length), after(inner), base + (inner + 1) * step, value.width);
}

Term Rounds::ringOf(const Carried &value) {
  const Term now = value.current.bits, always = machine.store.truth(true);
  if (!value.next || !isOuter(value.next, now))
    return {};
  // Guesses: the value from which it starts again, its step, and about the last that it takes.
  Term base = now.number(0);
  Int step = 1;
  Terms limits;
  term::visit(ignoringWraps(value.next), [&](Term part) {
    if (part->level <= probe.outerLevel)
      return false;
    if (part.is(Kind::Select)) {
      for (const Term arm : {part[1], part[2]})
        if (isOuter(arm))
          base = arm;
        else if ((arm - now).isNumber() && arm != now)
          step = (arm - now)->constant;
    } else if ((part.is(Kind::FloorMod) || part.is(Kind::TruncMod)) && isOuter(part[1]) &&
               part[0] == now + 1) {
      limits.push_back(part[1] - 1);
    } else if (part.is(Kind::NonNegative) || part.is(Kind::Zero) || part.is(Kind::NonZero)) {
      if (const Int sign = coefficientOf(now, part[0]); magnitude(sign) == 1)
        if (const Term root = now - part[0] * sign; isOuter(root))
          limits.append({root, root - sign});
    }
    return true;
  });
  const Term initial = machine.asSigned(value.initial.bits, value.width);
  for (const Term limit : llvm::ArrayRef(limits).take_front(4)) {
    const Term length = simplified(always, -floorDiv(base - limit, step) + 1);
    if (!isRing(value, base, step, length))
      continue;
    const auto formFrom = [&](Term first, Term steps) {
      const Term start = simplified(always, floorDiv(first - base, step));
      const bool isInRing =
          agree(always, first, base + start * step, value.width) &&
          machine.model.prover.proves(probe.entered,
                                      both(nonNegative(start), lessThan(start, length)), 6);
      return isInRing ? base + floorMod(start + steps, length) * step : Term();
    };
    if (const Term form = formFrom(initial, count))
      return form;
    // It may start one step before the ring.
    const Term second = machine.asSigned(with(value.next, now, initial), value.width);
    const Term later = formFrom(simplified(always, second), count - 1);
    return later ? select(isZero(count), initial, later) : Term();
  }
  return {};
}

llvm::SmallVector<Rounds::Phase, 4> Rounds::phasesIn(Term next) {
  llvm::SmallVector<Phase, 4> phases;
  term::visit(next, [&](Term part) {
    if (phases.empty() && part.is(Kind::FloorMod) && !isWrap(part) && isOuter(part[1]) &&
        isOuter(part[0] - count))
      // A round may end where this remainder is greatest, or a few iterations from there.
      for (const Int shift : {0, -1, 1, -2, 2})
        phases.push_back({part[1], part[0] - count + shift});
    return phases.empty() && part->level > probe.outerLevel;
  });
  if (phases.empty() && (next->roles & term::Contents) != 0)
    phases.push_back({count.number(1), count.number(0)});
  return phases;
}

ClosedForm Rounds::formOf(const Carried &value, Term next) {
  const Term now = value.current.bits;
  if (!isOuter(next, {now, count}) || !mentions(next, count))
    return {};
  // Values that lag behind others are special in the first iterations, which are taken one by one.
  constexpr Int mostSpecial = 4;
  Int special = 0;
  Term within = machine.store.truth(true);
  term::visit(next, [&](Term part) {
    if ((part.is(Kind::Zero) || part.is(Kind::NonZero)) && (count - part[0]).isNumber())
      if (const Int which = (count - part[0])->constant; which < mostSpecial)
        special = std::max(special, which + 1);
    if (isWrap(part) && (part[0] - count).isLaunchConstant())
      within = nonNegative(-count + manyIterations);
    return part->level > probe.outerLevel;
  });
  Terms early{machine.asSigned(value.initial.bits, value.width)};
  for (Int i = 0; i < special; ++i)
    early.push_back(
        machine.asSigned(with(with(next, count, count.number(i)), now, early.back()), value.width));
  next = simplified(both(nonNegative(count - special), within), next);

  for (const Phase &phase : phasesIn(next))
    if (ClosedForm form = solve({value, next, early.back(), special, within}, phase); form.value) {
      for (Int i = special; i-- > 0;)
        form.value = select(isZero(count - i), early[size_t(i)], form.value);
      if (form.valid && special != 0)
        form.valid = either(nonNegative(-count + special), form.valid);
      return form;
    }
  return {};
}

Term Rounds::masksIn(Term term) {
  const auto onlyEnds = [&](Term condition) {
    return isOuter(condition, round) &&
           machine.model.prover.proves(with(condition, round, round + 1), condition, 2);
  };
  Terms masks;
  term::visit(term, [&](Term part) {
    if (part.is(Kind::Select) && mentions(part[0], round))
      for (const auto &[condition, arm] : {std::pair(part[0], part[1]), {~part[0], part[2]}})
        if ((arm->roles & term::Contents) != 0 && onlyEnds(condition))
          masks.push_back(condition);
    return !part.isTruthValue() && part->level >= round->level;
  });
  return allOf(machine.store, masks);
}

Term Rounds::telescoped(Term gain) {
  term::Polynomial earlier(machine.store);
  for (const auto &[coefficient, monomial] : term::Polynomial(gain).summands)
    if (coefficientOf(with(monomial, round, round + 1), gain) == -coefficient)
      earlier.add(monomial, -coefficient);
  return earlier.term();
}

ClosedForm Rounds::solve(const Recurrence &recurrence, const Phase &phase) {
  const auto &[value, next, initial, first, within] = recurrence;
  const auto &[length, start] = phase;
  const Term now = value.current.bits, always = machine.store.truth(true);
  if (!machine.model.prover.proves(probe.entered, nonNegative(length - 1), 4))
    return {};
  if (!round) {
    round = machine.store.variable("round", term::Counter, {-pow2(65), pow2(65)});
    place = machine.store.variable("place", term::Counter, {0, pow2(64)});
  }
  const auto at = [&](Term term, Term where) {
    return with(term, count, length * round + where - start);
  };
  const Term covered = both(nonNegative(count - first), within);
  const auto gainOf = [&](Term successor, Term condition) {
    const Term gain = simplified(condition, successor) - now;
    return isOuter(gain, round)
               ? gain
               : simplified(condition, wrapInto(gain, Interval::ofSigned(value.width)));
  };

  const Term step =
      length.isNumber(1)
          ? count.number(0)
          : gainOf(at(next, place), both(at(covered, place), lessThan(place + 1, length)));
  if (!isOuter(step))
    return {};

  const Term atEnd = at(covered, length - 1), last = simplified(atEnd, at(next, length - 1));
  const Term rounds = floorDiv(count + start, length);
  const Term firstRound = simplified(always, floorDiv(start + first, length));
  const Term inFirstRound = initial + (count - first) * step;
  // The iteration before was within the limit, and so were all earlier ones.
  const Term valid = with(within, count, count - 1);
  const auto partial = [](Term condition) { return condition.isTrue() ? Term() : condition; };

  if (isOuter(last, round)) {
    const Term restarted = with(last, round, rounds - 1) + floorMod(count + start, length) * step;
    const bool fitsFirstRound =
        agree(always, with(restarted, count, count.number(first)), initial, value.width);
    return {.value = fitsFirstRound ? restarted
                                    : select(equal(rounds, firstRound), inFirstRound, restarted),
            .valid = partial(valid)};
  }

  // A masked load gives the next block only while there is one; a pipeline runs on beyond that.
  const Term masks = masksIn(last), gain = gainOf(last, both(atEnd, masks));
  const Term position = telescoped(gain), rest = gain - with(position, round, round + 1) + position;
  if (!isOuter(position, round) || !isOuter(rest)) {
    // A list of at most one block has no next block to jump to, and no second round.
    if (length.isNumber(1) || (last->roles & term::Contents) == 0)
      return {};
    return {.value = inFirstRound, .valid = both(valid, equal(rounds, firstRound))};
  }
  return {.value = inFirstRound + (rounds - firstRound) * (rest - step) +
                   with(position, round, rounds) - with(position, round, firstRound),
          .valid = partial(
              both(valid, either(equal(rounds, firstRound), with(masks, round, rounds - 1))))};
}

} // namespace kcheck::model

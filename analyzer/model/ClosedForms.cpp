// Besides counters, a pipelined loop carries stage indices, which go round, and addresses and masks
// that were computed some iterations ahead. Each form follows by induction from those found before.

#include "analyzer/model/ClosedForms.h"

#include "analyzer/model/Rounds.h"

namespace kcheck::model {
namespace {

using Carried = LoopProbe::Carried;
using term::Substitution;

bool isFlag(const Carried &value) { return value.current.bits.isTruthValue(); }

Term asWord(const Carried &value, Term bits) {
  return isFlag(value) ? bits : wrapInto(bits, Interval::ofSigned(value.width));
}

Substitution withCount(Term count, Term replacement) {
  Substitution substitution;
  substitution.set(count, replacement);
  return substitution;
}

class Finder {
public:
  Finder(Machine &machine, const LoopProbe &probe, Term count)
      : machine(machine), probe(probe), count(count), forms(probe.carried.size()),
        rounds(machine, probe, count), earlier(withCount(count, count - 1)),
        beforeEntry(withCount(count, count.number(-1))) {}

  std::vector<ClosedForm> run() {
    for (auto [value, form] : llvm::zip_equal(probe.carried, forms))
      if (value.width != 0) {
        if (const Term step = probe.stepOf(value))
          form = {counterOf(value, step), true};
        else if (form.value = rounds.ringOf(value); !form.value)
          form.value = cycleOf(value);
      } else if (isFlag(value) && isNeverChanged(value)) {
        form.value = value.initial.bits;
      }
    Terms tried(forms.size());
    for (bool grew = true; grew;) {
      grew = false;
      Substitution known;
      for (const auto &[value, form] : llvm::zip_equal(probe.carried, forms))
        if (form.value)
          assign(known, value, form.value);
      for (auto [value, form, before] : llvm::zip_equal(probe.carried, forms, tried)) {
        if (form.value || !value.next || (value.width == 0 && !isFlag(value)))
          continue;
        if (const Term next = known(value.next); std::exchange(before, next) != next) {
          form = followingForm(value, next);
          grew |= bool(form.value);
        }
      }
    }
    return std::move(forms);
  }

private:
  /// A form that follows from those found so far, which `next` holds in their values' places.
  ClosedForm followingForm(const Carried &value, Term next) {
    ClosedForm form{laggingForm(value, next)};
    if (!form.value && value.width != 0)
      form = rounds.formOf(value, next);
    if (!form.value)
      return {};
    const Terms used = leavesOf(value.next);
    for (const auto &[other, input] : llvm::zip_equal(probe.carried, forms))
      if (input.valid && llvm::is_contained(used, leavesOf(other.current.bits).front())) {
        const Term wasValid = either(isZero(count), earlier(input.valid));
        form.valid = form.valid ? both(form.valid, wasValid) : wasValid;
      }
    return form;
  }

  Term counterOf(const Carried &value, Term step) {
    const Term initial = value.initial.bits;
    const bool fits = machine.range(initial).within(Interval::ofUnsigned(value.width));
    return (fits ? initial : machine.asSigned(initial, value.width)) + count * step;
  }

  /// As the flag that gathers `any(x < 0)` is not, if no element is negative.
  bool isNeverChanged(const Carried &flag) {
    const Term initial = flag.initial.bits;
    if (!flag.next || !(initial.isTrue() || initial.isFalse()))
      return false;
    Substitution now;
    assign(now, flag, initial);
    return machine.model.prover.proves(probe.entered,
                                       now(initial.isTrue() ? flag.next : ~flag.next), 2);
  }

  /// A stage index such as `s ^= 1` or `s = (s + 1) % 3`. Its first value may lie outside the
  /// cycle.
  Term cycleOf(const Carried &value) {
    constexpr size_t longestCycle = 16;
    Terms cycle{machine.asSigned(value.initial.bits, value.width)};
    while (cycle.back().isNumber() && cycle.size() <= longestCycle) {
      Substitution now;
      assign(now, value, cycle.back());
      const Term next = asWord(value, now(value.next));
      if (next == cycle.front())
        return goingRound(cycle, count);
      if (cycle.size() > 1 && next == cycle[1])
        return select(isZero(count), cycle.front(),
                      goingRound(llvm::ArrayRef(cycle).drop_front(), count - 1));
      cycle.push_back(next);
    }
    return {};
  }

  static Term goingRound(llvm::ArrayRef<Term> cycle, Term steps) {
    const Term place = floorMod(steps, Int(cycle.size())),
               step = cycle.back() - cycle[cycle.size() > 1 ? cycle.size() - 2 : 0];
    Term form = cycle.front() + place * step;
    for (const auto &[index, member] : llvm::enumerate(cycle))
      if (member != cycle.front() + step * Int(index))
        form = select(isZero(place - Int(index)), member, form);
    return form;
  }

  /// A value that the iteration before computed from the count alone.
  Term laggingForm(const Carried &value, Term next) {
    if (!llvm::all_of(leavesOf(next),
                      [&](Term leaf) { return leaf == count || probe.isOuter(leaf); }))
      return {};
    const Term initial =
        isFlag(value) ? value.initial.bits : machine.asSigned(value.initial.bits, value.width);
    const Term first = asWord(value, beforeEntry(next));
    const Term agrees = isFlag(value) ? both(either(~first, initial), either(first, ~initial))
                                      : equal(first, initial);
    return first == initial || machine.model.prover.proves(probe.entered, agrees, 2)
               ? earlier(next)
               : select(isZero(count), initial, earlier(next));
  }

  Machine &machine;
  const LoopProbe &probe;
  const Term count;
  std::vector<ClosedForm> forms;
  Rounds rounds;
  Substitution earlier, beforeEntry;
};

} // namespace

void assign(Substitution &substitution, const Carried &carried, Term value) {
  if (isFlag(carried))
    substitution.set(leavesOf(carried.current.bits).front(),
                     select(value, value.number(1), value.number(0)));
  else
    substitution.set(carried.current.bits, asWord(carried, value));
}

std::vector<ClosedForm> closedFormsOf(Machine &machine, const LoopProbe &probe, Term count) {
  return Finder(machine, probe, count).run();
}

} // namespace kcheck::model

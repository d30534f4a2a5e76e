#include "analyzer/model/Inversion.h"

#include "analyzer/model/Views.h"
#include "analyzer/term/Polynomial.h"
#include "analyzer/term/Remainders.h"
#include "analyzer/term/Rewrite.h"

#include <llvm/ADT/MapVector.h>

namespace kcheck::model {

using term::Kind;

bool Inversion::isUnknown(Term term) const {
  return llvm::any_of(leavesOf(term),
                      [&](Term leaf) { return llvm::is_contained(unknowns, leaf); });
}

llvm::SmallVector<std::pair<Term, Term>> Inversion::split(Term sum, Term value) const {
  const term::Polynomial whole(sum);
  Term rest = value - whole.constant;
  llvm::SmallMapVector<Term, Term, 8> scales;
  for (const auto &[coefficient, monomial] : whole.summands) {
    const llvm::ArrayRef<Term> atoms = factors(monomial);
    const auto *atom = llvm::find_if(atoms, [&](Term each) { return isUnknown(each); });
    if (atom == atoms.end()) {
      rest = rest - monomial * coefficient;
      continue;
    }
    const Term scale = divideMonomial(monomial, *atom) * coefficient;
    if (isUnknown(scale))
      return {};
    Term &total = scales[*atom];
    total = total ? total + scale : scale;
  }
  const auto falls = [](Term scale) { return scale->range.hi < 0; };
  Terms units;
  for (const Term scale : llvm::make_second_range(scales))
    units.push_back(falls(scale) ? -scale : scale);
  const std::vector<size_t> order = likelyOrder(units);
  const auto fallsAt = [&](size_t place) { return falls(scales.begin()[order[place]].second); };
  const auto ratioAbove = [&](size_t place) {
    const auto [ratio, remainder] = longDivision(units[order[place + 1]], units[order[place]]);
    return remainder.isNumber(0) && fallsAt(place) == fallsAt(place + 1) ? ratio : Term();
  };

  // Digits whose units divide each other are taken from one quotient, so that they join again.
  llvm::SmallVector<std::pair<Term, Term>> digits;
  bool isNegated = false;
  for (size_t end = order.size(), first = 0; end != 0; end = first) {
    for (first = end - 1; first != 0 && ratioAbove(first - 1);)
      --first;
    if (std::exchange(isNegated, fallsAt(first)) != fallsAt(first))
      rest = -rest;
    // If the lower digits count the other way, this one rounds up.
    const Term unit = units[order[first]];
    const Term slack =
        first != 0 && fallsAt(first - 1) != isNegated ? unit - units[order[0]] : rest.number(0);
    Term quotient = floorDiv(rest + slack, unit);
    rest = floorMod(rest + slack, unit) - slack;
    for (size_t place = first; place + 1 < end; ++place) {
      digits.emplace_back(scales.begin()[order[place]].first,
                          floorMod(quotient, ratioAbove(place)));
      quotient = floorDiv(quotient, ratioAbove(place));
    }
    digits.emplace_back(scales.begin()[order[end - 1]].first, quotient);
  }
  return digits;
}

void Inversion::want(Term term, Term value) {
  for (const auto &[atom, digit] : split(term, value))
    wanted.try_emplace(atom, digit);
}

llvm::DenseMap<Term, Term> Inversion::solve() {
  llvm::DenseMap<Term, Term> values;
  const auto add = [&](Term term, Term share) {
    Term &total = wanted[term];
    total = total ? total + share : share;
  };
  // A term is newer than its operands, so each has all its shares by its turn.
  while (!wanted.empty()) {
    const Term next = *llvm::max_element(llvm::make_first_range(wanted), term::olderThan);
    const Term value = wanted.lookup(next);
    wanted.erase(next);
    switch (next->kind) {
    case Kind::Variable: values[next] = value; break;
    case Kind::FloorDiv:
    case Kind::TruncDiv: add(next[0], value * next[1]); break;
    case Kind::FloorMod:
    case Kind::TruncMod:
    case Kind::BitAnd:
    case Kind::Min:
    case Kind::Group: add(isUnknown(next[0]) ? next[0] : next->operands.back(), value); break;
    case Kind::BitXor:
      for (const unsigned side : {0, 1})
        if (next->operands.size() == 2 && !isUnknown(next[1 - side]))
          add(next[side], bitXor(value, next[1 - side]));
      break;
    case Kind::Sum:
    case Kind::Product:
      for (const auto &[atom, digit] : split(next, value))
        add(atom, digit);
      break;
    default: break;
    }
  }
  return values;
}

Term latticeOf(term::Store &store, std::vector<Int> offsets, Terms &variables) {
  Term sum = store.number(offsets.front());
  while (offsets.size() > 1) {
    const Int step = offsets[1] - offsets[0];
    size_t length = 2;
    while (length < offsets.size() && offsets[length] - offsets[length - 1] == step)
      ++length;
    std::vector<Int> starts;
    for (const auto &[index, offset] : llvm::enumerate(offsets))
      if (index % length == 0)
        starts.push_back(offset);
      else if (offset != offsets[index - 1] + step)
        return {};
    if (offsets.size() % length != 0)
      return {};
    variables.push_back(store.variable("copy", term::Arbitrary, {0, Int(length) - 1}));
    sum = sum + variables.back() * step;
    offsets = std::move(starts);
  }
  return sum;
}

bool determines(term::Prover &prover, Term guard, Term base, const std::vector<Int> &offsets,
                llvm::ArrayRef<Term> indices) {
  Terms unknowns = leavesOf(base);
  llvm::erase_if(unknowns, [](Term leaf) { return leaf.isLaunchConstant(); });
  const Term member = latticeOf(*base->store, offsets, unknowns);
  if (!member)
    return false;
  const Term place = base + member;
  const Term value = base->store->variable("place", term::Arbitrary, place->range);
  Inversion inversion(unknowns);
  inversion.want(place, value);
  const llvm::DenseMap<Term, Term> guessed = inversion.solve();
  term::Substitution real;
  real.set(value, place);
  const auto context = prover.under(guard);
  return llvm::all_of(indices, [&](Term index) {
    const Term guess = guessed.lookup(index);
    return context->range(index).isPoint() ||
           (guess &&
            prover.proves(guard, isZero(rejoinDigits(context->simplify(real(guess)) - index)), 0));
  });
}

} // namespace kcheck::model

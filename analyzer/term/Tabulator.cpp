#include "analyzer/term/Tabulator.h"

#include "analyzer/term/Floats.h"
#include "analyzer/term/Rewrite.h"
#include "analyzer/term/Store.h"

namespace kcheck::term {
namespace {

constexpr Int mostRows = 8192;
/// In steps of the evaluator, for one atom and for all.
constexpr uint64_t mostWork = 200'000, mostWorkInAll = 2'000'000;
/// How many times more a table of one distance or clamp gets. It is short, but may be of a
/// logarithm.
constexpr uint64_t roomForClamps = 8;

bool fitsTable(llvm::ArrayRef<Term> digits) {
  Int rows = 1;
  for (const Term digit : digits) {
    const Interval &range = digit->range;
    if (!range.bounded() || range.hi - range.lo >= mostRows)
      return false;
    rows *= range.hi - range.lo + 1;
    if (rows > mostRows)
      return false;
  }
  return true;
}

bool isDivision(Term term) {
  return llvm::is_contained({Kind::FloorDiv, Kind::FloorMod, Kind::TruncDiv, Kind::TruncMod},
                            term->kind);
}

bool isExtremum(Term term) { return term.is(Kind::Min) || term.is(Kind::Max); }

uint64_t roomFor(const Terms &digits) {
  return llvm::count_if(digits, isExtremum) == 1 ? roomForClamps : 1;
}

bool mayBeLoose(Term atom) {
  if (atom.is(Kind::Select))
    return !atom[1].isNumber() || !atom[2].isNumber();
  return atom.is(Kind::Float) && FloatOp::of(atom).yieldsInteger();
}

} // namespace

std::optional<Terms> Tabulator::digitsOf(Term term) {
  if (const auto found = supports.find(term); found != supports.end())
    return found->second;
  std::optional<Terms> digits = Terms();
  for (const Term operand : term.isLeaf() ? llvm::ArrayRef<Term>() : term->operands) {
    const std::optional<Terms> own = digitsOf(operand);
    if (!own) {
      digits.reset();
      break;
    }
    for (const Term digit : *own)
      if (!llvm::is_contained(*digits, digit))
        digits->push_back(digit);
  }
  // Where an index of several parts is divided, a digit starts.
  if (term.isLeaf() || (isDivision(term) && (!digits || digits->size() > 1)))
    digits = Terms{term};
  // So it does at a distance or a clamp that has fewer values than what it is made of.
  if (isExtremum(term) && !(digits && fitsTable(*digits)))
    digits = Terms{term};
  if (digits && !fitsTable(*digits))
    digits.reset();
  return supports[term] = digits;
}

void Tabulator::tabulate(Term atom, const Terms &digits) {
  Store &store = *atom->store;
  Substitution apart;
  Terms variables;
  for (const Term digit : digits) {
    variables.push_back(digit.isLeaf() ? digit : store.variable("digit", Arbitrary, digit->range));
    apart.set(digit, variables.back());
  }
  const Term function = apart(atom);
  const auto startAt = [&](Int Interval::*end) {
    for (const Term variable : variables)
      evaluate.set(variable, variable->range.*end);
    return Interval::point(evaluate(function));
  };
  Interval values = startAt(&Interval::hi);
  values = hull(values, startAt(&Interval::lo));
  for (const uint64_t stop = evaluate.work() + mostWork * roomFor(digits);
       !atom->range.within(values) && evaluate.work() < stop;) {
    size_t place = 0;
    for (; place < variables.size() && evaluate(variables[place]) == variables[place]->range.hi;
         ++place)
      evaluate.set(variables[place], variables[place]->range.lo);
    if (place == variables.size())
      return store.narrow(atom, values);
    evaluate.set(variables[place], evaluate(variables[place]) + 1);
    values = hull(values, Interval::point(evaluate(function)));
  }
}

void Tabulator::narrow(Term polynomial) {
  for (const Term atom : polynomial.is(Kind::Sum) ? polynomial->operands : polynomial)
    if (mayBeLoose(atom) && evaluate.work() < mostWorkInAll * roomForClamps &&
        seen.insert(atom).second)
      if (const std::optional<Terms> digits = digitsOf(atom);
          digits && evaluate.work() < mostWorkInAll * roomFor(*digits))
        tabulate(atom, *digits);
}

} // namespace kcheck::term

#include "host/interpreter/Paths.h"

#include "analyzer/support/InputError.h"
#include "analyzer/term/Rewrite.h"
#include "host/interpreter/TermExprs.h"

namespace kcheck::host {

using Status = solver::Decision::Status;
using Effort = solver::Solver::Effort;

Paths::Paths(const launch::BoundLaunch &call, const launch::Signature &signature,
             std::function<bool()> isOutOfTime)
    : isOutOfTime(std::move(isOutOfTime)), terms(store, call, signature), prover(terms.stated),
      guard(store.truth(true)) {
  if (!call.assumptions.empty() && isImpossible(store.truth(true)))
    throw InputError("the dims and the assumptions contradict each other");
}

bool Paths::next() {
  position = 0;
  guard = store.truth(true);
  if (!std::exchange(hasStarted, true))
    return true;
  while (!choices.empty() && !choices.back())
    choices.pop_back();
  if (choices.empty())
    return false;
  choices.back() = false;
  return true;
}

bool Paths::isImpossible(Term condition) {
  return solver.prove(guard, ~condition) ||
         solver.search(guard, ~condition, Effort::Brief).status == Status::Proved;
}

bool Paths::isKnown(Term condition) {
  return condition.isTrue() || (!condition.isFalse() && solver.prove(guard, condition));
}

bool Paths::tryBoth() {
  if (position == choices.size())
    choices.push_back(true);
  return choices[position++];
}

bool Paths::decide(Term condition) {
  if (condition.isTrue() || condition.isFalse())
    return condition.isTrue();
  if (isOutOfTime())
    throw Stuck{reason::timeout, "time ran out in the host code"};
  // Every run must meet the same splits, so no question is asked twice.
  const auto [entry, isNew] = answers.try_emplace({guard, condition}, Answer::Either);
  if (isNew && isImpossible(~condition))
    entry->second = Answer::Yes;
  else if (isNew && isImpossible(condition))
    entry->second = Answer::No;
  if (entry->second != Answer::Either)
    return entry->second == Answer::Yes;
  const bool holds = tryBoth();
  assume(holds ? condition : ~condition);
  return holds;
}

void Paths::assume(Term condition) { guard = both(guard, condition); }

Interval Paths::range(Term term) {
  return term.isNumber() ? term->range : prover.under(guard)->range(term);
}

Term Paths::choose(const std::string &name, const Interval &range) {
  if (range.isPoint())
    return number(range.lo);
  std::string unique = name;
  const auto isTaken = [&] {
    const auto earlier = chosen.find(unique);
    return llvm::is_contained(llvm::make_first_range(terms.dims), unique) ||
           (earlier != chosen.end() && earlier->second->range != range);
  };
  while (isTaken())
    unique += '_';
  Term &variable = chosen[unique];
  return variable = variable ? variable : store.variable(unique, term::Dim, range);
}

Term Paths::lowBits(const Value &word, unsigned width) {
  return word.is(Value::Kind::Symbol) ? word.term : number(word.signedBits(width));
}

Term Paths::wrap(Term bits, const Interval &range) {
  if (bits.isNumber())
    return wrapInto(bits, range);
  return decide(inRange(bits, range)) ? bits : wrapInto(bits, range);
}

Term Paths::asSigned(const Value &word, unsigned width) {
  return wrap(lowBits(word, width), Interval::ofSigned(width));
}

Term Paths::asUnsigned(const Value &word, unsigned width) {
  return wrap(lowBits(word, width), Interval::ofUnsigned(width));
}

std::optional<Int> Paths::fix(Term term) {
  constexpr Int mostValues = 64;
  const Interval values = range(term);
  if (!values.bounded() || values.hi - values.lo >= mostValues)
    return std::nullopt;
  for (Int value = values.lo; value < values.hi; ++value)
    if (decide(term::equal(term, number(value))))
      return value;
  return values.hi;
}

launch::Expr Paths::exprOf(Term term, launch::Launch &launch) const {
  launch::Expr expr = asExpr(term);
  for (const std::string &name : namesIn(expr))
    if (const auto dim = chosen.find(name);
        dim != chosen.end() && std::ranges::count(launch.dims, name, &launch::Dim::name) == 0) {
      const Interval &range = dim->second->range;
      launch.dims.push_back({name, {launch::Expr::of(range.lo), launch::Expr::of(range.hi)}});
    }
  return expr;
}

void Paths::describe(launch::Launch &launch) const {
  for (const Term condition : conjuncts(guard))
    launch.assumptions.push_back(exprOf(condition, launch));
}

std::optional<std::vector<std::pair<std::string, Int>>> Paths::example() {
  const Term never = store.truth(false);
  term::Assignment point;
  if (!both(guard, terms.stated).isTrue()) {
    const solver::Decision found = solver.search(guard, never, Effort::Thorough);
    if (found.status != Status::Counterexample)
      return std::nullopt;
    point = solver.minimise(guard, never, found.point);
  }
  examined.reset(point);
  std::vector<std::pair<std::string, Int>> values;
  values.reserve(terms.dims.size());
  for (const auto &[name, dim] : terms.dims)
    values.emplace_back(name, examined(dim));
  for (const auto &[name, dim] : chosen)
    if (llvm::is_contained(term::leavesOf(guard), dim))
      values.emplace_back(name, examined(dim));
  return values;
}

Int Paths::valueInExample(Term term) { return examined(term); }

} // namespace kcheck::host

#include "verify/MaxSafe.h"

#include "analyzer/support/InputError.h"
#include "analyzer/support/Spelling.h"

namespace kcheck::verify {
namespace {

using launch::Expr;

launch::BoundLaunch cappedAt(launch::BoundLaunch launch, const std::string &name, Int limit) {
  launch::Range &range = std::ranges::find(launch.dims, name, &launch::Dim::name)->range;
  if (range.min == range.max)
    launch.assumptions.push_back(
        Expr::binary(Expr::Op::LessEqual, Expr::named(name), Expr::of(limit)));
  else
    range.max = Expr::binary(Expr::Op::Min, range.max, Expr::of(limit));
  return launch;
}

Term termOf(const Analysis &analysis, const std::string &dim) {
  return std::ranges::find(analysis.model->launch.dims, dim, &std::pair<std::string, Term>::first)
      ->second;
}

} // namespace

std::optional<Int> leastFailing(const Analysis &whole, const std::string &dim) {
  std::optional<Int> least;
  term::Evaluator evaluate;
  for (const Item &item : whole.items)
    if (item.verdict == report::Verdict::Refuted && item.counterexample) {
      evaluate.reset(*item.counterexample);
      least = std::min(least.value_or(intLimit), evaluate(termOf(whole, dim)));
    }
  return least;
}

void requireDim(const launch::BoundLaunch &launch, const std::string &dim) {
  std::vector<std::string> names;
  names.reserve(launch.dims.size());
  for (const launch::Dim &known : launch.dims)
    names.push_back(known.name);
  if (!llvm::is_contained(names, dim))
    throw InputError("--max-safe: the launch has no dim '" + dim + "'" + spellingHint(dim, names));
}

std::optional<Int> findMaxSafe(const Analysis &whole, const std::string &dim) {
  const Term size = termOf(whole, dim);
  const auto stated = std::ranges::find(whole.launch.dims, dim, &launch::Dim::name)->range.max;
  const Int top = stated.op == Expr::Op::Number ? stated.number : size->range.hi;
  if (whole.count(report::Verdict::Proved) == whole.items.size())
    return top;

  Int safe = size->range.lo - 1, unsafe = leastFailing(whole, dim).value_or(top);
  // Witnesses are minimised, so the answer is most often just below the smallest.
  for (Int next = unsafe - 1; unsafe - safe > 1; next = safe + (unsafe - safe) / 2)
    (isProved(whole.session, cappedAt(whole.launch, dim, next), solver::Solver::Effort::Thorough)
         ? safe
         : unsafe) = next;
  if (safe < size->range.lo ||
      !Analysis(whole.session, cappedAt(whole.launch, dim, safe)).isSatisfiable())
    return std::nullopt;
  return safe;
}

} // namespace kcheck::verify

#include "analyzer/solver/Smt.h"

#include "analyzer/solver/SmtEncodings.h"
#include "analyzer/term/Rewrite.h"

namespace kcheck::solver {
namespace {

using term::Term;

std::unique_ptr<Encoding> encode(z3::context &context, const Smt::Query &query,
                                 z3::solver &solver) {
  auto encoding =
      query.theory == Smt::Theory::Integers ? integerEncoding(context) : bitVectorEncoding(context);
  for (const Term fact : query.facts)
    solver.add(encoding->encode(fact));
  for (const auto &[term, range] : query.ranges)
    solver.add(encoding->within(term, range));

  // Loads of one cell agree. With many loads the pairs cost more than they are likely to tell.
  constexpr size_t mostLoads = 24;
  term::Terms loads = term::leavesOf(query.facts);
  llvm::erase_if(loads, [](Term leaf) { return !leaf.is(term::Kind::Load); });
  for (size_t i = 0; i < loads.size() && loads.size() <= mostLoads; ++i)
    for (size_t j = 0; j < i; ++j)
      if (loads[i]->constant == loads[j]->constant)
        if (const Term same = equal(loads[i][0], loads[j][0]); !same.isFalse())
          solver.add(encoding->encode(either(~same, equal(loads[i], loads[j]))));
  solver.add(encoding->definitions);
  return encoding;
}

z3::solver solverFor(z3::context &context, Smt::Theory theory) {
  if (theory == Smt::Theory::Integers)
    return {context, z3::solver::simple()};
  return z3::tactic(context, "qffp").mk_solver();
}

/// Z3 counts for all the solvers of a context together.
unsigned workSoFar(const z3::solver &solver) {
  const z3::stats statistics = solver.statistics();
  for (unsigned i = 0; i < statistics.size(); ++i)
    if (statistics.key(i) == "rlimit count" && statistics.is_uint(i))
      return statistics.uint_value(i);
  return 0;
}

} // namespace

struct Smt::State {
  z3::context context;
  unsigned work = 0;
};

Smt::Smt() = default;
Smt::~Smt() = default;

Smt::State &Smt::state() {
  if (!lazyState)
    lazyState = std::make_unique<State>();
  return *lazyState;
}

Smt::Answer Smt::check(const Query &query) {
  z3::context &context = state().context;
  try {
    z3::solver solver = solverFor(context, query.theory);
    z3::params limits(context);
    limits.set("rlimit", query.budget);
    limits.set("timeout", query.timeoutMilliseconds);
    // Z3 would otherwise take over Ctrl-C.
    limits.set("ctrl_c", false);
    // These cuts can take seconds that the limit on work does not count.
    if (query.theory == Theory::Integers)
      limits.set("arith.enable_hnf", false);
    solver.set(limits);
    const auto encoding = encode(context, query, solver);

    const z3::check_result result = solver.check();
    const unsigned before = std::exchange(state().work, workSoFar(solver));
    const unsigned work = std::min(state().work - before, query.budget);
    if (result != z3::sat)
      return {
          result == z3::unsat ? Answer::Status::Unsatisfiable : Answer::Status::Unknown, {}, work};
    const z3::model model = solver.get_model();
    Answer answer{Answer::Status::Satisfiable, {}, work};
    for (const Term leaf : term::leavesOf(query.facts))
      answer.model[leaf] =
          std::clamp(encoding->valueIn(model, leaf), leaf->range.lo, leaf->range.hi);
    return answer;
  } catch (const z3::exception &) {
    return {};
  } catch (const IntOverflow &) {
    return {};
  }
}

std::string Smt::print(const Query &query) {
  z3::solver solver(state().context, z3::solver::simple());
  encode(state().context, query, solver);
  return solver.to_smt2();
}

} // namespace kcheck::solver

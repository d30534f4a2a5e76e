#include "analyzer/solver/Solver.h"
#include "analyzer/term/Floats.h"
#include "test/unit/term/RandomTerms.h"

#include <gtest/gtest.h>

namespace kcheck::solver {

using term::RandomTerms;

TEST(Smt, BothEncodingsAgreeWithEvaluation) {
  Smt smt;
  for (unsigned seed = 0; seed < 60; ++seed) {
    RandomTerms terms(seed);
    const auto [term, values] = terms.integer(3);
    const size_t at = terms.pick(static_cast<int>(values.size()));
    Terms pinned;
    for (const Term variable : terms.variables)
      pinned.push_back(isZero(variable - terms.points[at].lookup(variable)));
    const auto status = [&](Term claim, Smt::Theory theory) {
      Smt::Query query{pinned, {}, theory, 5'000'000, 600'000};
      query.facts.push_back(claim);
      return smt.check(query).status;
    };
    const Term right = isZero(term - values[at]);
    EXPECT_EQ(status(right, Smt::Theory::Integers), Smt::Answer::Status::Satisfiable) << seed;
    EXPECT_EQ(status(right, Smt::Theory::BitVectors), Smt::Answer::Status::Satisfiable) << seed;
    EXPECT_EQ(status(~right, Smt::Theory::BitVectors), Smt::Answer::Status::Unsatisfiable) << seed;
  }
}

TEST(Solver, VerdictsAgreeWithExhaustiveEvaluation) {
  Resources resources;
  for (unsigned seed = 0; seed < 300; ++seed) {
    RandomTerms terms(seed);
    const auto guard = terms.condition(2), goal = terms.condition(2);
    bool holds = true;
    for (size_t i = 0; i < terms.points.size(); ++i)
      holds &= !guard.values[i] || goal.values[i];
    term::Prover prover(terms.store.truth(true));
    Solver solver(prover, resources);
    EXPECT_TRUE(holds || !solver.prove(guard.term, goal.term)) << seed;
    const Decision decision = solver.search(guard.term, goal.term, Solver::Effort::Thorough);
    ASSERT_EQ(decision.status, holds ? Decision::Status::Proved : Decision::Status::Counterexample)
        << seed;
    if (!holds)
      EXPECT_TRUE(solver.isCounterexample(guard.term, goal.term,
                                          solver.minimise(guard.term, goal.term, decision.point)))
          << seed;
  }
}

TEST(Solver, FindsTheSmallestSizeThatOverflows) {
  term::Store store;
  const Term size = store.variable("N", term::Dim, {1, 100000});
  const Term block = store.variable("block", term::BlockIndex, {0, 99999});
  term::Prover prover(lessThan(block, size));
  Resources resources;
  Solver solver(prover, resources);
  const Term always = store.truth(true), fits = inRange(block * 100000, Interval::ofSigned(32));
  const Decision decision = solver.search(always, fits, Solver::Effort::Brief);
  ASSERT_EQ(decision.status, Decision::Status::Counterexample);
  EXPECT_EQ(solver.minimise(always, fits, decision.point).lookup(size), 21476);
}

TEST(Solver, RoundsFloatsExactly) {
  using Code = term::FloatOp::Code;
  constexpr auto single = term::FloatFormat::Single;
  term::Store store;
  const Term value = store.variable("i", term::ThreadIndex, {0, pow2(24) + 1});
  const Term back = term::floatOperation({Code::ToSigned, single, single, 32},
                                         term::floatOperation({Code::FromInt, single}, value));
  term::Prover prover(store.truth(true));
  Resources resources;
  Solver solver(prover, resources);
  const Decision decision = solver.askZ3(store.truth(true), equal(back, value));
  ASSERT_EQ(decision.status, Decision::Status::Counterexample);
  EXPECT_EQ(decision.point.lookup(value), pow2(24) + 1);
}

} // namespace kcheck::solver

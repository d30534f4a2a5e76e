#include "analyzer/term/Prover.h"
#include "test/unit/term/RandomTerms.h"

#include <gtest/gtest.h>

namespace kcheck::term {
namespace {

/// KCHECK_SEEDS asks for a longer run.
unsigned seedCount() {
  const char *wanted = std::getenv("KCHECK_SEEDS");
  return wanted ? static_cast<unsigned>(parseInt(wanted).value_or(0)) : 4000;
}

} // namespace

TEST(Property, FoldingKeepsValuesAndBoundsHold) {
  for (unsigned seed = 0; seed < seedCount(); ++seed) {
    RandomTerms terms(seed);
    const auto [term, values] = terms.integer(4);
    Evaluator evaluate;
    for (size_t i = 0; i < values.size(); ++i) {
      evaluate.reset(terms.points[i]);
      const auto [modulus, residue] = term->congruence;
      ASSERT_EQ(evaluate(term), values[i]) << seed << ": " << toString(term);
      ASSERT_TRUE(term->range.contains(values[i])) << seed << ": " << toString(term);
      ASSERT_EQ(modulus == 0 ? values[i] : kcheck::floorMod(values[i], modulus), residue) << seed;
      ASSERT_EQ(values[i] & ~term->possibleBits, 0) << seed << ": " << toString(term);
    }
  }
}

TEST(Property, ContextsAgreeWithEvaluation) {
  for (unsigned seed = 0; seed < seedCount(); ++seed) {
    RandomTerms terms(seed);
    const auto first = terms.condition(2), second = terms.condition(1);
    const auto [term, values] = terms.integer(3);
    Prover prover(first.term);
    const auto context = prover.under(second.term);
    const Term simpler = context->simplify(term);
    const Terms limits = context->upperBounds(term);
    Evaluator evaluate;
    for (size_t i = 0; i < values.size(); ++i) {
      evaluate.reset(terms.points[i]);
      ASSERT_EQ(evaluate(first.term), first.values[i]) << seed;
      if (!first.values[i] || !second.values[i])
        continue;
      ASSERT_FALSE(context->contradictory()) << seed;
      ASSERT_TRUE(context->range(term).contains(values[i])) << seed;
      ASSERT_EQ(evaluate(simpler), values[i]) << seed;
      for (const Term limit : limits)
        ASSERT_LE(values[i], evaluate(limit)) << seed;
      for (const Term fact : context->facts())
        ASSERT_TRUE(evaluate.holds(fact)) << seed << ": " << toString(fact);
    }
  }
}

TEST(Property, NoBoundThatIsOffByOneIsProved) {
  unsigned tried = 0, proved = 0;
  for (unsigned seed = 0; seed < seedCount(); ++seed) {
    RandomTerms terms(seed);
    const auto guard = terms.condition(2);
    const auto [term, values] = terms.integer(3);
    Interval reached{1, 0};
    for (size_t i = 0; i < values.size(); ++i)
      if (guard.values[i])
        reached = hull(reached, Interval::point(values[i]));
    if (reached.empty())
      continue;
    Prover prover(terms.store.truth(true));
    ASSERT_FALSE(prover.proves(guard.term, terms.store.truth(false))) << seed;
    ASSERT_FALSE(prover.proves(guard.term, nonNegative(term - reached.lo - 1))) << seed;
    ASSERT_FALSE(prover.proves(guard.term, nonNegative(-term + reached.hi - 1))) << seed;
    ++tried;
    proved += prover.proves(guard.term, inRange(term, reached));
  }
  // A prover that proves nothing would pass the above.
  EXPECT_GT(proved, tried / 2);
}

} // namespace kcheck::term

#include "analyzer/term/Tabulator.h"

#include "analyzer/term/Store.h"

#include <gtest/gtest.h>

#include <random>

namespace kcheck::term {

TEST(Tabulator, GivesAWindowsEndItsExactRange) {
  Store store;
  const Term index = store.variable("b", BlockIndex, {0, 1 << 20}) * 128 +
                     store.variable("t", ThreadIndex, {0, 127});
  const Term column = floorMod(index, 53);
  const Term end = select(nonNegative(-column + 50), floorDiv(column + 1, 2) + 1, store.number(27));
  EXPECT_EQ(end->range, (Interval{1, 27}));
  const Term early = select(nonNegative(-column + 20), floorDiv(column, 2), store.number(3));
  EXPECT_EQ(early->range, (Interval{0, 26}));
  Tabulator().narrow(early);
  EXPECT_EQ(early->range, (Interval{0, 10}));
}

TEST(Tabulator, LosesNoValue) {
  std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed): it must repeat.
  const auto upTo = [&](unsigned most) { return Int(random() % most) + 1; };
  for (int round = 0; round < 200; ++round) {
    Store store;
    const Term a = store.variable("a", BlockIndex, {-upTo(9), upTo(9)}),
               b = store.variable("b", ThreadIndex, {0, upTo(9)});
    const auto part = [&] {
      const Term digit = floorMod(random() % 2 == 0 ? a * upTo(7) + b : a, upTo(12));
      return floorDiv(digit * upTo(5) - upTo(9), upTo(3));
    };
    const Term limit = part();
    const Term choice = select(lessEqual(part(), limit), part(), part());
    Tabulator().narrow(choice);
    Evaluator evaluate;
    for (Int x = a->range.lo; x <= a->range.hi; ++x)
      for (Int y = 0; y <= b->range.hi; ++y) {
        evaluate.set(a, x);
        evaluate.set(b, y);
        ASSERT_TRUE(choice->range.contains(evaluate(choice))) << toString(choice);
      }
  }
}

} // namespace kcheck::term

#include "analyzer/term/Prover.h"

#include <gtest/gtest.h>

namespace kcheck::term {

class Indices : public testing::Test {
protected:
  Store store;
  Term a = store.variable("A", Dim, {1, 1 << 20}), b = store.variable("B", Dim, {1, 1 << 20});
  Term x = store.variable("x", BlockIndex, {0, pow2(40)});
  Term t = store.variable("t", ThreadIndex, {0, 255});
};

TEST_F(Indices, LikeTermsCancel) {
  EXPECT_EQ((a + b) * (a - b) + b * b, a * a);
  EXPECT_EQ(floorDiv(x * 256 + t, 256), x);
  EXPECT_EQ(floorMod(x * 256 + t, 256), t);
  EXPECT_EQ(bitOr(x * 256, t), x * 256 + t);
  EXPECT_EQ(toString(bitAnd(t, store.number(0x70))), "16 * ((t // 16) % 8)");
}

TEST_F(Indices, CDivisionTruncates) {
  EXPECT_EQ(truncDiv(store.number(-7), store.number(2)), store.number(-3));
  EXPECT_EQ(truncMod(t - 300, store.number(7))->range, (Interval{-6, 0}));
  EXPECT_EQ(floorMod(t - 300, 7)->range, (Interval{0, 6}));
}

TEST_F(Indices, AWrapIsKeptOnlyWhereItCanHappen) {
  const Term wrapped = wrapInto(x, Interval::ofSigned(32));
  EXPECT_NE(wrapped, x);
  Prover prover(store.truth(true));
  EXPECT_EQ(prover.under(lessThan(x, a))->simplify(wrapped), x);
  EXPECT_NE(prover.under(lessThan(x, a * b))->simplify(wrapped), x);
}

TEST_F(Indices, ATransposeStaysInRange) {
  Prover prover(lessThan(x, a * b));
  const Term always = store.truth(true), index = floorMod(x, b) * a + floorDiv(x, b);
  EXPECT_TRUE(prover.proves(always, lessThan(index, a * b)));
  EXPECT_FALSE(prover.proves(always, lessThan(index + 1, a * b)));
  EXPECT_FALSE(prover.proves(always, lessThan(floorMod(x, b) * b + floorDiv(x, b), a * b)));
}

TEST_F(Indices, ChoicesAreSplit) {
  const Term index = select(nonNegative(t - a), t - a, t);
  Prover prover(store.truth(true));
  EXPECT_TRUE(prover.proves(lessThan(t, a * 2), both(nonNegative(index), lessThan(index, a))));
  EXPECT_FALSE(prover.proves(lessEqual(t, a * 2), lessThan(index, a)));
}

} // namespace kcheck::term

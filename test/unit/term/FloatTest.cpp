#include "analyzer/term/Evaluator.h"
#include "analyzer/term/Prover.h"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

namespace kcheck::term {
namespace {

using Code = FloatOp::Code;

/// Random float expressions over one integer and one float of any bit pattern.
class RandomFloats {
public:
  explicit RandomFloats(unsigned seed)
      : random(seed), format(FloatFormat(seed % 4)),
        index(store.variable("i", ThreadIndex, {-3, pow2(2 + seed % 12)})),
        bits(store.variable("x", Contents, Interval::ofUnsigned(bitWidth(format)))) {}

  Int somePattern() {
    const double specials[] = {0,   -0.0, 0.5,   1,     -1,       3,         0.1, -7.25,
                               400, 6e4,  1e-40, -1e-6, INFINITY, -INFINITY, NAN};
    const Int pattern = fromDouble(format, specials[random() % std::size(specials)]);
    return (pattern + (random() % 4 == 0 ? random() % 3 : 0)) % pow2(bitWidth(format));
  }

  Term comparison(int depth) {
    return floatCompare(1 + random() % 14, format, value(depth), value(0));
  }

  Term value(int depth) {
    if (depth == 0) {
      const Term leaves[] = {bits, floatOperation({Code::FromInt, format}, index),
                             store.number(somePattern())};
      return leaves[random() % 3];
    }
    const auto code = Code(random() % static_cast<unsigned>(Code::Convert));
    if (random() % 8 == 0) {
      const Term a = value(depth - 1), b = value(0);
      return select(floatCompare(1 + random() % 14, format, a, b), a, b);
    }
    const bool binary = code <= Code::Div || code == Code::Min || code == Code::Max;
    Terms operands;
    for (int i = 0; i < (code == Code::Fma ? 3 : 1 + int(binary)); ++i)
      operands.push_back(value(i == 0 ? depth - 1 : 0));
    return floatOperation({code, format}, operands);
  }

  Store store;
  std::mt19937 random;
  const FloatFormat format;
  const Term index, bits;
};

} // namespace

TEST(Property, FloatBoundsAndRewritesAgreeWithEvaluation) {
  unsigned checked = 0;
  for (unsigned seed = 0; seed < 6000; ++seed) {
    RandomFloats floats(seed);
    const Term guard = both(floats.comparison(seed % 3), floats.comparison(0));
    const Term value = floats.value(2), test = floats.comparison(1);
    const Term whole = floatOperation({Code::ToSigned, floats.format, floats.format, 32}, value);
    Prover prover(guard);
    const auto context = prover.under(floats.store.truth(true));
    Evaluator evaluate;
    for (unsigned sample = 0; sample < 24; ++sample) {
      evaluate.set(floats.bits, floats.somePattern());
      evaluate.set(floats.index,
                   floats.index->range.hi - floats.random() % (floats.index->range.hi + 4));
      if (!evaluate.holds(guard))
        continue;
      ++checked;
      ASSERT_FALSE(context->contradictory()) << seed;
      const FloatRange range = context->floatRange(value, floats.format);
      const double real = toDouble(floats.format, evaluate(value));
      ASSERT_TRUE(std::isnan(real) ? range.maybeNan : range.lo <= real && real <= range.hi) << seed;
      ASSERT_TRUE(context->range(whole).contains(evaluate(whole))) << seed;
      ASSERT_EQ(evaluate(context->simplify(whole)), evaluate(whole)) << seed;
      ASSERT_EQ(evaluate(context->simplify(test)), evaluate(test)) << seed;
    }
  }
  EXPECT_GT(checked, 10000U);
}

} // namespace kcheck::term

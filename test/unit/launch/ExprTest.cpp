#include "analyzer/launch/Expr.h"
#include "analyzer/launch/Architecture.h"
#include "analyzer/support/InputError.h"

#include <gtest/gtest.h>

#include <random>

namespace kcheck::launch {
namespace {

std::string value(const std::string &text) {
  return kcheck::toString(evaluate(parseExpr(text), {{"N", 7}, {"T0.size[1]", 3}, {"Z", 0}}));
}

TEST(Expr, FollowsPython) {
  EXPECT_EQ(value("-N / 2"), "-4");
  EXPECT_EQ(value("-N % 4"), "1");
  EXPECT_EQ(value("-2 ** 2"), "-4");
  EXPECT_EQ(value("2 ** 3 ** 2"), "512");
  EXPECT_EQ(value("1 << N + 1"), "256");
  EXPECT_EQ(value("-N >> 200"), "-1");
  EXPECT_EQ(value("9 > N > 3"), "1");
  EXPECT_EQ(value("not N == 3 and !Z"), "1");
  EXPECT_EQ(value("Z != 0 && N % Z == 0"), "0");
  EXPECT_EQ(value("ceildiv(N, T0.size[1]) + max(1, N, 2)"), "10");
}

TEST(Expr, ReadsNumbersExactly) {
  EXPECT_EQ(value("1e3 + 1024.0 + 0x10 + 1_000 + 2.5e1"), "3065");
  EXPECT_EQ(value("18446744073709551615"), "18446744073709551615");
}

TEST(Expr, RejectsWhatHasNoValue) {
  for (const char *text : {"", "1.5", "N +", "(N", "2 ^ 3", "9**9**9**9", "1 << 500", "1 / 0",
                           "N / Z", "2 ** -1", "M", "log2(N)", "1e999", "4k"})
    EXPECT_THROW(value(text), InputError) << text;
  EXPECT_THROW(value(std::string(1500, '(') + "1" + std::string(1500, ')')), InputError);
}

Expr randomExpr(std::mt19937 &random, unsigned depth) {
  if (depth == 0)
    return Expr::named(random() % 2 == 0 ? "N" : "M");
  const auto op = static_cast<Expr::Op>(2 + random() % (static_cast<unsigned>(Expr::Op::Or) - 1));
  Expr expr{op, 0, {}, {randomExpr(random, depth - 1)}};
  if (op != Expr::Op::Negate && op != Expr::Op::Not)
    expr.operands.push_back(random() % 4 == 0 ? Expr::of(-3) : randomExpr(random, depth - 1));
  return expr;
}

TEST(Expr, PrintsWhatItReadsBack) {
  std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed)
  for (unsigned round = 0; round < 500; ++round) {
    const Expr expr = randomExpr(random, 1 + round % 4);
    EXPECT_TRUE(parseExpr(toString(expr)) == expr) << toString(expr);
  }
}

TEST(Architecture, KnowsSharedMemoryLimits) {
  EXPECT_EQ(architecture("sm_80").maxSharedBytes, 166912U);
  EXPECT_EQ(architecture("sm_90a").maxSharedBytes, 232448U);
  EXPECT_THROW(architecture("sm_80a"), InputError);
}

} // namespace
} // namespace kcheck::launch

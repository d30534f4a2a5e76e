#include "analyzer/support/Int.h"
#include "analyzer/support/Spelling.h"

#include <gtest/gtest.h>

namespace kcheck {

TEST(Int, DivisionRoundsDown) {
  EXPECT_EQ(floorDiv(-7, 2), -4);
  EXPECT_EQ(floorMod(-7, 2), 1);
  EXPECT_EQ(floorMod(7, -2), -1);
  EXPECT_EQ(ceilDiv(7, 2), 4);
}

TEST(Int, TextRoundTrips) {
  EXPECT_EQ(toString(-pow2(64)), "-18446744073709551616");
  EXPECT_EQ(parseInt("-18446744073709551616"), -pow2(64));
  EXPECT_FALSE(parseInt("12x"));
  EXPECT_FALSE(parseInt(std::string(50, '9')));
}

TEST(Int, OverflowThrows) { EXPECT_THROW(checkedMul(pow2(64), pow2(64)), IntOverflow); }

TEST(Spelling, SuggestsTheNearestName) {
  EXPECT_EQ(spellingHint("shpae", {"shape", "strides"}), "; did you mean 'shape'?");
  EXPECT_EQ(spellingHint("colour", {"shape", "bytes"}), "; expected one of: shape, bytes");
}

} // namespace kcheck

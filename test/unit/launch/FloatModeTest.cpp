#include "analyzer/launch/FloatMode.h"

#include "analyzer/launch/CompilerFlags.h"
#include "analyzer/support/InputError.h"

#include <gtest/gtest.h>

namespace kcheck::launch {
namespace {

FloatMode modeOf(const std::vector<std::string> &flags) {
  return floatModeOf(normalizeCompilerFlags(flags, "").flags);
}

TEST(FloatMode, ReadsEverySpelling) {
  EXPECT_EQ(modeOf({"-DN=true"}), FloatMode{});
  EXPECT_EQ(modeOf({"-ftz=true"}), FloatMode{.flushes = true});
  EXPECT_EQ(modeOf({"--ftz", "true", "-ftz", "false"}), FloatMode{});
  EXPECT_EQ(modeOf({"--prec-div=false"}), FloatMode{.preciseDivision = false});
  EXPECT_EQ(modeOf({"-prec-sqrt", "false"}), FloatMode{.preciseRoot = false});
  EXPECT_EQ(modeOf({"--fmad=false"}), FloatMode{.fuses = false});
  EXPECT_THROW(modeOf({"-ftz=1"}), InputError);
}

TEST(FloatMode, AnOptionOverridesFastMathInAnyOrder) {
  const FloatMode expected{.preciseDivision = false, .preciseRoot = false, .fastFunctions = true};
  EXPECT_EQ(modeOf({"-ftz=false", "--use_fast_math"}), expected);
  EXPECT_EQ(modeOf({"-use_fast_math", "-ftz=false"}), expected);
}

} // namespace
} // namespace kcheck::launch

#include "analyzer/launch/FloatMode.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

namespace kcheck::launch {
namespace {

constexpr std::string_view fastMath = "-use_fast_math";

struct Switch {
  std::string_view prefix;
  bool FloatMode::*setting;
};

constexpr Switch switches[] = {{"-ftz=", &FloatMode::flushes},
                               {"-prec-div=", &FloatMode::preciseDivision},
                               {"-prec-sqrt=", &FloatMode::preciseRoot},
                               {"-fmad=", &FloatMode::fuses}};

} // namespace

bool isFloatFlag(std::string_view flag) {
  return flag == fastMath ||
         llvm::any_of(switches, [&](const Switch &each) { return flag.starts_with(each.prefix); });
}

FloatMode floatModeOf(const std::vector<std::string> &normalizedFlags) {
  FloatMode mode;
  if (llvm::is_contained(normalizedFlags, fastMath))
    mode = {.flushes = true, .preciseDivision = false, .preciseRoot = false, .fastFunctions = true};
  for (const std::string &flag : normalizedFlags)
    for (const auto &[prefix, setting] : switches)
      if (flag.starts_with(prefix))
        mode.*setting = flag.ends_with("=true");
  return mode;
}

} // namespace kcheck::launch

#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kcheck::launch {

/// What nvcc's and NVRTC's options make of float operations. Only `fuses` bears on doubles.
struct FloatMode {
  /// Subnormal operands and results count as zero.
  bool flushes = false;
  bool preciseDivision = true;
  bool preciseRoot = true;
  /// A product may become part of a sum without being rounded.
  bool fuses = true;
  /// sinf, expf, division and their kin become the hardware's approximations.
  bool fastFunctions = false;

  bool operator==(const FloatMode &) const = default;
};

/// Whether a normalized flag sets the mode: "-use_fast_math", or "-ftz=", "-prec-div=",
/// "-prec-sqrt=" or "-fmad=" with "true" or "false".
bool isFloatFlag(std::string_view flag);

/// As in nvcc, the last of a kind counts, and each overrides -use_fast_math wherever it stands.
FloatMode floatModeOf(const std::vector<std::string> &normalizedFlags);

} // namespace kcheck::launch

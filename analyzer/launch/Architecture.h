#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace kcheck::launch {

inline constexpr unsigned warpSize = 32;

/// What a GPU architecture allows a launch.
struct Architecture {
  std::array<uint64_t, 3> maxGrid{2147483647, 65535, 65535};
  std::array<uint64_t, 3> maxBlock{1024, 1024, 64};
  uint64_t maxThreads = 1024;
  uint64_t maxStaticSharedBytes = 49152;
  /// Static and dynamic together, after opting in.
  uint64_t maxSharedBytes = 49152;
};

/// Takes "sm_80", "sm_90a" and the like. Throws InputError.
Architecture architecture(std::string_view name);

} // namespace kcheck::launch

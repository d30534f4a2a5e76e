#pragma once

#include <array>
#include <cstdint>
#include <string>

namespace kcheck::launch {

inline constexpr unsigned warpSize = 32;

/// What every GPU allows a block without being asked, and every GPU that has clusters a cluster.
inline constexpr uint64_t portableSharedBytes = 49152, portableClusterBlocks = 8;

/// What a GPU architecture allows a launch.
struct Architecture {
  /// Whose limits these are. If it is newer than kcheck's table, that is the nearest older one,
  /// and it may allow more.
  std::string knownName;
  bool isKnown = true;

  std::array<uint64_t, 3> maxGrid{2147483647, 65535, 65535};
  std::array<uint64_t, 3> maxBlock{1024, 1024, 64};
  uint64_t maxThreads = 1024;
  /// 1 if it has no clusters.
  uint64_t maxClusterBlocks = 1;
  uint64_t maxStaticSharedBytes = portableSharedBytes;
  /// Static and dynamic together, after opting in.
  uint64_t maxSharedBytes = portableSharedBytes;
  /// A block gets a multiple of this.
  uint64_t sharedUnitBytes = 128;
  uint64_t maxLocalBytes = 524288, maxConstantBytes = 65536, maxParameterBytes = 32764;

  bool operator==(const Architecture &) const = default;
};

/// Takes "sm_80", "sm_90a" and the like, or "" for the most that any GPU allows. Throws InputError.
Architecture architecture(std::string_view name);

} // namespace kcheck::launch

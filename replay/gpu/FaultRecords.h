#pragma once

#include <stdint.h> // NOLINT(modernize-deprecated-headers): device code has no C++ library

/// The layout of the fault table, which FaultTable.cu writes and FaultTable.cpp reads: a Header,
/// two Records for each site and, if a race is watched, raceIntervals flags for each of its
/// parties.
namespace kcheck::replay::gpu {

/// On a GPU a taint names one site, plus one. From here up it also says that the value is made up.
inline constexpr uint32_t madeUpTaint = 1U << 30;

/// For how many barrier intervals the table notes that a party of a race touched its byte.
inline constexpr unsigned raceIntervals = 4096;

/// A block that runs alone may be waiting for one that never runs.
inline constexpr uint64_t mostPolls = 2'000'000;

struct Header {
  uint64_t hasFaults;
  /// With a Signal: the number of the first launch that had a fault.
  uint64_t launch;
  uint64_t lastAtBarrier, polls;
};

/// In the host's memory, and shared by all kernels. python/kcheck/_gpu/watch.py reads it too.
struct Signal {
  /// The number of the first launch that had a fault, or 0.
  uint64_t launch;
  /// How many are looking at it.
  uint64_t watchers;
};

/// A site's first is for any thread, and its second for the plan's own. For a trap, `bytes` says
/// whether `offset` and `objectBytes` hold an index and its limit.
struct Record {
  uint64_t count, block, thread, object;
  int64_t offset;
  uint64_t bytes, objectBytes;
};

/// A block's or thread's index in one word.
constexpr uint64_t packed(uint64_t x, uint64_t y, uint64_t z) { return x | y << 32 | z << 48; }

} // namespace kcheck::replay::gpu

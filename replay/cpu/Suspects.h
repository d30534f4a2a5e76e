#pragma once

#include "replay/Replay.h"
#include "replay/cpu/Program.h"

#include <llvm/ADT/DenseMap.h>

namespace kcheck::replay::cpu {

/// Reads that are faults only if their values matter: those of memory that nothing has written, and
/// those that race. It is carried from one run of a scenario to the next.
struct Suspects {
  /// A site, its block and thread, how often that block had met, and a byte.
  using Read = std::tuple<const Site *, uint32_t, uint32_t, uint64_t>;
  struct Racing {
    Fault fault;
    /// Touch::width of the write.
    uint8_t width = 0;
  };
  /// The first run finds them, and the second follows their values. Writes that race in shared
  /// memory are here too, for all threads at once: they matter only if what they leave does.
  llvm::DenseMap<Read, Racing> racing;
  bool followsRaces = false;

  /// What each byte holds until it is written.
  uint8_t garbage = 0x7f;
  /// For each read: a digest of what was stored of it. It matters if other garbage changes that.
  struct Stored {
    Fault fault;
    uint64_t digest = 0;
  };
  std::map<size_t, Stored> stored;
};

} // namespace kcheck::replay::cpu

#pragma once

#include "runtime-shim/client/Protocol.h"

#include <atomic>

namespace kcheck::shim {

/// `kcheck run` gives its program a folder, named by this variable, with a socket and a Tally.
inline constexpr const char *folderVariable = "KCHECK_RUN_FOLDER";
inline constexpr const char *socketName = "/socket", *tallyName = "/tally";

/// Mapped by every process of the program, so that it survives their crashes.
struct Tally {
  /// The unchecked launches of one program or library. The first has no name, and takes the rest.
  struct Owner {
    std::atomic<uint64_t> key = 0, launches = 0;
    std::array<char, 64> name{};
  };

  void add(Verdict verdict, bool isInSlab);
  void addUnchecked(std::string_view owner, uint64_t count);

  Mode mode = Mode::Guard;
  /// By Verdict. A proof against a pool's slab counts apart.
  std::array<std::atomic<uint64_t>, 5> launches{};
  std::atomic<uint64_t> provedInSlabs = 0, guardedInSlabs = 0;
  std::array<Owner, 32> unchecked{};
  std::atomic<uint64_t> caught = 0, graphLaunches = 0, badAllocations = 0, outOfMemory = 0;
};

} // namespace kcheck::shim

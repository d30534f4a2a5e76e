#pragma once

#include "runtime-shim/client/Allocation.h"

namespace kcheck::preload {

/// The sizes of a process's device buffers.
class Regions {
public:
  void allocated(cuda::Address start, uint64_t bytes);
  void freed(cuda::Address start);
  /// A pool says what it handed out, and takes it back.
  void handedOut(cuda::Address start, uint64_t bytes) { pieces[start] = {start, bytes}; }
  void takenBack(cuda::Address start) { pieces.erase(start); }
  /// For when memory goes away in a way that is not followed.
  void forgetQueries() { queried.clear(); }

  std::optional<shim::Region> find(const cuda::Driver &driver, cuda::Address address);

private:
  using Map = std::map<cuda::Address, shim::Region>;
  Map pieces, allocations, queried;
};

} // namespace kcheck::preload

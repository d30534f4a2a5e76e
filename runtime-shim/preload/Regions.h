#pragma once

#include "runtime-shim/client/Allocation.h"

namespace kcheck::preload {

/// The sizes of a process's device buffers.
class Regions {
public:
  void allocated(CUdeviceptr start, uint64_t bytes);
  void freed(CUdeviceptr start);
  /// A pool says what it handed out, and takes it back.
  void handedOut(CUdeviceptr start, uint64_t bytes) { pieces[start] = {start, bytes}; }
  void takenBack(CUdeviceptr start) { pieces.erase(start); }
  /// For when memory goes away in a way that is not followed.
  void forgetQueries() { queried.clear(); }

  std::optional<shim::Region> find(const cuda::Driver &driver, CUdeviceptr address);

private:
  using Map = std::map<CUdeviceptr, shim::Region>;
  Map pieces, allocations, queried;
};

} // namespace kcheck::preload

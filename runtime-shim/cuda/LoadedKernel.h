#pragma once

#include "runtime-shim/cuda/Driver.h"

#include <array>
#include <vector>

namespace kcheck::cuda {

/// The global in which an instrumented kernel records its faults. Its first word is not zero if
/// there are any.
inline constexpr const char *faultTableName = "kcheck_faults";

/// What an instrumented kernel takes, after its own parameters, for each pointer in its signature.
struct Bounds {
  /// The default lets every access through.
  uint64_t start = 0, bytes = ~uint64_t{0};
};

/// Pointers to a kernel's own parameters, followed by pointers into `bounds`.
std::vector<void *> withBounds(std::vector<void *> parameters, std::vector<Bounds> &bounds);

/// Of a grid, a block or a cluster.
using Sizes = std::array<uint32_t, 3>;

inline Sizes gridOf(const CUlaunchConfig &config) {
  return {config.gridDimX, config.gridDimY, config.gridDimZ};
}
inline Sizes blockOf(const CUlaunchConfig &config) {
  return {config.blockDimX, config.blockDimY, config.blockDimZ};
}
inline CUlaunchConfig configOf(const Sizes &grid, const Sizes &block, unsigned sharedBytes) {
  return {grid[0], grid[1], grid[2], block[0], block[1], block[2], sharedBytes};
}

/// A PTX module in the current context. All but the destructor throw DriverError.
class LoadedKernel {
public:
  LoadedKernel(const Driver &driver, const std::string &ptx, const std::string &entry);
  LoadedKernel(const LoadedKernel &) = delete;
  LoadedKernel &operator=(const LoadedKernel &) = delete;
  ~LoadedKernel();

  /// The kernel, allowed this much dynamic shared memory.
  CUfunction function(unsigned sharedBytes);
  CUmodule module() const { return handle; }
  /// Leaves the module loaded, as when its context is gone or it still runs.
  void abandon() { handle = nullptr; }

  /// Waits for the stream. Returns the fault table and clears it, or "" if it is clean.
  std::string takeFaults(CUstream stream);

private:
  const Driver &driver;
  CUmodule handle = nullptr;
  CUfunction kernel = nullptr;
  unsigned allowedSharedBytes = 0;
  CUdeviceptr table = 0;
  size_t tableBytes = 0;
};

} // namespace kcheck::cuda

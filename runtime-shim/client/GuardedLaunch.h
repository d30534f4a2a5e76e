#pragma once

#include "runtime-shim/client/CheckedKernel.h"

namespace kcheck::shim {

/// A guarded kernel has its own copy of each `__device__` and `__constant__` variable. This keeps
/// them equal to those of the module that it stands in for.
class GlobalMirror {
public:
  /// Throws DriverError if `original` lacks one of the variables.
  GlobalMirror(const cuda::Driver &driver, const Image &image, CUmodule original, CUmodule copy);

  bool empty() const { return pairs.empty(); }
  /// Both are ordered in the stream, and throw DriverError.
  void copyIn(CUstream stream) const;
  void copyOut(CUstream stream) const;

private:
  struct Pair {
    CUdeviceptr original = 0, copy = 0;
    size_t bytes = 0;
  };

  const cuda::Driver &driver;
  std::vector<Pair> pairs;
};

/// The code that a guarded one stands in for. Each is null if there is none.
struct Original {
  CUfunction function = nullptr;
  /// The module that holds its variables.
  CUmodule module = nullptr;
};

/// The image's kernel in the current context, with the settings of the original. Throws
/// DriverError.
CUfunction standIn(const cuda::Driver &driver, Image &image, CUfunction original,
                   unsigned sharedBytes);

/// Queues a guarded launch by calling `start` with the kernel and its parameters, which end with
/// those of `trailing`. If there are variables to copy it waits, unless the stream is being
/// captured. Throws DriverError.
void queueGuarded(const cuda::Driver &driver, Ruling &ruling, const CUlaunchConfig &config,
                  std::span<void *const> parameters, std::span<void *const> trailing,
                  const Original &original,
                  const std::function<CUresult(CUfunction, void **)> &start);

} // namespace kcheck::shim

#pragma once

#include "runtime-shim/client/GuardedLaunch.h"
#include "runtime-shim/client/Tally.h"
#include "runtime-shim/preload/Faults.h"
#include "runtime-shim/preload/Functions.h"
#include "runtime-shim/preload/Regions.h"
#include "runtime-shim/preload/Request.h"
#include "runtime-shim/preload/TensorMaps.h"

namespace kcheck::preload {

/// All that the library knows about its process. It is never destroyed, as a program may launch
/// kernels from its own exit handlers.
class Watcher {
  shim::Connection connection;

public:
  /// Null unless the process runs under `kcheck run`.
  static Watcher *get() noexcept;

  /// Changes the records under their lock. A failure costs knowledge, never the program.
  template <class Change>
  static void update(Change change) noexcept {
    if (Watcher *watcher = get()) {
      try {
        const std::lock_guard lock(watcher->mutex);
        change(*watcher);
      } catch (const std::exception &error) {
        complain(error.what());
      }
    }
  }

  static CUresult launch(Request request, Starter start) noexcept;
  /// Counts launches that cannot be looked into.
  static void passUnchecked(unsigned launches, const char *entryPoint) noexcept;
  static CUresult graphLaunched() noexcept;
  /// For a call that has waited for the device: its result, or an error for the faults so far.
  static CUresult waited(CUresult result) noexcept;

  enum class Wait { No, Yes };
  /// Reports the faults that guarded kernels have met.
  void collectFaults(Wait wait);

  const cuda::Driver &driver();
  void warnOnce(const std::string &text);
  /// Reports a size that is absurd, or too large for the device.
  void judgeAllocation(CUresult result, uint64_t bytes);

  Functions functions;
  Regions regions;
  TensorMaps tensorMaps;
  Faults faults;

private:
  Watcher(const std::string &folder, shim::Tally &tally);
  static void complain(const char *text) noexcept;

  shim::Region regionFor(const Request &request, CUdeviceptr address);
  /// Nothing if the launch should start as it is.
  std::optional<CUresult> intervene(const Request &request, Starter start);
  std::optional<CUresult> guard(const Request &request, Starter start, Function &function,
                                shim::Ruling &ruling, void *const *parameters);

  std::mutex mutex;
  shim::Tally &tally;

  std::optional<cuda::Driver> loadedDriver;
  /// Whether the program has had no error yet for a fault that was reported.
  bool owesError = false;
  const bool launchesBlock;
  std::once_flag collectsAtExit;
  /// The program's own handle for each guarded kernel in a graph, which it may read from a node.
  std::map<CUfunction, CUfunction> originals;
  std::set<std::string> warnings;
};

} // namespace kcheck::preload

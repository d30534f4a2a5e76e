#pragma once

#include "runtime-shim/client/GuardedLaunch.h"
#include "runtime-shim/preload/Regions.h"
#include "runtime-shim/preload/Sources.h"

#include <set>

namespace kcheck::preload {

/// A launch as the program asked for it.
struct Request {
  CUfunction function = nullptr;
  CUlaunchConfig config;
  void **parameters = nullptr, **extra = nullptr;
  /// It becomes a node of a graph, and has no stream.
  bool isNode = false;
};

/// Hands the launch to the driver, with this kernel and these arguments.
class Starter {
public:
  template <class Start>
  Starter(const Start &start) // NOLINT(google-explicit-constructor)
      : closure(&start),
        call([](const void *given, CUfunction kernel, void **values, void **extra) -> CUresult {
          return (*static_cast<const Start *>(given))(kernel, values, extra);
        }) {}

  CUresult operator()(CUfunction kernel, void **parameters, void **extra) const {
    return call(closure, kernel, parameters, extra);
  }

private:
  const void *closure;
  CUresult (*call)(const void *, CUfunction, void **, void **);
};

/// All that the library knows about its process. It is never destroyed, as a program may launch
/// kernels from its own exit handlers.
class Watcher {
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

  static CUresult launch(const Request &request, Starter start) noexcept;
  /// Counts launches that cannot be looked into.
  static void passUnchecked(unsigned launches, const char *entryPoint) noexcept;
  /// After a graph was queued: waits for it if it may hold guarded kernels.
  static CUresult graphLaunched(CUstream stream) noexcept;

  void warnOnce(const std::string &text);
  void allocated(CUresult result, const CUdeviceptr *address, uint64_t bytes);
  /// Handles may now be used again for other kernels.
  void forgetFunctions() { functions.clear(); }
  void forgetContext();

  Sources sources;
  Regions regions;

private:
  struct Function {
    /// Null if it is not checked.
    shim::CheckedKernel *kernel = nullptr;
    CUfunction handle = nullptr;
    CUmodule module = nullptr;
    bool failedToGuard = false;
  };

  /// A guarded launch in a graph.
  struct Captured {
    shim::CheckedKernel *kernel;
    std::shared_ptr<const shim::Decision> decision;
    unsigned long long context;
  };

  Watcher(const std::string &folder, shim::Tally &tally);
  static void complain(const char *text) noexcept;

  const cuda::Driver &driver();
  Function &functionOf(CUfunction handle);
  Function identify(CUfunction handle);
  void tell(const std::string &severity, const std::string &text);
  /// Nothing if the launch should start as it is.
  std::optional<CUresult> intervene(const Request &request, Starter start);
  std::optional<CUresult> guard(const Request &request, Starter start, const Function &function,
                                shim::Ruling &ruling, void *const *parameters);
  CUresult report(shim::CheckedKernel &kernel, const shim::Decision &decision, std::string table);

  std::mutex mutex;
  shim::Tally &tally;
  shim::Connection connection;
  std::optional<cuda::Driver> loadedDriver;
  std::unordered_map<CUfunction, Function> functions;
  /// By identity, so that verdicts outlive a module.
  std::map<std::string, std::unique_ptr<shim::CheckedKernel>> kernels;
  std::map<std::pair<shim::Image *, unsigned long long>, Captured> captured;
  std::set<std::string> warnings;
};

} // namespace kcheck::preload

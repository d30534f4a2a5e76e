#pragma once

#include "runtime-shim/client/GuardedLaunch.h"
#include "runtime-shim/preload/Regions.h"
#include "runtime-shim/preload/Sources.h"

namespace kcheck::preload {

/// A launch as the program asked for it.
struct Request {
  cuda::Function function = nullptr;
  cuda::LaunchConfig config;
  void **parameters = nullptr, **extra = nullptr;
  /// It becomes a node of a graph, and has no stream.
  bool isNode = false;
};

/// Hands the launch to the driver, with this kernel and these arguments.
class Starter {
public:
  template <class Start>
  Starter(const Start &start) // NOLINT(google-explicit-constructor)
      : closure(&start), call([](const void *given, cuda::Function kernel, void **values,
                                 void **extra) -> cuda::Result {
          return (*static_cast<const Start *>(given))(kernel, values, extra);
        }) {}

  cuda::Result operator()(cuda::Function kernel, void **parameters, void **extra) const {
    return call(closure, kernel, parameters, extra);
  }

private:
  const void *closure;
  cuda::Result (*call)(const void *, cuda::Function, void **, void **);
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

  static cuda::Result launch(const Request &request, Starter start) noexcept;
  /// After a graph was queued: waits for it if it may hold guarded kernels.
  static cuda::Result graphLaunched(cuda::Stream stream) noexcept;

  void allocated(cuda::Result result, const cuda::Address *address, uint64_t bytes);
  /// Handles may now be used again for other kernels.
  void forgetFunctions() { functions.clear(); }
  void forgetContext();

  Sources sources;
  Regions regions;

private:
  struct Function {
    /// Null if it is not checked.
    shim::CheckedKernel *kernel = nullptr;
    cuda::Function handle = nullptr;
    cuda::Module module = nullptr;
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
  Function &functionOf(cuda::Function handle);
  Function identify(cuda::Function handle);
  void tell(const std::string &severity, const std::string &text);
  /// Nothing if the launch should start as it is.
  std::optional<cuda::Result> intervene(const Request &request, Starter start);
  std::optional<cuda::Result> guard(const Request &request, Starter start, const Function &function,
                                    shim::Ruling &ruling, void *const *parameters);
  cuda::Result report(shim::CheckedKernel &kernel, const shim::Decision &decision,
                      std::string table);

  std::mutex mutex;
  shim::Tally &tally;
  shim::Connection connection;
  std::optional<cuda::Driver> loadedDriver;
  std::unordered_map<cuda::Function, Function> functions;
  /// By identity, so that verdicts outlive a module.
  std::map<std::string, std::unique_ptr<shim::CheckedKernel>> kernels;
  std::map<std::pair<shim::Image *, unsigned long long>, Captured> captured;
};

} // namespace kcheck::preload

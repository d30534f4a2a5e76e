#pragma once

#include "runtime-shim/client/Protocol.h"
#include "runtime-shim/cuda/Driver.h"

namespace kcheck::preload {

/// A launch as the program asked for it.
struct Request {
  CUfunction function = nullptr;
  CUlaunchConfig config{};
  void **parameters = nullptr, **extra = nullptr;
  /// It becomes a node of a graph, and has no stream.
  bool isNode = false;
  /// A node's own context, if it names one.
  CUcontext context = nullptr;

  // `handle` is the CUfunction behind `function`.

  /// A launch may pass its parameters packed in `extra`. Empty if that lacks any of the `count`.
  std::vector<void *> unpack(const cuda::Driver &driver, CUfunction handle, size_t count) const;
  shim::Geometry geometry(const cuda::Driver &driver, CUfunction handle) const;
  /// Why something else than this may run; null if nothing else can.
  const char *uncertainty() const;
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

} // namespace kcheck::preload

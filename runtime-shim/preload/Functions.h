#pragma once

#include "runtime-shim/client/CheckedKernel.h"
#include "runtime-shim/preload/Sources.h"

namespace kcheck::preload {

/// A kernel as it is loaded in one context.
struct Function {
  /// Null if it is not checked.
  shim::CheckedKernel *kernel = nullptr;
  CUfunction handle = nullptr;
  CUmodule module = nullptr;
  /// Where the variables that it names start.
  std::vector<CUdeviceptr> variables;
  /// The program or library that loaded it.
  std::string owner;
  bool failedToDecide = false, failedToGuard = false;
};

/// Finds the source behind each handle that a program launches.
class Functions {
public:
  Functions(shim::Connection &connection, const std::string &folder)
      : sources(folder), connection(connection) {}

  /// `handle` is a CUfunction, or a CUkernel, which is another function in each context. The
  /// context must be current. Throws DriverError the first time, if the driver does not know it.
  std::shared_ptr<Function> find(const cuda::Driver &driver, CUcontext context, CUfunction handle);
  /// Handles may now be used again for other kernels.
  void forget() { known.clear(); }

  Sources sources;

private:
  Function identify(const cuda::Driver &driver, CUfunction handle);

  shim::Connection &connection;
  std::map<std::pair<CUfunction, CUcontext>, std::shared_ptr<Function>> known;
  /// By identity, so that verdicts outlive a module.
  std::map<std::string, std::unique_ptr<shim::CheckedKernel>> kernels;
};

} // namespace kcheck::preload

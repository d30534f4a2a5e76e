#pragma once

#include "host/launcher/Follow.h"

namespace kcheck::host {

/// A kernel, and what a launch of it may do to the memory that the host knows about.
struct KernelUse {
  std::shared_ptr<const model::LoweredKernel> kernel;
  /// Indices into the signature's parameters.
  std::set<unsigned> writtenParameters;
  std::set<std::string> writtenSymbols;
  bool writesAnywhere = false;
};

class Kernels {
public:
  explicit Kernels(const FollowOptions &options) : options(options) {}

  /// Throws InputError.
  const KernelUse &operator[](const std::string &symbol);

private:
  const FollowOptions &options;
  std::map<std::string, KernelUse> uses;
};

} // namespace kcheck::host

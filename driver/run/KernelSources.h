#pragma once

#include "driver/batch/Compilations.h"
#include "driver/run/Settings.h"
#include "runtime-shim/client/Protocol.h"

namespace kcheck::run {

/// A kernel under one way of compiling its source.
struct Reading {
  std::shared_ptr<verify::CompiledKernel> kernel;
  /// For all but the likeliest: what the user can state to rule it out.
  std::string hint;
};

/// Finds the kernel that a process names.
class KernelSources {
public:
  explicit KernelSources(const Settings &settings) : settings(settings) {}

  /// Each way in which the running code may have been compiled, the likeliest first. None if the
  /// identity brings no source and no --source has the kernel. Throws InputError.
  std::vector<Reading> find(const shim::Message &identity);

private:
  using Kernel = std::shared_ptr<verify::CompiledKernel>;

  Kernel findSymbol(frontend::Source source, const std::string &symbol);
  Kernel findInGivenSources(const shim::Message &identity);
  /// `flags` are those that the user stated.
  std::vector<Reading> readingsOfPrebuilt(const Kernel &kernel, const shim::Message &identity,
                                          const std::vector<std::string> &flags);

  const Settings &settings;
  batch::Compilations compilations{batch::Reuse::Run};
};

} // namespace kcheck::run

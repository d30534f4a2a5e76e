#pragma once

#include "driver/batch/Compilations.h"
#include "driver/run/RunningPtx.h"
#include "driver/run/Settings.h"
#include "runtime-shim/client/Protocol.h"

namespace kcheck::run {

/// A kernel under one way of compiling its source.
struct Build {
  /// Null if it cannot be checked.
  std::shared_ptr<verify::CompiledKernel> kernel;
  /// What it is, and what the user can state to rule it out. For the likeliest, a warning.
  std::string hint;
  /// Whether it differs from the likeliest in more than how floats are rounded.
  bool hasOtherCode = false;
};

/// Finds the kernel that a process names.
class KernelSources {
public:
  explicit KernelSources(const Settings &settings) : settings(settings) {}

  /// Each way in which the running code may have been compiled, the likeliest first. None if there
  /// is neither a source nor PTX. Throws InputError.
  std::vector<Build> find(const shim::Message &identity);

private:
  using Kernel = std::shared_ptr<verify::CompiledKernel>;

  std::vector<Build> findInSources(const shim::Message &identity);
  Kernel findSymbol(frontend::Source source, const std::string &symbol);
  Kernel findInGivenSources(const shim::Message &identity);
  /// Those that the source's flags and targets leave open, one for each distinct code.
  std::vector<Build> buildsByToolchain(const Kernel &likeliest);
  std::vector<Build> buildsOfPrebuilt(const Kernel &likeliest, const shim::Message &identity);

  const Settings &settings;
  RunningPtx runningPtx;
  batch::Compilations compilations{batch::Reuse::Run};
};

} // namespace kcheck::run

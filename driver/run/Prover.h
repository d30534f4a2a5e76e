#pragma once

#include "driver/run/KernelSources.h"
#include "driver/run/SeenLaunch.h"

namespace kcheck::run {

/// Decides the launches that a process makes of one kernel. Functions throw InputError.
class Prover {
public:
  Prover(std::vector<Build> builds, const shim::Message &identity, const Settings &settings);

  /// Under its likeliest build.
  const std::shared_ptr<verify::CompiledKernel> &kernel() const { return builds.front().kernel; }
  const std::string &warning() const { return builds.front().hint; }
  launch::Launch launchOf(const SeenLaunch &seen, SeenLaunch::Keep keep) const;

  struct Result {
    report::LaunchReport report;
    /// Why it is unknown, if the cause is something that the process does not show.
    std::string doubt;
  };
  /// See verify::Options::quick.
  enum class Effort { Quick, Full };
  /// Proved or refuted only if it is so under every build, and whatever the buffers hold.
  Result prove(const SeenLaunch &seen, Effort effort) const;
  /// Why kcheck's own compilation might not compute what the running code does; empty if it does.
  std::string ambiguity() const;

private:
  report::LaunchReport proveUnder(verify::CompiledKernel &build, const SeenLaunch &seen,
                                  Effort effort) const;

  std::vector<Build> builds;
  const Settings &settings;
  /// The device's architecture, whose limits hold whatever the code was compiled for.
  std::string device;
  /// The variables that the host may have overwritten.
  std::vector<launch::ArgumentSpec> variables;
};

} // namespace kcheck::run

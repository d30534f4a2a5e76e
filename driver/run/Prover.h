#pragma once

#include "driver/run/KernelSources.h"
#include "driver/run/SeenLaunch.h"

namespace kcheck::run {

/// Decides the launches that a process makes of one kernel. Functions throw InputError.
class Prover {
public:
  Prover(std::vector<Reading> readings, const shim::Message &identity, const Settings &settings);

  /// Under its likeliest reading.
  const std::shared_ptr<verify::CompiledKernel> &kernel() const { return readings.front().kernel; }
  launch::Launch launchOf(const SeenLaunch &seen, SeenLaunch::Keep keep) const;

  struct Result {
    report::LaunchReport report;
    /// Why it is unknown, if the cause is something that the process does not show.
    std::string doubt;
  };
  /// Proved or refuted only if it is so under every reading, and whatever the buffers hold.
  Result prove(const SeenLaunch &seen) const;

private:
  report::LaunchReport proveUnder(verify::CompiledKernel &reading, const SeenLaunch &seen) const;

  std::vector<Reading> readings;
  const Settings &settings;
  /// The device's architecture, whose limits hold whatever the code was compiled for.
  std::string device;
  /// The variables that the host may have overwritten.
  std::vector<launch::ArgumentSpec> variables;
};

} // namespace kcheck::run

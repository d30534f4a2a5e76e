#pragma once

#include "driver/run/Prover.h"
#include "driver/run/Recorder.h"
#include "replay/gpu/GpuTarget.h"

namespace kcheck::run {

/// Answers the requests about one kernel. All functions throw InputError.
class ServedKernel {
public:
  ServedKernel(std::vector<Build> builds, const shim::Message &identity, const Settings &settings);

  /// Its parameters.
  shim::Message describe() const;
  /// What to do with a launch.
  shim::Message decide(const shim::Message &request);
  /// Its PTX without checks.
  shim::Message compile(const shim::Message &request) const;
  /// The findings in a fault table.
  shim::Message explain(const shim::Message &request);

private:
  void record(const SeenLaunch &seen);
  void printOnce(const std::string &severity, const std::string &text);
  /// `sites` lists the origins to check, or is empty for all.
  replay::gpu::Plan planFor(const SeenLaunch &seen, const std::string &sites) const;
  const replay::gpu::Program &guarded(const SeenLaunch &seen, const std::string &sites);
  const replay::gpu::Program &usableGuard(const SeenLaunch &seen, const std::string &sites);
  std::string guard(const SeenLaunch &seen, const std::string &sites, shim::Message &reply);
  bool canGuardWholly(const SeenLaunch &seen, const report::LaunchReport &report);
  Prover::Result prove(const SeenLaunch &seen, shim::Mode mode);
  /// The name of a pointer that is also the end of the buffer before its own, and with which the
  /// launch is proved if that is meant; else "".
  std::string meantAsEnd(const shim::Message &request, const SeenLaunch &seen,
                         const report::LaunchReport &report) const;
  /// Prints the findings and the closing sentence if the settings say so.
  std::string publish(const report::LaunchReport &report, const SeenLaunch &seen,
                      const std::string &closing);

  Prover prover;
  verify::CompiledKernel *kernel;
  const Settings &settings;
  std::string arch;
  int driverVersion;
  /// Whether the process hears of faults without waiting for them.
  bool signals;
  /// Why no copy can stand in for the program's own code, or "".
  std::string tie;
  std::optional<Recorder> recorder;
  /// By block, cluster, sites and the one launch that it is for, if any.
  std::map<std::tuple<std::array<uint32_t, 3>, std::array<uint32_t, 3>, std::string,
                      std::optional<replay::gpu::FixedLaunch>>,
           replay::gpu::Program>
      programs;
  /// How often each warning and closing sentence was printed.
  std::map<std::string, unsigned> printed;
};

} // namespace kcheck::run

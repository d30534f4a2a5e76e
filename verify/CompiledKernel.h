#pragma once

#include "analyzer/frontend/Program.h"
#include "analyzer/launch/Launch.h"
#include "replay/Replay.h"
#include "report/Report.h"

namespace kcheck::model {
class LoweredKernel;
} // namespace kcheck::model

namespace kcheck::verify {

enum class Device { Cpu, Gpu };

/// "cpu" or "gpu".
const char *nameOf(Device device);

/// One kernel of a source, with all that its launches share. Every command that proves, replays or
/// guards a launch gets the kernel from here, so that they all mean the same code.
class CompiledKernel {
public:
  /// `name` is as for Program::kernel. Throws InputError.
  CompiledKernel(frontend::Source source, frontend::Program &program, std::string name);
  ~CompiledKernel();

  const frontend::Source source;
  /// The name under which it was asked for.
  const std::string name;
  /// Every file of the user's that was read.
  const std::vector<std::string> inputFiles;

  const frontend::Kernel &prepared() const;
  const launch::Signature &signature() const { return prepared().signature; }
  const model::LoweredKernel &lowered() const { return *lowering; }

  /// A launch as it is stated, matched to this kernel.
  struct Launch {
    launch::Launch stated;
    launch::BoundLaunch bound;
    /// What the matching took for granted.
    std::vector<std::string> assumptions;
  };
  /// Throws InputError.
  Launch bind(launch::Launch launch) const;

  /// Runs the scenario's block with every check on. Compiles on first use.
  replay::Outcome replay(Device device, const launch::BoundLaunch &launch,
                         const replay::Scenario &scenario);
  replay::GpuReplay &gpuReplay();

  /// Adds what every report on a launch of it has: the names, the front end's warnings, the launch
  /// as a manifest, and the source lines of the findings.
  void complete(report::LaunchReport &report, const Launch &launch) const;

private:
  const std::vector<std::string> warnings;
  const std::unique_ptr<const model::LoweredKernel> lowering;
  std::optional<replay::CpuReplay> cpu;
  std::optional<replay::GpuReplay> gpu;
};

} // namespace kcheck::verify

#pragma once

#include "verify/CompiledKernel.h"

namespace kcheck::replay {

/// What a replay found, and what it ran. Its verdict is never Proved.
struct Replayed {
  report::LaunchReport report;
  /// "every block, at N = 4".
  std::vector<std::string> runs;
};

/// Runs one launch with every check on and no solver. All functions throw InputError.
class Replayer {
public:
  Replayer(std::shared_ptr<verify::CompiledKernel> compiled, launch::Launch launch,
           verify::Device device);

  /// Runs it at the least and the greatest values of its dims. On the CPU it stops starting blocks
  /// after about that many seconds.
  Replayed runExtremes(double seconds);
  /// Runs the witness of each refuted finding.
  Replayed runWitnesses(const std::vector<report::Finding> &findings);

private:
  std::optional<Scenario> extreme(bool isGreatest) const;
  std::string runBlocks(Scenario scenario, double seconds);
  std::string runOnGpu(Scenario scenario, const Index3 &lastBlock);
  Outcome run(const Scenario &scenario) { return kernel->replay(device, given.bound, scenario); }
  void note(const Outcome &outcome, const Scenario &scenario);
  Replayed finish();

  std::shared_ptr<verify::CompiledKernel> kernel;
  verify::CompiledKernel::Launch given;
  verify::Device device;
  Replayed result{.report = {.verdict = report::Verdict::Unknown}};
};

} // namespace kcheck::replay

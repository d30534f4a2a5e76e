#pragma once

#include "analyzer/frontend/Program.h"
#include "analyzer/launch/Launch.h"
#include "replay/Replay.h"
#include "report/Report.h"

#include <chrono>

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
  Replayer(launch::Launch launch, const std::optional<std::string> &sourceText, bool onGpu);
  ~Replayer();

  /// Runs it at the least and the greatest values of its dims. On the CPU it stops starting blocks
  /// after about that many seconds.
  Replayed runExtremes(double seconds);
  /// Runs the witness of each refuted finding.
  Replayed runWitnesses(const std::vector<report::Finding> &findings);

private:
  std::optional<Scenario> extreme(bool isGreatest) const;
  std::string runBlocks(Scenario scenario, double seconds);
  std::string runOnGpu(Scenario scenario, const Index3 &lastBlock);
  Outcome run(const Scenario &scenario);
  void note(const Outcome &outcome, const Scenario &scenario);
  Replayed finish();

  launch::Launch given;
  frontend::Source source;
  frontend::Kernel kernel;
  launch::BoundLaunch bound;
  std::optional<CpuReplay> cpu;
  std::optional<GpuReplay> gpu;
  Replayed result;
};

} // namespace kcheck::replay

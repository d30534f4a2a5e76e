#pragma once

#include "analyzer/frontend/Kernel.h"
#include "analyzer/launch/BoundLaunch.h"
#include "report/Report.h"

namespace kcheck::verify {

struct Options {
  /// Names that add to the default checks, or drop from them with a leading '-', in order.
  std::vector<std::string> checks;
  enum class Replay { Cpu, Gpu, Off } replay = Replay::Cpu;
  /// The dim of --max-safe, or empty.
  std::string maxSafe;
  double timeoutSeconds = 60;
  /// The folder of --dump-smt, or empty.
  std::string dumpSmt;
  bool verbose = false;
  /// Have Z3 look for a counterexample to each obligation that a cheaper stage proved.
  bool crossCheck = false;
  /// Look for the causes of faults.
  bool explain = true;
};

struct CheckInfo {
  std::string name, summary, advice;
  bool onByDefault = true;
};
std::vector<CheckInfo> listChecks();

/// Decides launches of one kernel, sharing what does not depend on the launch.
class Verifier {
public:
  explicit Verifier(frontend::Kernel kernel);
  ~Verifier();

  /// Fills all but `manifest` and `source`. Throws InputError, as for contradictory assumptions.
  report::LaunchReport check(const launch::BoundLaunch &launch, const Options &options);

private:
  struct State;
  std::unique_ptr<State> state;
};

} // namespace kcheck::verify

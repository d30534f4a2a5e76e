#pragma once

#include "replay/Replay.h"

namespace kcheck::replay {

/// A kernel and a launch that a test fills in by parameter name.
class Trial {
public:
  /// Takes CUDA C++, or LLVM IR that starts with "define" or "@".
  explicit Trial(const std::string &source);

  Trial &threads(Int block, Int grid = 1);
  Trial &buffer(const std::string &name, Int elements);
  Trial &alias(const std::string &name, const std::string &owner, Int offset);
  Trial &values(const std::string &name, Int least, Int greatest);
  Trial &integer(const std::string &name, Int value);
  Trial &null(const std::string &name);
  Trial &at(uint64_t thread, uint64_t block = 0);

  /// Replays it. Each fault reads like "out-of-bounds x+40 line 2" or "overflow line 3".
  std::vector<std::string> faults();

  unsigned indexOf(const std::string &name) const;

  frontend::Kernel kernel;
  launch::BoundLaunch launch;
  Scenario scenario;
  Outcome outcome;

private:
  std::unique_ptr<CpuReplay> replay;
};

using Faults = std::vector<std::string>;

} // namespace kcheck::replay

#pragma once

#include "analyzer/launch/LaunchFlags.h"
#include "driver/batch/Worker.h"
#include "driver/cli/ArgumentParser.h"

namespace kcheck::cli {

/// The options that say which launch is meant.
struct LaunchOptions {
  launch::LaunchFlags flags;
  std::optional<std::string> kernel, launchIndex, buildFolder;

  void declare(ArgumentParser &parser);
};

/// The options that say how to check a launch.
struct AnalysisOptions {
  Arguments checks;
  std::optional<std::string> replay, maxSafe, timeout, dumpSmt;
  bool crossCheck = false;

  void declare(ArgumentParser &parser);
  /// Throws InputError.
  verify::Options resolve() const;
};

/// The options of the worker processes.
struct PoolOptions {
  std::optional<std::string> jobs, memoryLimit, cache;
  bool inProcess = false;

  void declare(ArgumentParser &parser);
  /// These throw InputError.
  unsigned size() const;
  batch::WorkerSettings settings() const;
  /// Makes the folder. Empty if there is no cache.
  std::string cacheFolder() const;
};

/// The options as they would be typed again, each after a space, without --kernel and --launch.
std::string retype(const LaunchOptions &launch, const AnalysisOptions &analysis);

} // namespace kcheck::cli

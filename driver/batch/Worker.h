#pragma once

#include "driver/batch/Checker.h"

#include <chrono>
#include <sys/types.h>

namespace kcheck::batch {

struct WorkerSettings {
  Reuse reuse = Reuse::Batch;
  /// A worker whose resident memory passes this is stopped.
  uint64_t memoryLimitMegabytes = 8192;
  /// Check in this process, for debuggers and profilers. Nothing is isolated then.
  bool inProcess = false;
};

/// A child process that checks one launch at a time. If it crashes, overruns its time or its
/// memory, that launch's report says so and the next one gets a new process.
class Worker {
public:
  explicit Worker(const WorkerSettings &settings) : settings(settings) {}
  Worker(const Worker &) = delete;
  ~Worker() { stop(); }

  void submit(const Request &request);
  bool isBusy() const { return busy; }
  /// The report, once there is one. Does not block.
  std::optional<report::LaunchReport> collect();
  /// How long the latest request spent compiling; nothing if it has not compiled.
  std::optional<double> compileSeconds() const { return compileTime; }

  /// Blocks until one of the busy workers has news, or for a short while.
  static void waitForAny(std::list<Worker> &workers);

private:
  using Clock = std::chrono::steady_clock;

  WorkerSettings settings;
  pid_t child = -1;
  int socket = -1;
  bool busy = false;
  double timeoutSeconds = 0;
  Clock::time_point submitted, memoryChecked;
  std::optional<double> compileTime;
  std::string received;
  std::unique_ptr<Checker> local;

  void start();
  /// Returns the child's wait status.
  int stop();
  double elapsed() const;
  uint64_t residentBytes() const;
  std::optional<report::LaunchReport> readReport();
  std::optional<report::LaunchReport> enforceLimits();
};

} // namespace kcheck::batch

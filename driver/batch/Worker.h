#pragma once

#include "driver/batch/Checker.h"
#include "verify/Progress.h"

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

/// What a busy worker is at.
struct Activity {
  /// The kernel or host function, or else the source.
  std::string subject;
  verify::Progress::Stage stage = verify::Progress::Stage::Compiling;
  size_t done = 0, total = 0;
  double seconds = 0, secondsLeft = 0;
};

/// A child process that checks one launch at a time. If it crashes, overruns its time or its
/// memory, that launch's report says so and the next one gets a new process.
class Worker {
public:
  explicit Worker(const WorkerSettings &settings) : settings(settings) {}
  Worker(const Worker &) = delete;
  ~Worker();

  void submit(const Request &request);
  bool isBusy() const { return busy; }
  /// The report, once there is one. Does not block.
  std::optional<report::LaunchReport> collect();
  /// How long the latest request spent compiling; nothing if it has not compiled.
  std::optional<double> compileSeconds() const { return compileTime; }
  /// Without its subject.
  Activity activity() const;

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
  /// As much of what the child was sent last as encode() looks at.
  Request previous;
  std::unique_ptr<Checker> local;
  /// Shared with the child. Null until one starts.
  verify::Progress *progress = nullptr;

  void start();
  /// Returns the child's wait status.
  int stop();
  double elapsed() const;
  uint64_t residentBytes() const;
  std::optional<report::LaunchReport> readReport();
  std::optional<report::LaunchReport> enforceLimits();
};

} // namespace kcheck::batch

#pragma once

#include "driver/batch/Plan.h"
#include "driver/batch/Worker.h"

namespace kcheck::batch {

/// Worker processes that run plans. They keep their compiled sources from one plan to the next.
class Pool {
public:
  Pool(unsigned size, const WorkerSettings &settings) : size(size), settings(settings) {}

  /// `common` supplies the options and the cache folder. `deliver` gets the reports in the plan's
  /// order; `progress` often gets the number of finished launches, and the oldest of the others.
  void run(const Plan &plan, const Request &common,
           const std::function<void(report::LaunchReport)> &deliver,
           const std::function<void(size_t, const Activity &)> &progress = {});

private:
  unsigned size;
  WorkerSettings settings;
  std::list<Worker> workers;
};

} // namespace kcheck::batch

#pragma once

#include "analyzer/model/KernelModel.h"

#include <chrono>

namespace kcheck::model {

using Deadline = std::chrono::steady_clock::time_point;

struct Built {
  std::unique_ptr<KernelModel> model;
  /// The terms of all the models that it took: a measure of work that repeats from run to run.
  uint64_t terms = 0;
};

/// KernelModel::build, in a limited time. Half a model would hide writes from the loads before
/// them, so one that is late is replaced by a gap at the kernel's entry, which proves nothing.
Built buildBefore(Deadline deadline, const LoweredKernel &kernel, const launch::BoundLaunch &launch,
                  const ModelOptions &options);

} // namespace kcheck::model

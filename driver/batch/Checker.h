#pragma once

#include "driver/batch/Cache.h"
#include "driver/batch/Compilations.h"
#include "driver/batch/Request.h"

namespace kcheck::batch {

/// Checks launches in this process, compiling each source once.
class Checker {
public:
  /// `onCompiled` is called after each compilation.
  Checker(Reuse reuse, std::function<void()> onCompiled)
      : compilations(reuse, std::move(onCompiled)), cache(reuse == Reuse::Batch) {}

  /// Bad input and exceptions give the verdict Error.
  report::LaunchReport check(const Request &request);

private:
  Compilations compilations;
  Cache cache;

  Compilation &compile(const launch::Launch &launch, const Request &request);
  report::LaunchReport decide(const launch::Launch &launch, const Request &request);
};

} // namespace kcheck::batch

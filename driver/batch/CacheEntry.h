#pragma once

#include "driver/batch/Request.h"

namespace kcheck::batch {

/// What every result depends on: this build of kcheck, and the CUDA headers that it finds.
std::string cacheEnvironment();

/// The place in a cache folder for one request's report.
class CacheEntry {
public:
  CacheEntry(const Request &request, const std::string &sourcePath, const std::string &environment);

  /// Nothing if the entry is missing, damaged, or made from inputs that have changed.
  std::optional<report::LaunchReport> load() const;
  /// Throws InputError.
  void store(const report::LaunchReport &launch, const frontend::Dependencies &inputs) const;

private:
  std::string key, path;
};

} // namespace kcheck::batch

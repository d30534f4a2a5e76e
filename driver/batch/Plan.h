#pragma once

#include "analyzer/launch/Manifest.h"
#include "report/Report.h"

#include <memory>
#include <set>
#include <unordered_map>

namespace kcheck::batch {

/// The launches of a run, in the order of the report, grouped by what must be compiled for them.
class Plan {
public:
  /// Where a launch comes from.
  struct Origin {
    std::string manifest;
    std::optional<unsigned> launchIndex;
    std::string command;
  };

  struct Job {
    Origin origin;
    /// A one-launch manifest; empty if the input was refused.
    std::string manifest;
    std::string kernel, error;
    size_t group = 0;
    bool isCall = false;
    /// Its place in the whole run, once that is sharded.
    std::optional<unsigned> position;
    /// As Request::launchedKernels.
    std::optional<std::vector<std::string>> launchedKernels;
  };

  struct Group {
    std::string source;
    std::optional<std::string> sourceText;
    std::shared_ptr<std::vector<std::string>> kernels;
  };

  std::vector<Job> jobs;
  std::vector<Group> groups;

  void add(Origin origin, const launch::Launch &launch,
           const std::optional<std::string> &sourceText = std::nullopt);
  void addError(Origin origin, std::string error);
  /// Adds the launches that `adjust` keeps, after it has edited them and their origins. What it
  /// throws as InputError, like any fault of a launch, becomes that launch's error.
  void add(const launch::Manifest &manifest, const Origin &origin,
           const std::function<bool(launch::Launch &, Origin &)> &adjust,
           const std::optional<std::string> &sourceText = std::nullopt);

  /// Keeps shard `index` (from 1) of `count`. Every launch is in exactly one shard.
  report::Shard keepShard(unsigned index, unsigned count, const std::vector<std::string> &checks);

  /// Has the first launch of each group, and each call, list its source's files and other kernels.
  void askForInventory();

  /// Fills in what a worker does not know.
  void label(const Job &job, report::LaunchReport &launch) const;

private:
  std::unordered_map<std::string, size_t> groupOfKey;
  std::set<std::pair<size_t, std::string>> kernelsOfGroups;
};

} // namespace kcheck::batch

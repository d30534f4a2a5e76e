#pragma once

#include "driver/batch/Plan.h"

#include <set>

namespace kcheck::cli {

/// What a run read, so that a merge can tell a stale shard, and what it left out of its folders.
class Inventory {
public:
  /// Takes the plan of the whole run, before it is sharded.
  Inventory(std::vector<std::string> folders, const batch::Plan &plan);

  /// Takes over what a worker has added to a launch for it.
  void add(report::LaunchReport &launch);
  void complete(report::Report &report);

private:
  std::vector<std::string> folders;
  /// The manifests and sources that the plan names.
  std::set<std::string> named;
  report::FileContents inputs;
  std::set<report::Unchecked> unchecked;
  /// By source that has calls: the kernels that none of them launches.
  std::map<std::string, std::vector<std::string>> leftByCalls;
};

/// Throws InputError if a file that the shard read is here too, and differs.
void requireFresh(const std::string &reportPath, const report::Shard &shard);

} // namespace kcheck::cli

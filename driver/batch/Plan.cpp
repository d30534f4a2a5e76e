#include "driver/batch/Plan.h"

#include "analyzer/frontend/Dependencies.h"
#include "analyzer/support/Digest.h"
#include "analyzer/support/InputError.h"

#include <llvm/ADT/StringExtras.h>

namespace kcheck::batch {

void Plan::add(Origin origin, const launch::Launch &launch,
               const std::optional<std::string> &sourceText) {
  const std::string key =
      launch.source + "\n" + launch.arch + "\n" + llvm::join(launch.flags, "\n");
  const auto [entry, isNew] = groupOfKey.try_emplace(key, groups.size());
  if (isNew)
    groups.push_back({launch.source, sourceText, std::make_shared<std::vector<std::string>>()});
  if (launch.call.empty() && kernelsOfGroups.emplace(entry->second, launch.kernel).second)
    groups[entry->second].kernels->push_back(launch.kernel);
  jobs.push_back({.origin = std::move(origin),
                  .manifest = json::compact(launch::toManifest(launch)),
                  .kernel = launch.call.empty() ? launch.kernel : launch.call,
                  .group = entry->second,
                  .isCall = !launch.call.empty()});
  jobs.back().manifest.shrink_to_fit();
}

void Plan::addError(Origin origin, std::string error) {
  jobs.push_back({.origin = std::move(origin), .error = std::move(error)});
}

void Plan::add(const launch::Manifest &manifest, const Origin &origin,
               const std::function<bool(launch::Launch &, Origin &)> &adjust,
               const std::optional<std::string> &sourceText) {
  for (unsigned index = 0; index < manifest.size(); ++index) {
    Origin own = origin;
    if (manifest.size() > 1)
      own.launchIndex = index;
    try {
      launch::Launch launch = manifest.launch(index);
      if (adjust(launch, own))
        add(own, launch, sourceText);
    } catch (const InputError &error) {
      addError(own, error.what());
    }
  }
}

report::Shard Plan::keepShard(unsigned index, unsigned count,
                              const std::vector<std::string> &checks) {
  // Runs of launches that share a source stay together, so that few shards compile it, and go to
  // the emptiest shard.
  const size_t longestRun = std::max<size_t>(1, jobs.size() / (size_t(count) * 16));
  std::vector<size_t> loads(std::min<size_t>(count, jobs.size()));
  std::vector<Job> kept;
  report::Shard shard{index, count, static_cast<unsigned>(jobs.size()), llvm::join(checks, ",")};
  for (const Group &group : groups)
    shard.run = digest(shard.run + group.sourceText.value_or(frontend::contentsAt(group.source)));
  size_t owner = 0, runLength = 0, runGroup = 0;
  for (unsigned position = 0; position < jobs.size(); ++position) {
    Job &job = jobs[position];
    if (position == 0 || runLength == longestRun || job.group != runGroup) {
      owner = std::ranges::min_element(loads) - loads.begin();
      runLength = 0;
      runGroup = job.group;
    }
    ++runLength;
    ++loads[owner];
    shard.run = digest(shard.run + job.origin.manifest + "\n" + job.manifest);
    job.position = position;
    if (owner + 1 == index)
      kept.push_back(std::move(job));
  }
  jobs = std::move(kept);
  return shard;
}

void Plan::askForInventory() {
  std::unordered_map<std::string, std::vector<std::string>> kernelsOfSource;
  for (const Group &group : groups)
    llvm::append_range(kernelsOfSource[group.source], *group.kernels);
  std::vector<bool> isAsked(groups.size());
  for (Job &job : jobs)
    if (!job.manifest.empty() && (job.isCall || !isAsked[job.group])) {
      isAsked[job.group] = true;
      job.launchedKernels = kernelsOfSource[groups[job.group].source];
    }
}

void Plan::label(const Job &job, report::LaunchReport &launch) const {
  launch.manifest = job.origin.manifest;
  launch.launchIndex = job.origin.launchIndex;
  launch.command = job.origin.command;
  launch.position = job.position;
  if (!job.manifest.empty())
    launch.source = groups[job.group].source;
  if (launch.kernel.empty())
    launch.kernel = job.kernel;
}

} // namespace kcheck::batch

#include "report/Merge.h"

#include "analyzer/support/InputError.h"

#include <algorithm>
#include <map>
#include <set>

namespace kcheck::report {
namespace {

using Parts = std::vector<std::pair<std::string, Report>>;

void checkShards(const Parts &parts, const std::string &firstFile, const Shard &first) {
  std::map<unsigned, std::string> files;
  for (const auto &[file, report] : parts) {
    if (!report.shard) {
      const bool failed = !report.launches.empty() && !report.launches[0].error.empty();
      throw InputError("'" + file + "' is not a shard, but '" + firstFile + "' is" +
                       (failed ? "; it failed with: " + report.launches[0].error : ""));
    }
    if (report.shard->count != first.count || report.shard->run != first.run)
      throw InputError(
          "'" + file + "' and '" + firstFile +
          "' are shards of different runs: their launches, sources, checks or counts differ");
    if (const auto [other, isNew] = files.try_emplace(report.shard->index, file); !isNew)
      throw InputError("'" + other->second + "' and '" + file + "' are the same shard");
  }
  // A shard beyond the number of launches is empty.
  for (unsigned index = 1; index <= std::min(first.count, first.launches); ++index)
    if (!files.contains(index))
      throw InputError("shard " + std::to_string(index) + "/" + std::to_string(first.count) +
                       " is missing");
}

/// Each file that some shard read, with that shard's report.
std::map<std::string, const Parts::value_type *> readersOfInputs(const Parts &parts) {
  std::map<std::string, const Parts::value_type *> readers;
  for (const auto &part : parts)
    for (const auto &[path, contents] : part.second.shard->inputs)
      if (const auto &[otherFile, other] = *readers.try_emplace(path, &part).first->second;
          other.shard->inputs.at(path) != contents)
        throw InputError("'" + otherFile + "' or '" + part.first + "' is stale: '" + path +
                         "' changed between those shards");
  return readers;
}

std::vector<Unchecked> uncheckedByAll(const Parts &parts, bool areShards) {
  std::set<Unchecked> all;
  for (const auto &[file, part] : parts)
    all.insert(part.unchecked.begin(), part.unchecked.end());
  if (areShards)
    std::erase_if(all, [readers = readersOfInputs(parts)](const Unchecked &item) {
      return item.kind == Unchecked::Kind::Source && readers.contains(item.file);
    });
  return {all.begin(), all.end()};
}

} // namespace

Report merge(Parts parts) {
  const auto sharded =
      std::ranges::find_if(parts, [](auto &p) { return p.second.shard.has_value(); });
  if (sharded != parts.end())
    checkShards(parts, sharded->first, *sharded->second.shard);

  Report whole{.allowUnknown = !parts.empty(),
               .unchecked = uncheckedByAll(parts, sharded != parts.end())};
  for (auto &[file, part] : parts) {
    if (part.shard && part.shard->index > part.shard->launches)
      continue;
    whole.allowUnknown &= part.allowUnknown;
    std::ranges::move(part.launches, std::back_inserter(whole.launches));
    std::ranges::move(part.staleBaseline, std::back_inserter(whole.staleBaseline));
  }
  if (sharded == parts.end())
    return whole;

  const unsigned expected = sharded->second.shard->launches;
  const size_t found =
      std::ranges::count_if(whole.launches, [](auto &l) { return l.position.has_value(); });
  if (found != expected)
    throw InputError("the shards hold " + std::to_string(found) + " of the run's " +
                     std::to_string(expected) + " launches");
  std::ranges::sort(whole.launches, {}, &LaunchReport::position);
  for (LaunchReport &launch : whole.launches)
    launch.position.reset();
  return whole;
}

} // namespace kcheck::report

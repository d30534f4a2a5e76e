// An entry is a checksum of its key and the rest, the report as JSON, and its dependencies, with a
// newline after each of the first two. In a movable one, the JSON also has the report's roots.

#include "driver/batch/Cache.h"

#include "analyzer/frontend/Toolkit.h"
#include "analyzer/launch/Manifest.h"
#include "analyzer/support/Digest.h"
#include "analyzer/support/Files.h"
#include "analyzer/support/InputError.h"
#include "driver/batch/Process.h"
#include "report/JsonReport.h"

#include <llvm/Support/MemoryBuffer.h>

namespace kcheck::batch {
namespace {

using frontend::Dependencies;

std::string findEnvironment() {
  std::string parts = buildIdentity();
  try {
    // That header states the Toolkit's version.
    for (const std::string &folder : frontend::findToolkit(""))
      parts += " " + frontend::contentsAt(folder + "/cuda_runtime_api.h");
  } catch (const InputError &error) {
    parts += error.what();
  }
  return parts;
}

std::string pathOf(const std::string &folder, const std::string &key) {
  return folder + "/v1/" + key.substr(0, 2) + "/" + key.substr(2);
}

struct Entry {
  json::Value result;
  std::string inputs;
};

std::optional<Entry> read(const std::string &folder, const std::string &key) {
  const auto buffer =
      llvm::MemoryBuffer::getFile(pathOf(folder, key), false, false, /*IsVolatile=*/true);
  if (!buffer)
    return std::nullopt;
  const auto [checksum, text] = (*buffer)->getBuffer().split('\n');
  if (checksum != digest(key + text.str()))
    return std::nullopt;
  const auto [result, inputs] = text.split('\n');
  return Entry{json::parse(result), inputs.str()};
}

void write(const std::string &folder, const std::string &key, const Entry &entry) {
  const std::string text = json::compact(entry.result) + "\n" + entry.inputs;
  writeFile(pathOf(folder, key), digest(key + text) + "\n" + text);
}

} // namespace

Cache::Place Cache::placeOf(const Request &request, launch::Launch launch) {
  if (environment.empty())
    environment = findEnvironment();
  if (std::exchange(source, launch.source) != launch.source || !filesStay) {
    sourceContents.clear();
    unchanged.clear();
  }
  if (sourceContents.empty() && !request.sourceText)
    sourceContents = frontend::contentsAt(source);
  std::string common = environment + "\n" + json::compact(toJson(request.options)) + "\n" +
                       (request.sourceText ? digest(*request.sourceText) : sourceContents);
  if (request.launchedKernels)
    common += "\n" + json::compact(json::strings(*request.launchedKernels));
  Roots roots = Roots::takeFrom(launch);
  return {request.cacheFolder, digest(common + "\nexact " + request.manifest),
          digest(common + "\nmovable " + json::compact(launch::toManifest(launch))),
          std::move(roots), request.launchedKernels.has_value()};
}

bool Cache::areUnchanged(const Dependencies &inputs, std::string name) {
  const auto [known, isNew] = unchanged.try_emplace(std::move(name));
  if (isNew)
    known->second = inputs.areUnchanged();
  return known->second;
}

std::optional<report::LaunchReport> Cache::loadExact(const Place &place) {
  const std::optional<Entry> entry = read(place.folder, place.exactKey);
  if (!entry || !areUnchanged(Dependencies::parse(entry->inputs), digest(entry->inputs)))
    return std::nullopt;
  return report::launchFromJson(entry->result);
}

std::optional<report::LaunchReport> Cache::loadMoved(const Place &place) {
  const std::optional<Entry> entry = read(place.folder, place.movableKey);
  if (!entry)
    return std::nullopt;
  const Relocation move(rootsFromJson(json::required(entry->result, "roots")), place.roots,
                        Dependencies::parse(entry->inputs));
  json::Value result = json::required(entry->result, "report");
  if (!move.inputs || move.identities != json::required(entry->result, "identities").text ||
      !areUnchanged(*move.inputs, digest(move.inputs->serialized())) || !move.respell(result))
    return std::nullopt;
  report::LaunchReport launch = report::launchFromJson(result);
  if (place.wantsInputs)
    launch.inputs = move.inputs->usersFiles();
  return launch;
}

std::optional<report::LaunchReport> Cache::load(const Place &place) try {
  std::optional<report::LaunchReport> launch = loadExact(place);
  return launch ? std::move(launch) : loadMoved(place);
} catch (const InputError &) {
  return std::nullopt;
}

void Cache::store(const Place &place, const report::LaunchReport &launch,
                  const Dependencies &inputs) {
  Entry entry{report::toJson(launch), inputs.serialized()};
  write(place.folder, place.exactKey, entry);
  const Relocation inPlace(place.roots, place.roots, inputs);
  if (!inPlace.inputs)
    return;
  entry.result = json::object({{"roots", toJson(place.roots)},
                               {"identities", json::string(inPlace.identities)},
                               {"report", std::move(entry.result)}});
  write(place.folder, place.movableKey, entry);
}

} // namespace kcheck::batch

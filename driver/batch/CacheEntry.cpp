#include "driver/batch/CacheEntry.h"

#include "analyzer/frontend/Toolkit.h"
#include "analyzer/support/Files.h"
#include "analyzer/support/InputError.h"
#include "driver/batch/Process.h"
#include "report/JsonReport.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MemoryBuffer.h>

// An entry is a checksum of its key and its JSON on one line, then that JSON.

namespace kcheck::batch {

std::string cacheEnvironment() {
  std::string parts = buildIdentity();
  try {
    // That header states the Toolkit's version.
    for (const std::string &folder : frontend::findToolkit(""))
      parts += " " + fileDigest(folder + "/cuda_runtime_api.h");
  } catch (const InputError &error) {
    parts += error.what();
  }
  return parts;
}

CacheEntry::CacheEntry(const Request &request, const std::string &sourcePath,
                       const std::string &environment) {
  const std::string parts =
      environment + "\n" + json::compact(toJson(request.options)) + "\n" + request.manifest + "\n" +
      (request.sourceText ? digest(*request.sourceText) : fileDigest(sourcePath));
  key = digest(parts);
  path = request.cacheFolder + "/v1/" + key.substr(0, 2) + "/" + key.substr(2);
}

std::optional<report::LaunchReport> CacheEntry::load() const {
  const auto buffer = llvm::MemoryBuffer::getFile(path, false, false, /*IsVolatile=*/true);
  if (!buffer)
    return std::nullopt;
  const auto [checksum, text] = (*buffer)->getBuffer().split('\n');
  if (checksum != digest(key + text.str()))
    return std::nullopt;
  try {
    const json::Value entry = json::parse(text);
    const json::Value &files = json::required(entry, "inputs");
    InputDigests inputs;
    for (const auto &[file, hash] : llvm::zip(files.keys, files.items))
      inputs[file] = hash.text;
    if (!areUnchanged(inputs))
      return std::nullopt;
    return report::launchFromJson(json::required(entry, "launch"));
  } catch (const InputError &) {
    return std::nullopt;
  }
}

void CacheEntry::store(const report::LaunchReport &launch, const InputDigests &inputs) const {
  json::Value files = json::object();
  for (const auto &[file, hash] : inputs)
    files.add(file, json::string(hash));
  const std::string text =
      json::compact(json::object({{"inputs", files}, {"launch", report::toJson(launch)}}));
  writeFile(path, digest(key + text) + "\n" + text);
}

} // namespace kcheck::batch

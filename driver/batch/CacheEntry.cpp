#include "driver/batch/CacheEntry.h"

#include "analyzer/support/Files.h"
#include "analyzer/support/InputError.h"
#include "driver/batch/Process.h"
#include "report/JsonReport.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MemoryBuffer.h>

#include <cstdlib>

// An entry is a checksum of its key and its JSON on one line, then that JSON.

namespace kcheck::batch {

CacheEntry::CacheEntry(const Request &request, const std::string &sourcePath) {
  std::string parts = buildIdentity() + "\n" + json::compact(toJson(request.options)) + "\n" +
                      request.manifest + "\n" +
                      (request.sourceText ? digest(*request.sourceText) : fileDigest(sourcePath));
  // These choose the headers.
  for (const char *variable : {"KCHECK_CUDA_PATH", "CUDA_HOME", "CUDA_PATH", "CPATH"})
    if (const char *value = std::getenv(variable))
      parts += std::string("\n") + variable + "=" + value;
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

#include "driver/batch/CacheEntry.h"

#include "analyzer/frontend/Toolkit.h"
#include "analyzer/support/Digest.h"
#include "analyzer/support/Files.h"
#include "analyzer/support/InputError.h"
#include "driver/batch/Process.h"
#include "report/JsonReport.h"

#include <llvm/Support/MemoryBuffer.h>

// An entry is a checksum of its key and the rest, the report as JSON, and its dependencies,
// with a newline after each of the first two.

namespace kcheck::batch {

std::string cacheEnvironment() {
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

CacheEntry::CacheEntry(const Request &request, const std::string &sourcePath,
                       const std::string &environment) {
  const std::string parts =
      environment + "\n" + json::compact(toJson(request.options)) + "\n" + request.manifest + "\n" +
      (request.sourceText ? digest(*request.sourceText) : frontend::contentsAt(sourcePath));
  const auto &launched = request.launchedKernels;
  key = digest(launched ? parts + "\n" + json::compact(json::strings(*launched)) : parts);
  path = request.cacheFolder + "/v1/" + key.substr(0, 2) + "/" + key.substr(2);
}

std::optional<report::LaunchReport> CacheEntry::load() const {
  const auto buffer = llvm::MemoryBuffer::getFile(path, false, false, /*IsVolatile=*/true);
  if (!buffer)
    return std::nullopt;
  const auto [checksum, text] = (*buffer)->getBuffer().split('\n');
  if (checksum != digest(key + text.str()))
    return std::nullopt;
  const auto [launch, inputs] = text.split('\n');
  if (!frontend::Dependencies::parse(inputs).areUnchanged())
    return std::nullopt;
  try {
    return report::launchFromJson(json::parse(launch));
  } catch (const InputError &) {
    return std::nullopt;
  }
}

void CacheEntry::store(const report::LaunchReport &launch,
                       const frontend::Dependencies &inputs) const {
  const std::string text = json::compact(report::toJson(launch)) + "\n" + inputs.serialized();
  writeFile(path, digest(key + text) + "\n" + text);
}

} // namespace kcheck::batch

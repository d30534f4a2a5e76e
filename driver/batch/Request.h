#pragma once

#include "analyzer/support/Json.h"
#include "verify/Guard.h"
#include "verify/Verify.h"

namespace kcheck::batch {

/// One launch to check, with everything that a worker process needs for it.
struct Request {
  /// A one-launch manifest as JSON text, with paths seen from the working directory.
  std::string manifest;
  /// Stands in for the source file's contents.
  std::optional<std::string> sourceText;
  /// The kernels that this and the following requests want from the same source. They share
  /// the list, which a worker is sent only once.
  std::shared_ptr<const std::vector<std::string>> wantedKernels;
  /// Asks for the report's `inputs`, and for the source's kernels other than these.
  std::optional<std::vector<std::string>> launchedKernels;
  verify::Options options;
  /// Asks for this in place of a verdict.
  std::optional<verify::GuardRequest> guard;
  /// Empty: no cache.
  std::string cacheFolder;
};

/// "cpu", "gpu" or "off". Throws InputError.
verify::Options::Replay parseReplay(const std::string &name);
/// Takes a positive number of seconds. Throws InputError.
double parseTimeout(const std::string &text);

json::Value toJson(const verify::Options &options);
/// Overrides the options that `object` names; it may have other keys. Throws InputError.
void readOptions(const json::Value &object, verify::Options &options);

/// Throws InputError.
verify::GuardRequest readGuard(const json::Value &object);

/// `previous` is what the same worker was sent last, or an empty request.
std::string encode(const Request &request, const Request &previous);
Request decode(std::string_view message, const Request &previous);

} // namespace kcheck::batch

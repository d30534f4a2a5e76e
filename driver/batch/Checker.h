#pragma once

#include "analyzer/launch/Launch.h"
#include "driver/batch/Inputs.h"
#include "driver/batch/Request.h"

#include <list>

namespace kcheck::batch {

/// How long compiled sources are kept.
enum class Reuse {
  /// Requests come grouped by source, and files do not change meanwhile.
  Batch,
  /// Requests come in any order, and files may be edited between them.
  Service
};

/// Checks launches in this process, compiling each source once.
class Checker {
public:
  /// `onCompiled` is called after each compilation.
  Checker(Reuse reuse, std::function<void()> onCompiled);
  ~Checker();

  /// Bad input and exceptions give the verdict Error.
  report::LaunchReport check(const Request &request);

private:
  struct Compiled;

  Reuse reuse;
  std::function<void()> onCompiled;
  /// The most recently used first.
  std::list<Compiled> sources;
  /// Found when a cache is first used.
  std::string environment;

  Compiled &compiled(const frontend::Source &source, const std::string &kernel, bool digests);
  report::LaunchReport decide(launch::Launch &launch, const Request &request);
};

/// Throws InputError for a name that is not a check's, with or without a leading '-'.
void validateChecks(const std::vector<std::string> &checks);

} // namespace kcheck::batch

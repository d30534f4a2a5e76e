#include "driver/batch/Checker.h"

#include "analyzer/launch/Manifest.h"
#include "analyzer/support/InputError.h"
#include "driver/batch/CheckCall.h"
#include "driver/batch/EachToolchain.h"
#include "report/Wording.h"
#include "verify/NextSteps.h"
#include "verify/Progress.h"

#include <llvm/ADT/STLExtras.h>

#include <set>

#include <chrono>

namespace kcheck::batch {
namespace {

using Clock = std::chrono::steady_clock;
using report::LaunchReport;

double secondsSince(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

/// JSON readers limit nesting.
void prune(report::ExpressionNode &node, unsigned depth = 0) {
  constexpr unsigned deepest = 200;
  if (depth == deepest && !node.operands.empty()) {
    node.label = "...";
    node.operands.clear();
  }
  for (report::ExpressionNode &operand : node.operands)
    prune(operand, depth + 1);
}

void pruneExpressions(LaunchReport &launch) {
  for (report::Finding &finding : launch.findings) {
    if (finding.expression)
      prune(*finding.expression);
    for (report::ExpressionNode &guard : finding.guards)
      prune(guard);
  }
}

std::optional<Int> valueUnder(const report::Witness &witness, const std::string &expression) try {
  launch::Bindings bindings(witness.dims.begin(), witness.dims.end());
  return launch::evaluate(launch::parseExpr(expression), bindings);
} catch (const InputError &) {
  return std::nullopt;
}

void addReach(report::Finding &finding, const std::vector<report::AccessSummary> &accesses) try {
  std::optional<report::Witness> &witness = finding.witness;
  if (!witness || !witness->elementIndex || !witness->elementBytes || !witness->byteOffset ||
      !witness->accessBytes)
    return;
  const Int index = *witness->elementIndex;
  const auto byteOf = [&](Int other) {
    return checkedAdd(*witness->byteOffset, checkedMul(other - index, *witness->elementBytes));
  };
  std::optional<Int> least, greatest;
  for (const report::AccessSummary &access : accesses) {
    if (access.location != finding.location)
      continue;
    const auto from = valueUnder(*witness, access.least),
               to = valueUnder(*witness, access.greatest);
    if (!from || !to)
      return;
    least = std::min(least.value_or(index), *from);
    greatest = std::max(greatest.value_or(index), *to);
  }
  if (least)
    witness->reach = {byteOf(*least), byteOf(*greatest) + *witness->accessBytes};
} catch (const IntOverflow &) {
  finding.witness->reach.clear();
}

bool usesCache(const Request &request) {
  return !request.cacheFolder.empty() && request.options.dumpSmt.empty() &&
         request.options.replay != verify::Options::Replay::Gpu;
}

} // namespace

Compilation &Checker::compile(const launch::Launch &launch, const Request &request) {
  frontend::Source source{launch.source,        request.sourceText, launch.flags, launch.arch, {},
                          pointerKeysOf(launch)};
  if (Compilation *known = compilations.find(source, launch.kernel);
      known && known->error().empty())
    return *known;
  if (request.wantedKernels)
    source.wantedKernels = *request.wantedKernels;
  if (!llvm::is_contained(source.wantedKernels, launch.kernel))
    source.wantedKernels.push_back(launch.kernel);
  Compilation &unit = compilations.of(source, launch.kernel);
  if (unit.error().empty() || source.wantedKernels.size() == 1)
    return unit;
  // Another launch's template arguments may be to blame, unless it fails without any.
  source.wantedKernels = {};
  if (Compilation &bare = compilations.of(source); !bare.error().empty())
    return bare;
  source.wantedKernels = {launch.kernel};
  return compilations.of(source, launch.kernel);
}

LaunchReport Checker::decide(const launch::Launch &launch, const Request &request) {
  const verify::Options &options = request.options;
  std::optional<Cache::Place> entry;
  if (usesCache(request)) {
    if (auto stored = cache.load(entry.emplace(cache.placeOf(request, launch)))) {
      stored->cached = true;
      return std::move(*stored);
    }
  }

  const Clock::time_point start = Clock::now();
  double frontEndSeconds = 0;
  // Nothing tells when a source that failed to compile has changed.
  bool isStorable = entry.has_value();
  frontend::Dependencies inputs;
  std::set<std::string> otherKernels;
  std::vector<std::string> launched;
  const Reader read = [&](const launch::Launch &built) {
    const verify::Progress::Scope stage(options.progress, verify::Progress::Stage::Compiling);
    const Clock::time_point before = Clock::now();
    Compilation &unit = compile(built, request);
    isStorable &= unit.error().empty();
    if (unit.error().empty() && request.launchedKernels) {
      if (!launch.call.empty())
        launched.push_back(built.kernel);
      for (std::string &name : unit.compiled().kernelsOtherThan(*request.launchedKernels))
        otherKernels.insert(std::move(name));
      // A call launches one kernel after another.
      const std::vector<std::string> left = unit.compiled().kernelsOtherThan(launched);
      std::erase_if(otherKernels, [&](const std::string &name) {
        return !launch.call.empty() && !llvm::is_contained(left, name);
      });
    }
    Reading reading = unit.reading(built.kernel);
    // Only now, since a kernel reads the files that its parameters' names come from.
    if (unit.error().empty() && (isStorable || request.launchedKernels))
      inputs.add(unit.compiled().dependencies());
    frontEndSeconds += secondsSince(before);
    return reading;
  };
  std::optional<LaunchReport> ofCall = checkCall(launch, request, read, inputs);
  LaunchReport result = ofCall ? std::move(*ofCall) : checkForEachToolchain(launch, options, read);
  // A host side that does not compile leaves no record of what it read.
  isStorable &= !ofCall || result.kernelLaunches;
  const bool ranOutOfTime = secondsSince(start) >= options.timeoutSeconds;
  if (options.verbose)
    result.stages.insert(result.stages.begin(), {"front end", frontEndSeconds, 0});
  if (request.launchedKernels)
    result.inputs = inputs.usersFiles();
  result.otherKernels.assign(otherKernels.begin(), otherKernels.end());
  if (result.vacuous)
    result.warnings.push_back(report::vacuityWarning(result));
  verify::addNextSteps(result);
  pruneExpressions(result);
  for (report::Finding &finding : result.findings)
    addReach(finding, result.accessSummaries);

  if (isStorable && !ranOutOfTime && result.verdict != report::Verdict::Error) {
    try {
      cache.store(*entry, result, inputs);
    } catch (const InputError &error) {
      result.warnings.push_back(std::string("not cached: ") + error.what());
    }
  }
  return result;
}

LaunchReport Checker::check(const Request &request) {
  const Clock::time_point start = Clock::now();
  launch::Launch launch;
  LaunchReport result;
  try {
    launch = launch::Manifest(request.manifest, "", launch::Geometry::Optional).launch(0);
    result = request.guard ? verify::answer(*request.guard,
                                            *compile(launch, request).kernel(launch.kernel), launch)
                           : decide(launch, request);
  } catch (const InputError &error) {
    result.error = error.what();
  } catch (const std::exception &error) {
    result.error = error.what();
    result.internalError = true;
    compilations.clear();
  }
  if (result.kernel.empty())
    result.kernel = launch.call.empty() ? launch.kernel : launch.call;
  result.source = launch.source;
  result.seconds = secondsSince(start);
  return result;
}

} // namespace kcheck::batch

#include "driver/batch/Checker.h"

#include "analyzer/launch/Bind.h"
#include "analyzer/launch/Manifest.h"
#include "analyzer/support/InputError.h"
#include "analyzer/support/Spelling.h"
#include "driver/batch/CacheEntry.h"
#include "driver/batch/SourceLines.h"

#include <llvm/ADT/STLExtras.h>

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

void validateMaxSafe(const std::string &dim, const launch::Launch &launch) {
  std::vector<std::string> names;
  names.reserve(launch.dims.size());
  for (const launch::Dim &declared : launch.dims)
    names.push_back(declared.name);
  if (!dim.empty() && !llvm::is_contained(names, dim))
    throw InputError("--max-safe: the launch has no dim '" + dim + "'" + spellingHint(dim, names));
}

} // namespace

struct Checker::Compiled {
  struct Prepared {
    launch::Signature signature;
    std::unique_ptr<verify::Verifier> verifier;
  };

  frontend::Source source;
  /// Null if the source did not compile.
  std::unique_ptr<frontend::Program> program;
  std::string error;
  std::optional<InputDigests> inputs;
  /// By the name that was asked for.
  std::map<std::string, Prepared> kernels;

  bool serves(const frontend::Source &other, const std::string &kernel) const {
    // Only a template depends on having been asked for, and a failure on all that was.
    const bool hasKernel =
        program ? llvm::is_contained(source.wantedKernels, kernel) ||
                      (!kernel.empty() && llvm::is_contained(program->kernelNames(), kernel))
                : source.wantedKernels == other.wantedKernels;
    return source.path == other.path && source.flags == other.flags && source.arch == other.arch &&
           hasKernel && source.text == other.text;
  }

  Prepared &prepared(const std::string &name) {
    constexpr size_t mostKept = 32;
    if (const auto found = kernels.find(name); found != kernels.end())
      return found->second;
    if (kernels.size() == mostKept)
      kernels.clear();
    frontend::Kernel kernel = program->kernel(name);
    Prepared fresh{kernel.signature, nullptr};
    fresh.verifier = std::make_unique<verify::Verifier>(std::move(kernel));
    return kernels.emplace(name, std::move(fresh)).first->second;
  }
};

Checker::Checker(Reuse reuse, std::function<void()> onCompiled)
    : reuse(reuse), onCompiled(std::move(onCompiled)) {}
Checker::~Checker() = default;

Checker::Compiled &Checker::compiled(const frontend::Source &source, const std::string &kernel,
                                     bool digests) {
  const auto found = llvm::find_if(sources, [&](auto &s) { return s.serves(source, kernel); });
  if (found != sources.end()) {
    if (reuse == Reuse::Batch || (found->inputs && areUnchanged(*found->inputs))) {
      sources.splice(sources.begin(), sources, found);
      return sources.front();
    }
    sources.erase(found);
  }
  if (sources.size() >= (reuse == Reuse::Batch ? 2U : 64U))
    sources.pop_back();

  Compiled fresh{.source = source};
  const auto started = std::chrono::system_clock::now();
  try {
    fresh.program = std::make_unique<frontend::Program>(source);
    if (digests || reuse == Reuse::Service)
      fresh.inputs = digestInputs(source, *fresh.program, started);
  } catch (const InputError &error) {
    fresh.error = error.what();
  }
  onCompiled();
  return sources.emplace_front(std::move(fresh));
}

LaunchReport Checker::decide(launch::Launch &launch, const Request &request) {
  verify::Options options = request.options;
  options.checks.insert(options.checks.begin(), launch.checks.begin(), launch.checks.end());
  validateChecks(options.checks);
  validateMaxSafe(options.maxSafe, launch);

  std::optional<CacheEntry> entry;
  if (usesCache(request)) {
    if (environment.empty())
      environment = cacheEnvironment();
    if (auto stored = entry.emplace(request, launch.source, environment).load()) {
      stored->cached = true;
      return std::move(*stored);
    }
  }

  const Clock::time_point start = Clock::now();
  frontend::Source source{launch.source, request.sourceText, launch.flags, launch.arch,
                          request.wantedKernels};
  if (!llvm::is_contained(source.wantedKernels, launch.kernel))
    source.wantedKernels.push_back(launch.kernel);
  Compiled *unit = &compiled(source, launch.kernel, entry.has_value());
  if (!unit->program && source.wantedKernels.size() > 1) {
    // Another launch's template arguments may be to blame.
    source.wantedKernels = {launch.kernel};
    unit = &compiled(source, launch.kernel, entry.has_value());
  }
  if (!unit->program)
    throw InputError(unit->error);
  auto &[signature, verifier] = unit->prepared(launch.kernel);
  const double frontEndSeconds = secondsSince(start);

  const std::vector<std::string> notes = launch::resolveArguments(launch, signature);
  LaunchReport result = verifier->check(launch::bind(launch, signature), options);
  const bool ranOutOfTime = secondsSince(start) >= options.timeoutSeconds;
  llvm::append_range(result.assumptions, notes);
  const std::vector<std::string> &warnings = unit->program->warnings();
  result.warnings.insert(result.warnings.begin(), warnings.begin(), warnings.end());
  if (options.verbose)
    result.stages.insert(result.stages.begin(), {"front end", frontEndSeconds, 0});
  launch.checks = options.checks;
  result.launchManifest = json::compact(launch::toManifest(launch));
  pruneExpressions(result);
  for (report::Finding &finding : result.findings)
    addReach(finding, result.accessSummaries);
  attachSourceLines(result, source);

  if (entry && unit->inputs && !ranOutOfTime && result.verdict != report::Verdict::Error) {
    try {
      entry->store(result, *unit->inputs);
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
    result = decide(launch, request);
  } catch (const InputError &error) {
    result.error = error.what();
  } catch (const std::exception &error) {
    result.error = error.what();
    result.internalError = true;
    sources.clear();
  }
  if (result.kernel.empty())
    result.kernel = launch.kernel;
  result.source = launch.source;
  result.seconds = secondsSince(start);
  return result;
}

void validateChecks(const std::vector<std::string> &checks) {
  if (checks.empty())
    return;
  std::vector<std::string> known;
  for (const verify::CheckInfo &check : verify::listChecks())
    known.push_back(check.name);
  for (const std::string &check : checks) {
    const std::string name = check.substr(check.starts_with('-') ? 1 : 0);
    if (!llvm::is_contained(known, name))
      throw InputError("unknown check '" + name + "'" + spellingHint(name, known));
  }
}

} // namespace kcheck::batch

#include "driver/batch/CheckCall.h"

#include "analyzer/launch/CompilerFlags.h"
#include "analyzer/launch/Manifest.h"
#include "analyzer/support/Reason.h"
#include "driver/batch/CallReport.h"
#include "driver/batch/EachToolchain.h"
#include "verify/Progress.h"
#include "verify/SourceLines.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <chrono>

namespace kcheck::batch {
namespace {

using Clock = std::chrono::steady_clock;
using llvm::StringRef;
using report::Finding;
using report::LaunchReport;
using report::Verdict;

/// The real headers declare what has no code in them, so the stand-in must take their place.
void dropTorchFolders(std::vector<std::string> &flags, frontend::Dependencies &inputs) {
  std::erase_if(flags, [&](const std::string &flag) {
    const std::string folder(launch::pathInFlag(flag));
    return !folder.empty() &&
           (inputs.exists(folder + "/torch/extension.h") || inputs.exists(folder + "/torch/all.h"));
  });
}

/// Whether the first error may be about something that PyTorch has and the stand-in lacks.
bool blamesStandIn(const frontend::CompileFailure &failure) {
  const StringRef message = StringRef(failure.what()).split("error: ").second.split('\n').first;
  return !failure.isDeliberate &&
         llvm::any_of(
             llvm::split("at:: 'at' torch Tensor ATen c10 caffe2 pybind11 AT_ TORCH_ C10_ poisoned",
                         ' '),
             [&](StringRef word) { return message.contains(word); });
}

class CallChecker {
public:
  CallChecker(const launch::Launch &call, const verify::Options &options, const Reader &read,
              frontend::HostCode &code)
      : call(call), options(options), read(read), code(code) {}

  LaunchReport check() {
    bool hasCutLoop = false;
    LaunchReport result = attempt(false, hasCutLoop);
    const bool isOpen =
        result.verdict == Verdict::Unknown ||
        (result.verdict == Verdict::Proved && call.call != "main" && result.returned.empty());
    if (!isOpen || !hasCutLoop || secondsLeft() <= 0)
      return result;
    LaunchReport again = attempt(true, hasCutLoop);
    const bool knowsMore =
        again.verdict != Verdict::Unknown ||
        (result.verdict == Verdict::Unknown && result.returned.empty() && !again.returned.empty());
    return knowsMore ? again : result;
  }

private:
  double secondsLeft() const {
    return options.timeoutSeconds - std::chrono::duration<double>(Clock::now() - start).count();
  }

  /// As for a single launch, compiling does not count against the time.
  Reading timedRead(const launch::Launch &launch) {
    const Clock::time_point before = Clock::now();
    Reading reading = read(launch);
    if (!std::exchange(hasCompiled, true))
      start += Clock::now() - before;
    return reading;
  }

  host::Followed follow(bool isPatient) {
    const auto kernelOf = [&](const std::string &symbol) {
      const Reading reading = timedRead(
          {.source = call.source, .flags = call.flags, .arch = call.arch, .kernel = symbol});
      if (!reading.kernel)
        throw InputError(reading.error);
      return host::CompiledKernel{{reading.kernel, &reading.kernel->lowered()},
                                  !reading.questions.expressions.empty()};
    };
    return host::follow(code, call, {kernelOf, isPatient, [&] { return secondsLeft() <= 0; }});
  }

  LaunchReport decide(const launch::Launch &launch) const {
    verify::Options hurried = options;
    hurried.timeoutSeconds = std::max(secondsLeft(), 0.0);
    return checkForEachToolchain(launch, hurried, read);
  }

  LaunchReport decide(const host::MadeLaunch &made) const try {
    LaunchReport report = decide(made.launch);
    if (report.verdict != Verdict::Refuted || made.onRealGpus.empty())
      return report;
    launch::Launch narrower = made.launch;
    llvm::append_range(narrower.assumptions, made.onRealGpus);
    try {
      if (LaunchReport real = decide(narrower); real.verdict == Verdict::Refuted)
        return real;
    } catch (const InputError &) {
      // No GPU that exists takes this path.
      report.exhaustive = false;
    }
    for (Finding &finding : report.findings)
      doubt(finding, reason::unknownArchitecture, "no GPU is known to give the host those numbers");
    return report;
  } catch (const InputError &error) {
    return {.verdict = Verdict::Unknown,
            .findings = {{.check = reason::unmodelledHostCode.code,
                          .message = std::string("this launch cannot be stated: ") + error.what(),
                          .location = *made.place.location,
                          .reason = reason::unmodelledHostCode.code}}};
  }

  bool writesAllOf(launch::Launch launch, const std::string &key) const try {
    std::ranges::find(launch.arguments, key, &launch::ArgumentSpec::key)->role =
        launch::Role::Output;
    const LaunchReport report = decide(launch);
    return report.verdict == Verdict::Proved &&
           !llvm::is_contained(report.notDecided, "unwritten-output");
  } catch (const InputError &) {
    return false;
  }

  LaunchReport attempt(bool isPatient, bool &hasCutLoop) {
    const host::Followed followed = follow(isPatient);
    hasCutLoop = followed.hasCutLoop;
    CallReport joined(call, options, followed);
    for (const host::MadeLaunch &made : followed.launches) {
      if (joined.isRefuted() && !options.exhaustive)
        break;
      if (secondsLeft() <= 0) {
        joined.add({.check = reason::timeout.code,
                    .message = "time ran out before this launch was checked",
                    .location = *made.place.location,
                    .hint = "raise --timeout",
                    .reason = reason::timeout.code});
        break;
      }
      joined.add(made, decide(made));
      for (const auto &[key, checks] : made.reliedOnBy)
        if (!joined.isRefuted() && !writesAllOf(made.launch, key))
          for (const std::string &check : checks)
            joined.leaveOpen(check);
    }
    if (!followed.refusal.empty() && !joined.isRefuted())
      throw InputError("'" + call.call + "' refuses these arguments: " + followed.refusal);
    return joined.finish();
  }

  const launch::Launch &call;
  const verify::Options &options;
  const Reader &read;
  frontend::HostCode &code;
  Clock::time_point start = Clock::now();
  bool hasCompiled = false;
};

bool meansMain(const launch::Launch &launch, const Request &request) {
  return launch.call.empty() && launch.kernel.empty() && !launch.grid && !launch.block &&
         !launch.cluster && launch.sharedBytes == launch::Expr::of(0) && launch.arguments.empty() &&
         launch.dims.empty() && launch.assumptions.empty() && launch.variables.empty() &&
         frontend::mayDefineMain({launch.source, request.sourceText});
}

LaunchReport reportOn(launch::Launch call, const Request &request, const Reader &read,
                      frontend::Dependencies &inputs) {
  if (!request.options.maxSafe.empty())
    throw InputError("--max-safe takes one launch of a kernel, not a call");
  const std::string manifest = json::compact(launch::toManifest(call));
  dropTorchFolders(call.flags, inputs);
  const frontend::Source source{
      call.source, request.sourceText, call.flags, call.arch, {call.call}};
  LaunchReport result;
  try {
    frontend::HostCode code = frontend::readHostCode(source);
    const verify::Progress::Scope stage(request.options.progress,
                                        verify::Progress::Stage::FollowingHost);
    result = CallChecker(call, request.options, read, code).check();
    if (!code.questions.expressions.empty())
      result.assumptions.emplace_back(
          "the host code is the same for every version of the compilers");
    inputs.add(std::move(code.dependencies));
  } catch (const frontend::CompileFailure &failure) {
    if (!blamesStandIn(failure))
      throw;
    const host::Followed nothing;
    CallReport joined(call, request.options, nothing);
    joined.add(
        {.check = reason::unmodelledHostCode.code,
         .message = "the source does not compile with kcheck's stand-in for PyTorch: " +
                    StringRef(failure.what()).split("error: ").second.split('\n').first.str(),
         .location = failure.places.empty() ? SourceLocation() : failure.places.front(),
         .hint = "if PyTorch has that, state the launch with --kernel",
         .reason = reason::unmodelledHostCode.code});
    result = joined.finish();
    result.kernelLaunches.reset();
  }
  result.launchManifest = manifest;
  verify::attachSourceLines(result, source);
  return result;
}

} // namespace

std::optional<LaunchReport> checkCall(const launch::Launch &launch, const Request &request,
                                      const Reader &read, frontend::Dependencies &inputs) {
  if (!launch.call.empty())
    return reportOn(launch, request, read, inputs);
  if (!meansMain(launch, request))
    return std::nullopt;
  launch::Launch call = launch;
  call.call = "main";
  try {
    return reportOn(std::move(call), request, read, inputs);
  } catch (const frontend::MissingKernel &) {
    return std::nullopt;
  } catch (const frontend::CompileFailure &) {
    // Its kernel may yet compile.
    return std::nullopt;
  }
}

} // namespace kcheck::batch

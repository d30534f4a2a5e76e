#include "driver/batch/EachToolchain.h"

#include "analyzer/frontend/SameCode.h"
#include "analyzer/launch/Architecture.h"
#include "analyzer/launch/Manifest.h"
#include "analyzer/model/LoweredKernel.h"
#include "analyzer/support/Reason.h"
#include "driver/batch/StandIn.h"
#include "report/Summary.h"
#include "verify/NextSteps.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <chrono>

namespace kcheck::batch {
namespace {

using Clock = std::chrono::steady_clock;
using launch::Respects;
using launch::Toolchain;
using report::Finding;
using report::LaunchReport;
using report::Verdict;

/// Toolchains for which one check does: they have the same code and the same limits.
struct Build {
  std::shared_ptr<verify::CompiledKernel> kernel;
  std::string code;
  /// Whose limits apply.
  std::string arch;
  std::vector<Toolchain> toolchains;

  bool hasCodeOf(const Build &other) const {
    return code == other.code && kernel->signature() == other.kernel->signature();
  }
};

/// A launch that names no architecture may have the most that any allows, but only a target such as
/// sm_90a has more static shared memory.
std::string limitsFor(const launch::Launch &launch, const Toolchain &toolchain) {
  return launch.arch.empty() && !toolchain.arch.ends_with('a') ? "" : toolchain.arch;
}

bool haveSameLimits(const std::string &arch, const std::string &other) {
  launch::Architecture limits = launch::architecture(arch);
  limits.knownName = launch::architecture(other).knownName;
  return limits == launch::architecture(other);
}

/// Whether a side is for toolchains that have something which this one lacks.
bool needsMoreThan(const Reading &side, const Toolchain &toolchain, bool archIsOpen) {
  const Toolchain &first = side.toolchains.front();
  const auto isLaterRelease = [&](const Toolchain &other) {
    return other.arch == toolchain.arch && other.gcc == toolchain.gcc &&
           other.cuda > toolchain.cuda;
  };
  const auto isSpecific = [](const Toolchain &other) { return !llvm::isDigit(other.arch.back()); };
  return llvm::any_of(side.toolchains, isLaterRelease) ||
         (archIsOpen && first.gcc == toolchain.gcc &&
          (launch::isOlder(toolchain.arch, first.arch) ||
           llvm::all_of(side.toolchains, isSpecific)));
}

int severity(const LaunchReport &report) {
  return report.verdict == Verdict::Refuted ? 2 : report.verdict == Verdict::Unknown ? 1 : 0;
}

class ToolchainChecker {
public:
  ToolchainChecker(const launch::Launch &launch, const verify::Options &options, Reading first,
                   const Reader &read)
      : launch(launch), options(options),
        readings(launch, std::move(first), read, [&] { return secondsLeft() > 0; }) {
    // As for a single build, compiling does not count against the check.
    start = Clock::now();
  }

  LaunchReport check() {
    for (const Reading &reading : readings.all)
      if (reading.kernel)
        addBuilds(reading);
    if (builds.empty())
      throw InputError(readings.all.front().error);

    std::vector<std::pair<const Build *, LaunchReport>> reports;
    for (const Build &build : builds) {
      try {
        if (!addsNothing(build))
          reports.emplace_back(&build, checkBuild(build));
      } catch (const InputError &error) {
        if (reports.empty())
          throw;
        noteUnchecked(build.toolchains, reason::otherBuild, error.what());
      }
    }
    const auto worst = std::ranges::max_element(
        reports, {}, [](const auto &each) { return severity(each.second); });
    std::rotate(reports.begin(), worst, worst + 1);
    LaunchReport result = std::move(reports.front().second);
    if (result.verdict != Verdict::Proved)
      pin(result, *reports.front().first);
    for (LaunchReport &other : llvm::make_second_range(llvm::drop_begin(reports)))
      merge(std::move(other), result);
    addWhatWasLeftOut(result);
    return result;
  }

private:
  const launch::Launch &launch;
  const verify::Options &options;
  Clock::time_point start = Clock::now();
  const Readings readings;
  std::vector<Build> builds;
  std::vector<Finding> unchecked;

  double secondsLeft() const {
    return options.timeoutSeconds - std::chrono::duration<double>(Clock::now() - start).count();
  }

  /// Whether ptxas would refuse this side but not another, or it only traps where a side that needs
  /// more does not. What the launch states is meant.
  bool isNotMeantFor(const Toolchain &toolchain, const Reading &reading) const {
    const bool archIsOpen = launch.arch.empty();
    const auto isTooLarge = [&](const Toolchain &target, const Reading &side) {
      return archIsOpen && side.kernel->prepared().footprint.staticShared.least >
                               launch::architecture(target.arch).maxStaticSharedBytes;
    };
    const bool tooLarge = isTooLarge(toolchain, reading);
    if (!tooLarge && !onlyTraps(reading.kernel->lowered().function))
      return false;
    return llvm::any_of(readings.all, [&](const Reading &other) {
      return other.kernel && !isTooLarge(other.toolchains.front(), other) &&
             !onlyTraps(other.kernel->lowered().function) &&
             (tooLarge || needsMoreThan(other, toolchain, archIsOpen));
    });
  }

  void addBuilds(const Reading &reading) {
    const std::string code =
        readings.all.size() > 1 ? frontend::codeDigest(reading.kernel->prepared()) : "";
    for (const Toolchain &toolchain : reading.toolchains) {
      if (isNotMeantFor(toolchain, reading))
        continue;
      const Build fresh{reading.kernel, code, limitsFor(launch, toolchain), {}};
      auto build = llvm::find_if(builds, [&](const Build &known) {
        return known.hasCodeOf(fresh) &&
               (launch.arch.empty() || haveSameLimits(known.arch, fresh.arch));
      });
      if (build == builds.end())
        build = builds.insert(build, fresh);
      build->toolchains.push_back(toolchain);
    }
  }

  /// In what the first of some toolchains must be described, to set it off from the others.
  Respects settingOff(const std::vector<Toolchain> &some) const {
    Respects alone, together;
    for (const Toolchain &other :
         launch::possibleToolchains(launch.arch, launch.flags, readings.respects)) {
      if (llvm::is_contained(some, other))
        continue;
      const Respects differing{other.arch != some.front().arch,
                               readings.respects.cuda && other.cuda != some.front().cuda,
                               other.gcc != some.front().gcc};
      together |= differing;
      if (int(differing.arch) + int(differing.cuda) + int(differing.gcc) == 1)
        alone |= differing;
    }
    return alone == Respects() ? together : alone;
  }

  LaunchReport decide(const Build &build, const std::vector<std::string> &checkChanges) const {
    launch::Launch limited = launch;
    limited.arch = build.arch;
    verify::Options hurried = options;
    hurried.timeoutSeconds = std::max(secondsLeft(), 0.0);
    llvm::append_range(hurried.checks, checkChanges);
    return verify::check(*build.kernel, std::move(limited), hurried);
  }

  /// Whether an earlier build has the same code, and this one's limits hold. They bear on nothing
  /// else where the geometry is stated and no shared memory is dynamic.
  bool addsNothing(const Build &build) const {
    if (&*llvm::find_if(builds, [&](const Build &each) { return each.hasCodeOf(build); }) ==
            &build ||
        !launch.grid || !launch.block || launch.sharedBytes != launch::Expr::of(0) ||
        !options.maxSafe.empty())
      return false;
    std::vector<std::string> dropped;
    for (const verify::CheckInfo &check : verify::listChecks())
      if (check.name != "launch-config")
        dropped.push_back("-" + check.name);
    return decide(build, dropped).verdict == Verdict::Proved;
  }

  LaunchReport checkBuild(const Build &build) const {
    LaunchReport report = decide(build, {});
    std::vector<Toolchain> alike = build.toolchains;
    for (const Build &other : builds)
      if (&other != &build && other.hasCodeOf(build))
        llvm::append_range(alike, other.toolchains);
    if (report.findings.empty() ||
        llvm::all_of(builds, [&](const Build &other) { return other.hasCodeOf(build); }))
      return report;
    const Respects respects = settingOff(alike);
    verify::addNextSteps(report);
    for (Finding &finding : report.findings) {
      finding.message += " when built for " + launch::describe(build.toolchains.front(), respects);
      if (finding.status == Verdict::Unknown)
        finding.hint += "; or if you never build it so, " + launch::howToState(respects);
    }
    return report;
  }

  /// So that the report's witnesses can be replayed on the code that they were found in.
  void pin(LaunchReport &report, const Build &build) const {
    if (readings.all.size() == 1 && builds.size() == 1)
      return;
    launch::Launch stated =
        launch::Manifest(report.launchManifest, "", launch::Geometry::Optional).launch(0);
    stated.arch = launch.arch;
    report.launchManifest = json::compact(launch::toManifest(
        launch::builtWith(std::move(stated), build.toolchains.front(), readings.respects)));
  }

  /// A report has one launch, which cannot reproduce the faults of another build.
  static void merge(LaunchReport other, LaunchReport &result) {
    for (Finding &finding : other.findings) {
      if (llvm::any_of(result.findings, [&](const Finding &known) {
            return known.check == finding.check && known.location == finding.location &&
                   known.buffer == finding.buffer && (isFault(known) || !isFault(finding));
          }))
        continue;
      const auto operations = finding.operations;
      if (finding.status == Verdict::Refuted)
        finding = {.check = finding.check,
                   .message = finding.message,
                   .buffer = finding.buffer,
                   .location = finding.location,
                   .hint = "check that build by itself for a witness",
                   .reason = reason::otherBuild.code};
      finding.operations = operations;
      addUnknown(std::move(finding), result);
    }
    for (auto list :
         {&LaunchReport::assumptions, &LaunchReport::warnings, &LaunchReport::notDecided})
      for (std::string &text : other.*list)
        if (!llvm::is_contained(result.*list, text))
          (result.*list).push_back(std::move(text));
    llvm::append_range(result.sourceLines, other.sourceLines);
    result.maxSafe = std::min(result.maxSafe, other.maxSafe);
    result.usesValues |= other.usesValues;
  }

  static void addUnknown(Finding finding, LaunchReport &result) {
    result.findings.push_back(std::move(finding));
    ++result.obligations.total;
    ++result.obligations.unknown;
    if (result.verdict == Verdict::Proved)
      result.verdict = Verdict::Unknown;
  }

  void noteUnchecked(const std::vector<Toolchain> &toolchains, Reason why,
                     const std::string &problem) {
    const Respects respects = settingOff(toolchains);
    unchecked.push_back(
        {.check = why.code,
         .message = "the build for " + launch::describe(toolchains.front(), respects) +
                    " was not checked: " + problem,
         .location = frontend::locateKernel(builds.front().kernel->prepared()),
         .hint =
             std::string(why.code == std::string_view(reason::timeout.code) ? "raise --timeout; or "
                                                                            : "") +
             "if you never build it so, " + launch::howToState(respects),
         .reason = why.code});
  }

  void addWhatWasLeftOut(LaunchReport &result) {
    std::vector<Toolchain> covered;
    for (const Build &build : builds)
      llvm::append_range(covered, build.toolchains);
    for (const Reading &reading : readings.all)
      if (!reading.kernel && !readings.isImpossible(reading))
        noteUnchecked(reading.toolchains, reason::otherBuild, reading.error);
    if (!readings.unread.empty())
      noteUnchecked(readings.unread, reason::timeout, "time ran out");
    for (const auto &[macro, place] : readings.openMacros)
      unchecked.push_back({.check = reason::otherBuild.code,
                           .message = "the code depends on " + macro +
                                      ", which the flags for the host's CPU may define",
                           .location = place,
                           .hint = "state it with -D" + macro + " or -U" + macro,
                           .reason = reason::otherBuild.code});
    for (Finding &finding : unchecked)
      addUnknown(std::move(finding), result);
    if (readings.respects != Respects())
      result.assumptions.push_back("the source is built for " +
                                   launch::describeAll(covered, readings.respects));
  }
};

} // namespace

LaunchReport checkForEachToolchain(const launch::Launch &launch, const verify::Options &options,
                                   const Reader &read) {
  Reading first = read(launch);
  if (!first.questions.expressions.empty() || launch::namedArchitectures(launch.arch).size() > 1)
    return ToolchainChecker(launch, options, std::move(first), read).check();
  if (!first.kernel)
    throw InputError(first.error);
  return verify::check(*first.kernel, launch, options);
}

} // namespace kcheck::batch

#include "driver/batch/CallReport.h"

#include "analyzer/support/Digest.h"
#include "checks/Check.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

namespace kcheck::batch {
namespace {

using report::Cause;
using report::Finding;
using report::LaunchReport;
using report::Verdict;

void addNew(std::vector<std::string> &list, std::string text) {
  if (!llvm::is_contained(list, text))
    list.push_back(std::move(text));
}

/// A witness is true of the launch as it is stated, which may allow more than the program does.
void weigh(Finding &finding, const host::MadeLaunch &made) {
  std::vector<std::string> open;
  for (const std::string &name : finding.dependsOn)
    if (!made.faithful.contains(name))
      open.push_back("'" + name + "'");
  if (!made.isCertain)
    doubt(finding, reason::unknownHostValue,
          "it is not known whether the host code makes this launch");
  else if (!open.empty())
    doubt(finding, reason::unknownHostValue,
          "it is not known what the program puts in " + llvm::join(open, " and "));
}

/// Points the causes that lie in the launcher at their lines.
void locateCauses(Finding &finding, const host::MadeLaunch &made) {
  const auto origin = made.origins.find(finding.buffer);
  const bool hasOrigin = origin != made.origins.end() && finding.check == "out-of-bounds";
  if (hasOrigin && origin->second.kind != "allocation")
    finding.causes.clear();
  for (Cause &cause : finding.causes)
    if (cause.kind == "grid" ||
        (cause.kind == "shared-size" && llvm::StringRef(cause.message).contains("dynamic")))
      cause.location = made.place.location;
  if (hasOrigin)
    finding.causes.push_back(origin->second);
  finding.causes.push_back(made.place);
}

std::optional<SourceLocation> launchOf(const Finding &finding) {
  return finding.causes.empty() || finding.causes.back().kind != "launch"
             ? std::nullopt
             : finding.causes.back().location;
}

} // namespace

void doubt(Finding &finding, Reason why, const std::string &because) {
  if (finding.status != Verdict::Refuted && finding.reason != reason::otherBuild.code)
    return;
  finding.status = Verdict::Unknown;
  finding.message += "; but " + because;
  finding.reason = why.code;
  finding.hint.clear();
  finding.confirmed.clear();
  finding.dependsOn.clear();
}

CallReport::CallReport(const launch::Launch &call, const verify::Options &options,
                       const host::Followed &followed)
    : call(call), followed(followed) {
  result.kernel = call.call;
  result.assumptions = followed.assumptions;
  result.exhaustive = options.exhaustive;
  result.returned = followed.returned;
  if (!followed.warning.empty())
    result.warnings.push_back(followed.warning);
  result.kernelLaunches = followed.launches.size();
  std::vector<std::string> changes = call.checks;
  llvm::append_range(changes, options.checks);
  for (const checks::Check *check : checks::selectChecks(changes))
    result.checks.emplace_back(check->name);
  for (const checks::Check *check : checks::searchedChecks(changes))
    searched.emplace_back(check->name);
  for (const std::string &check : followed.openChecks)
    leaveOpen(check);
  for (const Finding &finding : followed.findings)
    if (finding.status != Verdict::Refuted || llvm::is_contained(result.checks, finding.check))
      add(finding);
}

void CallReport::list(Finding finding) {
  const auto known = llvm::find_if(result.findings, [&](const Finding &other) {
    return other.check == finding.check && other.location == finding.location &&
           other.buffer == finding.buffer && launchOf(other) == launchOf(finding);
  });
  const bool isFault = finding.status == Verdict::Refuted;
  if (known != result.findings.end() && (known->status == Verdict::Refuted || !isFault))
    return;
  if (known != result.findings.end())
    result.findings.erase(known);
  // Faults come first.
  const auto place = isFault
                         ? std::ranges::find(result.findings, Verdict::Unknown, &Finding::status)
                         : result.findings.end();
  result.findings.insert(place, std::move(finding));
}

void CallReport::add(Finding finding) {
  ++result.obligations.total;
  ++(finding.status == Verdict::Refuted ? result.obligations.refuted : result.obligations.unknown);
  list(std::move(finding));
}

void CallReport::add(const host::MadeLaunch &made, LaunchReport report) {
  for (Finding &finding : report.findings) {
    weigh(finding, made);
    locateCauses(finding, made);
    finding.launchManifest = report.launchManifest;
    // Another launch of the kernel may fail at the same sites for another reason.
    if (!finding.bug.empty())
      finding.bug = digest(finding.bug + report.launchManifest).substr(0, finding.bug.size());
  }
  report::ObligationCounts &counts = result.obligations;
  const bool hasFault =
      std::ranges::count(report.findings, Verdict::Refuted, &Finding::status) != 0;
  counts.total += report.obligations.total;
  counts.proved += report.obligations.proved;
  counts.unknown += report.obligations.unknown;
  (hasFault ? counts.refuted : counts.unknown) += report.obligations.refuted;
  for (Finding &finding : report.findings)
    list(std::move(finding));
  result.accesses += report.accesses;
  result.usesValues |= report.usesValues;
  isVacuous &= report.vacuous;

  // The conditions of a path are none of the user's, and the opt-in has been seen.
  const auto ofPath = llvm::drop_begin(made.launch.assumptions, call.assumptions.size());
  for (std::string &text : report.assumptions)
    if (!text.starts_with("the host opts in to more than") &&
        llvm::none_of(ofPath,
                      [&](const launch::Expr &condition) { return toString(condition) == text; }))
      addNew(result.assumptions, std::move(text));
  for (std::string &check : report.notDecided)
    addNew(result.notDecided, std::move(check));
  for (std::string &text : report.warnings)
    addNew(result.warnings, std::move(text));
  llvm::append_range(result.accessSummaries, report.accessSummaries);
  for (const report::Stage &stage : report.stages) {
    auto sum = std::ranges::find(result.stages, stage.name, &report::Stage::name);
    if (sum == result.stages.end())
      sum = result.stages.insert(sum, {stage.name});
    sum->seconds += stage.seconds;
    sum->decided += stage.decided;
  }
}

void CallReport::leaveOpen(const std::string &check) {
  if (llvm::is_contained(searched, check))
    addNew(result.notDecided, check);
  else if (llvm::is_contained(result.checks, check))
    add({.check = check,
         .message = "kcheck does not follow which elements several launches write together",
         .reason = reason::writtenMemory.code});
}

bool CallReport::isRefuted() const {
  return std::ranges::count(result.findings, Verdict::Refuted, &Finding::status) != 0;
}

LaunchReport CallReport::finish() {
  const bool isIdle = followed.launches.empty() && result.findings.empty();
  if (isIdle && call.call == "main")
    add({.check = reason::noLaunch.code,
         .message = "the program launches no kernel",
         .hint = "give it a command line with --arg 0=WORD, or state a launch",
         .reason = reason::noLaunch.code});
  else if (isIdle)
    add({.check = reason::noLaunch.code,
         .message = "'" + call.call + "' launches no kernel of the source",
         .reason = reason::noLaunch.code});
  result.verdict = isRefuted()               ? Verdict::Refuted
                   : result.findings.empty() ? Verdict::Proved
                                             : Verdict::Unknown;
  result.vacuous = result.verdict == Verdict::Proved && isVacuous;
  result.assumptions.emplace_back("allocations and the other calls to the CUDA runtime succeed");
  return std::move(result);
}

} // namespace kcheck::batch

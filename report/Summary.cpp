#include "report/Summary.h"

#include "analyzer/support/Reason.h"
#include "report/Wording.h"

#include <algorithm>

namespace kcheck::report {
namespace {

size_t countOf(const Report &report, Verdict verdict) {
  return std::ranges::count(report.launches, verdict, &LaunchReport::verdict);
}

} // namespace

const char *name(Verdict verdict) {
  switch (verdict) {
  case Verdict::Proved: return "proved";
  case Verdict::Refuted: return "refuted";
  case Verdict::Unknown: return "unknown";
  case Verdict::Error: break;
  }
  return "error";
}

Verdict verdictOf(const Report &report) {
  for (const Verdict verdict :
       {Verdict::Error, Verdict::Refuted, Verdict::Unknown, Verdict::Proved})
    if (countOf(report, verdict) > 0)
      return verdict;
  return Verdict::Error;
}

bool wasCutShort(const Finding &finding) {
  // Stored reports may lack reasons.
  const std::string &why = finding.reason.empty() ? finding.check : finding.reason;
  return why == reason::timeout.code || why == reason::memoryLimit.code ||
         finding.message.ends_with(": time ran out");
}

bool isFault(const Finding &finding) {
  return finding.status == Verdict::Refuted ||
         (finding.reason == reason::otherBuild.code && finding.check != reason::otherBuild.code);
}

ExitStatus exitStatus(const LaunchReport &launch, bool allowUnknown) {
  if (launch.verdict == Verdict::Error)
    return launch.internalError ? exitBug : exitBadInput;
  if (launch.verdict == Verdict::Proved)
    return exitProved;
  bool isOpen = !launch.inferredLaunch.empty();
  for (const Finding &finding : launch.findings) {
    if (!finding.accepted && isFault(finding))
      return exitRefuted;
    isOpen |= !finding.accepted;
  }
  if (launch.findings.empty() && launch.verdict == Verdict::Refuted)
    return exitRefuted;
  if (std::ranges::any_of(launch.findings, wasCutShort))
    return exitUnknown;
  return (isOpen || launch.findings.empty()) && !allowUnknown ? exitUnknown : exitProved;
}

ExitStatus exitStatus(const Report &report) {
  for (const ExitStatus status : {exitBug, exitBadInput, exitRefuted, exitUnknown, exitProved})
    for (const LaunchReport &launch : report.launches)
      if (exitStatus(launch, report.allowUnknown) == status)
        return status;
  return exitBadInput;
}

std::string summaryLine(const Report &report) {
  const bool areFiles =
      !report.launches.empty() && std::ranges::all_of(report.launches, isHostFile);
  std::string line = areFiles ? counted(report.launches.size(), "file") + ": "
                              : counted(report.launches.size(), "launch", "launches") + ": ";
  for (const Verdict verdict : {Verdict::Proved, Verdict::Refuted, Verdict::Unknown})
    line += std::to_string(countOf(report, verdict)) + " " + name(verdict) + ", ";
  line += counted(countOf(report, Verdict::Error), "error");
  size_t accepted = 0, cached = 0;
  for (const LaunchReport &launch : report.launches) {
    accepted += std::ranges::count(launch.findings, true, &Finding::accepted);
    cached += launch.cached ? 1 : 0;
  }
  if (const size_t vacuous = std::ranges::count(report.launches, true, &LaunchReport::vacuous))
    line += "; " + counted(vacuous, "proof reaches", "proofs reach") + " no access";
  if (accepted > 0)
    line += "; " + counted(accepted, "finding") + " in the baseline";
  if (cached > 0)
    line += "; " + std::to_string(cached) + " from the cache";
  if (report.shard)
    line += "; shard " + std::to_string(report.shard->index) + "/" +
            std::to_string(report.shard->count);
  return line;
}

} // namespace kcheck::report

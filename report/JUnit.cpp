#include "report/Format.h"
#include "report/Summary.h"
#include "report/Wording.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>

#include <map>

namespace kcheck::report {
namespace {

std::string escaped(std::string_view text) {
  std::string result;
  llvm::raw_string_ostream out(result);
  llvm::printHTMLEscaped(printable(text), out);
  return result;
}

/// The child element that marks a test case, or null for one that passes.
const char *outcomeElement(const LaunchReport &launch, bool allowUnknown) {
  switch (exitStatus(launch, false)) {
  case exitProved: return launch.verdict == Verdict::Proved ? nullptr : "skipped";
  case exitUnknown: return exitStatus(launch, allowUnknown) == exitProved ? "skipped" : "failure";
  case exitRefuted: return "failure";
  default: return "error";
  }
}

std::string headline(const LaunchReport &launch) {
  for (const Verdict status : {Verdict::Refuted, Verdict::Unknown})
    for (const Finding &finding : launch.findings)
      if (finding.status == status && !finding.accepted)
        return finding.message;
  return launch.findings.empty() ? llvm::StringRef(outcome(launch)).split('\n').first.str()
                                 : "accepted by the baseline";
}

} // namespace

std::string renderJUnit(const Report &report) {
  std::string cases;
  std::map<std::string_view, size_t> counts;
  double seconds = 0;
  for (const LaunchReport &launch : report.launches) {
    seconds += launch.seconds;
    const std::string place = origin(launch);
    cases +=
        llvm::formatv(R"(    <testcase classname="{0}" name="{1}" time="{2:F3}")",
                      escaped(place.empty() ? "kcheck" : place),
                      escaped(launch.kernel.empty() ? "launch" : launch.kernel), launch.seconds);
    const char *element = outcomeElement(launch, report.allowUnknown);
    if (!element) {
      cases += "/>\n";
      continue;
    }
    ++counts[element];
    const bool isSkipped = element == std::string_view("skipped");
    cases += llvm::formatv(">\n      <{0} message=\"{1}\"{2}>{3}</{0}>\n    </testcase>\n", element,
                           escaped(headline(launch)),
                           isSkipped ? "" : std::string(" type=\"") + name(launch.verdict) + '"',
                           escaped(renderText(launch, {.allSites = true})));
  }
  const std::string totals =
      llvm::formatv(R"(name="kcheck" tests="{0}" failures="{1}" errors="{2}" time="{3:F3}")",
                    report.launches.size(), counts["failure"], counts["error"], seconds);
  return "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites " + totals + ">\n  <testsuite " +
         totals + " skipped=\"" + std::to_string(counts["skipped"]) + "\">\n" + cases +
         "  </testsuite>\n</testsuites>\n";
}

} // namespace kcheck::report

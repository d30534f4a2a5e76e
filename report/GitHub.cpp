#include "report/Format.h"
#include "report/Wording.h"

#include <llvm/ADT/StringExtras.h>

namespace kcheck::report {
namespace {

std::string escaped(std::string_view text, llvm::StringRef special) {
  std::string result;
  for (const char c : printable(text))
    if (special.contains(c))
      result += "%" + llvm::toHex(llvm::StringRef(&c, 1));
    else
      result += c;
  return result;
}

std::string annotation(const char *level, const SourceLocation &place, const std::string &title,
                       const std::string &message) {
  constexpr const char *inProperty = "%\n:,";
  std::string line = std::string("::") + level + " ";
  if (!place.file.empty())
    line += "file=" + escaped(place.file, inProperty) + ",";
  if (place.line > 0)
    line += "line=" + std::to_string(place.line) + ",";
  if (place.column > 0)
    line += "col=" + std::to_string(place.column) + ",";
  return line + "title=" + escaped(title, inProperty) + "::" + escaped(message, "%\n") + "\n";
}

} // namespace

std::string renderGitHub(const Report &report) {
  std::string text;
  for (const LaunchReport &launch : report.launches) {
    const SourceLocation input{launch.manifest.empty() ? launch.source : launch.manifest};
    if (launch.verdict == Verdict::Error)
      text += annotation("error", input, "kcheck", launch.error);
    if (launch.vacuous)
      text += annotation("warning", input, "kcheck", vacuityWarning(launch));
    const std::vector<Finding> findings = locatedFindings(launch);
    for (const Bug &bug : bugsOf(findings)) {
      const Finding &finding = bug.first;
      if (finding.accepted)
        continue;
      SourceLocation place = finding.location;
      place.column = characterColumn(launch, place);
      text += annotation(finding.status == Verdict::Refuted ? "error" : "warning", place,
                         finding.check + " in " + launch.kernel,
                         fullMessage(bug) + "\nlaunch: " + origin(launch));
    }
  }
  for (const std::string &entry : report.staleBaseline)
    text += annotation("warning", {}, "stale baseline entry", entry);
  for (const Unchecked &item : uncheckedOf(report))
    text += annotation("warning", {item.file}, "kcheck", describe(item));
  return text;
}

} // namespace kcheck::report

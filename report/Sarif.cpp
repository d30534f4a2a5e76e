#include "analyzer/support/Json.h"
#include "report/Baseline.h"
#include "report/Format.h"
#include "report/Summary.h"
#include "report/Wording.h"

#include <llvm/ADT/StringExtras.h>

#include <filesystem>

namespace kcheck::report {
namespace {

using json::array, json::integer, json::object, json::string, json::Value;

/// In a SARIF message, braces mark placeholders and "[text](target)" is a link.
Value message(std::string_view text) {
  std::string escaped;
  for (const char c : printable(text)) {
    if (c == '{' || c == '}')
      escaped += c;
    if (c == '(' && escaped.ends_with(']'))
      escaped += ' ';
    escaped += c;
  }
  return object({{"text", string(escaped)}});
}

/// Code-scanning services want paths below the checkout, which is the working directory, and
/// without dots or links.
Value artifact(const std::string &file) {
  std::string path = file, uri;
  std::error_code error;
  const std::string root = std::filesystem::current_path(error).string() + "/";
  const std::string real = std::filesystem::weakly_canonical(file, error);
  if (root != "/" && real.starts_with(root))
    path = real.substr(root.size());
  else if (root != "/" && path.starts_with(root))
    path.erase(0, root.size());
  for (const char c : path)
    if (llvm::isAlnum(c) || llvm::StringRef("/-._~").contains(c))
      uri += c;
    else
      uri += "%" + llvm::toHex(llvm::StringRef(&c, 1));
  if (uri.starts_with('/'))
    return object({{"uri", string("file://" + uri)}});
  return object({{"uri", string(uri)}, {"uriBaseId", string("%SRCROOT%")}});
}

Value location(const LaunchReport &launch, const SourceLocation &place) {
  Value region = object({{"startLine", integer(std::max(place.line, 1U))}});
  if (place.line > 0 && place.column > 0)
    region.add("startColumn", integer(characterColumn(launch, place)));
  return object({{"physicalLocation",
                  object({{"artifactLocation", artifact(place.file)}, {"region", region}})}});
}

Value relatedLocations(const LaunchReport &launch, const Bug &bug) {
  const Finding &finding = bug.first;
  Value list = array();
  const auto add = [&](const SourceLocation &place, const std::string &text) {
    if (!place.file.empty())
      list.push(location(launch, place)
                    .add("id", integer(list.items.size()))
                    .add("message", message(text)));
  };
  for (const Cause &cause : bug.causes())
    add(cause.location.value_or(SourceLocation()), cause.message);
  if (finding.witness && finding.witness->other)
    add(finding.witness->other->location, "the other thread");
  for (const Finding *site : bug.others)
    add(site->location, describeOtherSite(*site));
  add({launch.manifest}, "the launch");
  return list;
}

Value result(const LaunchReport &launch, const Bug &bug, size_t ruleIndex) {
  const Finding &finding = bug.first;
  Value site = location(launch, finding.location);
  if (!launch.kernel.empty())
    site.add("logicalLocations",
             array({object({{"name", string(launch.kernel)}, {"kind", string("function")}})}));
  return object({
      {"ruleId", string(finding.check)},
      {"ruleIndex", integer(ruleIndex)},
      {"level", string(finding.status == Verdict::Refuted ? "error" : "warning")},
      {"message", message(fullMessage(bug))},
      {"locations", array({site})},
      {"relatedLocations", relatedLocations(launch, bug)},
      {"partialFingerprints", object({{"kcheckSite/v1", string(fingerprint(launch, finding))}})},
      {"properties",
       object({{"status", string(name(finding.status))}, {"launch", string(origin(launch))}})},
  });
}

Value rule(const std::string &check, const Rules &known) {
  Value entry = object({{"id", string(check)}});
  if (const auto found = known.find(check); found != known.end())
    entry.add("shortDescription", message(found->second.summary))
        .add("fullDescription", message(found->second.summary))
        .add("help", message(found->second.advice));
  return entry;
}

Value notification(const char *level, const std::string &subject, const std::string &text) {
  return object({{"level", string(level)},
                 {"message", message(subject.empty() ? text : subject + ": " + text)}});
}

} // namespace

std::string renderSarif(const Report &report, const Rules &known) {
  std::vector<std::string> checks;
  Value rules = array(), results = array(), notifications = array();
  const auto ruleIndex = [&](const std::string &check) {
    if (!llvm::is_contained(checks, check)) {
      checks.push_back(check);
      rules.push(rule(check, known));
    }
    return llvm::find(checks, check) - checks.begin();
  };
  for (const LaunchReport &launch : report.launches) {
    llvm::for_each(launch.checks, ruleIndex);
    // GitHub ignores `suppressions`, and would raise an alert for each accepted finding.
    const std::vector<Finding> findings = locatedFindings(launch);
    for (const Bug &bug : bugsOf(findings))
      if (!bug.first.accepted)
        results.push(json::raw(json::compact(result(launch, bug, ruleIndex(bug.first.check)))));
    if (launch.verdict == Verdict::Error)
      notifications.push(notification("error", origin(launch), launch.error));
    for (const std::string &warning : launch.warnings)
      notifications.push(notification("warning", origin(launch), warning));
  }
  for (const std::string &entry : report.staleBaseline)
    notifications.push(notification("warning", "stale baseline entry", entry));
  for (const Unchecked &item : uncheckedOf(report))
    notifications.push(notification("warning", item.file, describe(item)));

  const Value driver = object({{"name", string("kcheck")},
                               {"version", string(KCHECK_VERSION)},
                               {"rules", std::move(rules)}});
  const Value invocation =
      object({{"executionSuccessful", json::boolean(verdictOf(report) != Verdict::Error)},
              {"exitCode", integer(exitStatus(report))},
              {"toolExecutionNotifications", std::move(notifications)}});
  Value run = object({{"tool", object({{"driver", driver}})},
                      {"invocations", array({invocation})},
                      {"columnKind", string("unicodeCodePoints")}});
  run.add("results", std::move(results));
  Value log =
      object({{"$schema", string("https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/"
                                 "schemas/sarif-schema-2.1.0.json")},
              {"version", string("2.1.0")},
              {"runs", array()}});
  log.items.back().push(std::move(run));
  return json::pretty(log);
}

} // namespace kcheck::report

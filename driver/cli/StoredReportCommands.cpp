#include "analyzer/support/FileKinds.h"
#include "analyzer/support/Files.h"
#include "analyzer/support/InputError.h"
#include "driver/cli/Commands.h"
#include "driver/cli/Inventory.h"
#include "driver/cli/Reporter.h"
#include "report/JsonReport.h"
#include "report/Merge.h"

namespace kcheck::cli {
namespace {

report::Report readReport(const std::string &path) {
  const std::string text = decodeText(readFile(path));
  try {
    return inContext(path, [&] { return report::parseReport(text); });
  } catch (const InputError &) {
    explainWrongKind(path, text, GivenAs::Report);
    throw;
  }
}

void present(report::Report stored, Reporter &reporter) {
  reporter.report.shard = stored.shard;
  reporter.report.allowUnknown |= stored.allowUnknown;
  reporter.report.staleBaseline = stored.staleBaseline;
  reporter.report.unchecked = stored.unchecked;
  reporter.expect(stored.launches.size());
  for (report::LaunchReport &launch : stored.launches)
    reporter.add(std::move(launch));
}

} // namespace

int runReport(const Arguments &arguments) {
  ArgumentParser parser("kcheck report FILE.json [options]",
                        "Renders a stored JSON report again. The exit status is the report's.",
                        "Example:\n  kcheck report kcheck.json -o kcheck.html");
  Reporter reporter(parser);
  return reporter.run(arguments, [&] {
    if (parser.operands.size() != 1)
      throw InputError("name one JSON report; `kcheck merge` joins several");
    present(readReport(parser.operands.front()), reporter);
    return true;
  });
}

int runMerge(const Arguments &arguments) {
  ArgumentParser parser(
      "kcheck merge FILE.json... [options]",
      "Joins JSON reports, and fails if a shard of their run is missing or stale.",
      "Example:\n  kcheck merge shard-*.json -o all.json -o all.html");
  Reporter reporter(parser);
  return reporter.run(arguments, [&] {
    if (parser.operands.empty())
      throw InputError("name the JSON reports to merge");
    std::vector<std::pair<std::string, report::Report>> parts;
    for (const std::string &path : parser.operands)
      if (const auto &shard = parts.emplace_back(path, readReport(path)).second.shard)
        requireFresh(path, *shard);
    present(report::merge(std::move(parts)), reporter);
    return true;
  });
}

} // namespace kcheck::cli

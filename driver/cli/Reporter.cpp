#include "driver/cli/Reporter.h"

#include "analyzer/support/Files.h"
#include "analyzer/support/InputError.h"
#include "analyzer/support/Spelling.h"
#include "driver/cli/Rules.h"
#include "driver/cli/Terminal.h"
#include "report/JsonReport.h"
#include "report/Summary.h"
#include "report/Wording.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/raw_ostream.h>

#include <unistd.h>

namespace kcheck::cli {

using report::Format;

Reporter::Reporter(ArgumentParser &parser) : parser(parser) {
  parser.section("Report");
  parser.option("--format", "FORMAT[=FILE]", formats,
                "text (default), json, sarif, junit, html or github; repeatable");
  parser.option("-o,--output", "FILE", files, "Write the report here; repeatable");
  parser.option("--color", "WHEN", color, "auto (default), always or never");
  parser.flag("-v,--verbose", style.verbose, "Also list each access and where the time went");
  parser.flag("-q,--quiet", style.quiet, "Leave launches that pass out of the text");
  parser.flag("--allow-unknown", report.allowUnknown, "Exit with 0 instead of 3");
  parser.option("--baseline", "FILE", baselinePath, "Do not fail for the findings listed here");
  parser.option("--write-baseline", "FILE", newBaselinePath, "Accept this run's findings");
}

void Reporter::openDestinations() {
  std::vector<Destination> chosen = chooseDestinations(formats, files);
  Arguments inputs = parser.operands;
  inputs.insert(inputs.end(), {baselinePath.value_or(""), newBaselinePath.value_or("")});
  for (const Destination &destination : chosen)
    checkWritable(destination.path, inputs);
  destinations = std::move(chosen);
}

void Reporter::validateOptions() {
  const std::vector<std::string> choices{"auto", "always", "never"};
  if (color && !llvm::is_contained(choices, *color))
    throw InputError("unknown --color '" + *color + "'" + spellingHint(*color, choices));
  if (baselinePath && newBaselinePath && *baselinePath != *newBaselinePath)
    throw InputError("--baseline and --write-baseline name different files");
  if (newBaselinePath) {
    checkWritable(*newBaselinePath, parser.operands);
    baseline.emplace(*newBaselinePath, report::Baseline::Mode::Update);
  } else if (baselinePath) {
    baseline.emplace(*baselinePath, report::Baseline::Mode::Read);
  }
}

void Reporter::closeBaseline() {
  if (!baseline)
    return;
  report.staleBaseline.clear();
  if (!isPartial && !report.shard)
    report.staleBaseline = baseline->takeStale();
  if (!newBaselinePath)
    return;
  report.staleBaseline.clear();
  baseline->save();
  progress.clear();
  llvm::errs() << "kcheck: " << *newBaselinePath << " accepts "
               << report::counted(baseline->size(), "finding") << "\n";
}

bool Reporter::wantsAccesses() const {
  return style.verbose ||
         llvm::any_of(destinations, [](auto &d) { return d.format == Format::Html; });
}

bool Reporter::printsText() const {
  return llvm::any_of(destinations,
                      [](auto &d) { return d.path == "-" && d.format == Format::Text; });
}

report::TextStyle Reporter::styleFor(int descriptor) const {
  report::TextStyle result = style;
  result.batch = expected > 1 || report.shard;
  result.color = usesColor(color.value_or("auto"), descriptor);
  result.width = terminalWidth(descriptor, style.width);
  return result;
}

void Reporter::add(report::LaunchReport launch) {
  if (baseline)
    baseline->apply(launch);
  const bool isError = launch.verdict == report::Verdict::Error;
  if (isError || printsText()) {
    const std::string text = renderText(launch, styleFor(isError ? STDERR_FILENO : STDOUT_FILENO));
    if (!text.empty())
      progress.clear();
    if (isError)
      llvm::errs() << text;
    else
      writeFile("-", text);
  }
  if (report.launches.empty())
    report.launches.reserve(expected);
  // Of a proof that has been printed, only the closing count needs anything.
  if (launch.verdict == report::Verdict::Proved && printsText() && destinations.size() == 1 &&
      !report::isHostFile(launch))
    report.launches.push_back(
        {.verdict = launch.verdict, .vacuous = launch.vacuous, .cached = launch.cached});
  else
    report.launches.push_back(std::move(launch));
}

int Reporter::finish() {
  progress.clear();
  if (report.launches.empty())
    add({.error = "nothing was checked"});
  int status = exitStatus(report);
  for (const auto &[format, path] : destinations) {
    report::TextStyle plain = style;
    plain.color = color == "always";
    try {
      if (format == Format::Json)
        writeFile(path, [&](const TextSink &sink) {
          streamJson(report, report::Layout::Indented, sink);
        });
      else if (format == Format::Text && path == "-")
        writeFile(path, renderClosing(report, styleFor(STDOUT_FILENO)));
      else
        writeFile(path, render(report, format, allRules(), plain));
    } catch (const InputError &error) {
      llvm::errs() << "kcheck: error: " << error.what() << "\n";
      status = status == report::exitBug ? status : report::exitBadInput;
    }
  }
  if (!printsText())
    llvm::errs() << renderClosing(report, styleFor(STDERR_FILENO));
  return status;
}

int Reporter::run(const Arguments &arguments, const std::function<bool()> &command) {
  try {
    try {
      if (!parser.parse(arguments))
        return 0;
    } catch (const InputError &) {
      openDestinations();
      throw;
    }
    openDestinations();
    validateOptions();
    if (!command())
      return 0;
    closeBaseline();
  } catch (const InputError &error) {
    add({.error = error.what()});
  } catch (const std::exception &error) {
    add({.error = error.what(), .internalError = true});
  }
  return finish();
}

} // namespace kcheck::cli

#include "analyzer/launch/Manifest.h"
#include "analyzer/support/Files.h"
#include "analyzer/support/InputError.h"
#include "analyzer/support/Spelling.h"
#include "driver/batch/Compilations.h"
#include "driver/batch/Process.h"
#include "driver/cli/Commands.h"
#include "driver/cli/Destinations.h"
#include "driver/cli/InputFiles.h"
#include "driver/cli/Planner.h"
#include "driver/cli/Rules.h"
#include "driver/cli/Terminal.h"
#include "driver/replay/Replayer.h"
#include "report/JsonReport.h"
#include "report/Summary.h"
#include "report/Wording.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/StringSaver.h>

#include <unistd.h>

namespace kcheck::cli {
namespace {

using report::LaunchReport;
using report::Verdict;

constexpr const char *epilogue = R"(Examples:
  kcheck replay gather.kcheck.json --dim N=4096 --device gpu
  kcheck gather.kcheck.json -o report.json; kcheck replay report.json --device gpu

A launch runs at the least and the greatest values of its dims. A clean replay proves nothing.
Exit status: 0 no fault, 1 a fault, 2 bad usage or input, 3 could not run to the end.
)";

/// Nothing for a manifest, a source or a folder.
std::optional<report::Report> readReport(const std::string &path) {
  if (!llvm::StringRef(path).ends_with_insensitive(".json") || isManifest(path))
    return std::nullopt;
  const std::string text = decodeText(readFile(path));
  return inContext(path, [&] {
    return json::parse(text).find("verdict") ? std::optional(report::parseReport(text))
                                             : std::nullopt;
  });
}

launch::Launch launchIn(const std::string &manifest) {
  return launch::Manifest(manifest, "", launch::Geometry::Optional).launch(0);
}

void applyInferred(const std::string &flags, launch::Launch &launch) {
  llvm::BumpPtrAllocator memory;
  llvm::StringSaver saver(memory);
  llvm::SmallVector<const char *> words;
  llvm::cl::TokenizeGNUCommandLine(flags, saver, words);
  launch::LaunchFlags inferred;
  for (size_t i = 0; i + 1 < words.size(); i += 2)
    (llvm::StringRef(words[i]) == "--grid" ? inferred.grid : inferred.block) = words[i + 1];
  launch::applyFlags(inferred, launch);
}

class ReplayCommand {
public:
  ReplayCommand()
      : parser("kcheck replay FILE... [options] [-- compiler flags]\n\n"
               "FILE is a launch manifest, a folder of them, a source file or a JSON report.",
               "Runs a launch, or the witnesses in a report, with bounds checks and no solver.",
               epilogue) {
    parser.option("--device", "cpu|gpu", device, "Where to run (default: cpu)");
    parser.option("--timeout", "SECONDS", timeout,
                  "How long the CPU goes on to further blocks of a launch (default: 5)");
    launch.declare(parser);
    parser.section("Report");
    parser.option("--format", "FORMAT[=FILE]", formats,
                  "text (default), json, sarif, junit, html or github; repeatable");
    parser.option("-o,--output", "FILE", files, "Write the report here; repeatable");
    parser.option("--color", "WHEN", color, "auto (default), always or never");
  }

  int run(const Arguments &arguments) {
    if (!parser.parse(arguments))
      return 0;
    if (device && *device != "cpu" && *device != "gpu")
      throw InputError("unknown --device '" + *device + "'" +
                       spellingHint(*device, {"cpu", "gpu"}));
    if (parser.operands.empty())
      throw InputError("no input; name a manifest or a JSON report, or see --help");
    seconds = timeout ? batch::parseTimeout(*timeout) : seconds;
    launch.flags.compilerFlags = parser.trailing;
    destinations = chooseDestinations(formats, files);
    for (const Destination &destination : destinations)
      checkWritable(destination.path, parser.operands);

    for (const std::string &operand : parser.operands) {
      if (const std::optional<report::Report> stored = readReport(operand))
        replayReport(operand, *stored);
      else
        replayLaunches(operand);
    }
    // A clean replay is unknown, yet passes; the stored report must give the same status.
    results.allowUnknown = status == report::exitProved;
    for (const auto &[format, path] : destinations)
      if (format != report::Format::Text)
        writeFile(path, render(results, format, allRules()));
      else if (path != "-")
        writeFile(path, plainText);
    return status;
  }

private:
  replay::Replayer replayerOf(const launch::Launch &launch,
                              const std::optional<std::string> &text) {
    if (!launch.call.empty())
      throw InputError("a call cannot be replayed; check it with -o report.json, and replay that");
    const frontend::Source source{launch.source,   text,
                                  launch.flags,    launch.arch,
                                  {launch.kernel}, batch::pointerKeysOf(launch)};
    return {compilations.of(source, launch.kernel).kernel(launch.kernel), launch,
            onGpu() ? verify::Device::Gpu : verify::Device::Cpu};
  }

  void replayLaunches(const std::string &operand) {
    const batch::Plan plan = makePlan({operand}, launch, {});
    for (const batch::Plan::Job &job : plan.jobs) {
      add({.manifest = job.origin.manifest, .launchIndex = job.origin.launchIndex}, [&] {
        if (job.manifest.empty())
          throw InputError(job.error);
        return replayerOf(launchIn(job.manifest), plan.groups[job.group].sourceText)
            .runExtremes(seconds);
      });
    }
  }

  void replayReport(const std::string &path, const report::Report &stored) {
    if (std::ranges::count(stored.launches, Verdict::Refuted, &LaunchReport::verdict) == 0)
      throw InputError("'" + path + "' has no witness to replay; name the manifest instead");
    for (const LaunchReport &earlier : stored.launches) {
      if (earlier.verdict != Verdict::Refuted)
        continue;
      if (earlier.kernelLaunches) {
        replayCall(earlier);
        continue;
      }
      add(earlier, [&] {
        if (earlier.launchManifest.empty())
          throw InputError("the report does not hold the launch of '" + earlier.kernel + "'");
        launch::Launch described = launchIn(earlier.launchManifest);
        applyInferred(earlier.inferredLaunch, described);
        return replayerOf(described, std::nullopt).runWitnesses(earlier.findings);
      });
    }
  }

  /// Each finding has the launch that it concerns, unless it is about the host code.
  void replayCall(const LaunchReport &earlier) {
    std::map<std::string, std::vector<report::Finding>> byLaunch;
    for (const report::Finding &finding : earlier.findings)
      if (finding.status == Verdict::Refuted)
        byLaunch[finding.launchManifest].push_back(finding);
    for (const auto &[manifest, findings] : byLaunch)
      add(earlier, [&] {
        if (manifest.empty())
          throw InputError("a fault of the host code has no launch to replay: " +
                           findings.front().message);
        return replayerOf(launchIn(manifest), std::nullopt).runWitnesses(findings);
      });
  }

  void add(const LaunchReport &origin, const std::function<replay::Replayed()> &action) {
    const auto start = std::chrono::steady_clock::now();
    replay::Replayed replayed;
    try {
      replayed = action();
    } catch (const InputError &error) {
      replayed.report.error = error.what();
    }
    LaunchReport &result = replayed.report;
    result.manifest = origin.manifest;
    result.launchIndex = origin.launchIndex;
    result.seconds =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();

    const bool isClean = result.verdict == Verdict::Unknown && result.findings.empty();
    const std::string summary = std::string("no fault on the ") + (onGpu() ? "GPU" : "CPU") +
                                " in " + llvm::join(replayed.runs, ", nor in ");
    const auto textOf = [&](bool inColor) {
      return isClean ? report::printable("clean: " + result.kernel + ": " + summary) + "\n"
                     : renderText(result, {.color = inColor});
    };
    plainText += textOf(false);
    const auto isTerminalText = [](const Destination &to) {
      return to.path == "-" && to.format == report::Format::Text;
    };
    if (result.verdict == Verdict::Error)
      llvm::errs() << textOf(usesColor(color.value_or("auto"), STDERR_FILENO));
    else if (llvm::any_of(destinations, isTerminalText))
      writeFile("-", textOf(usesColor(color.value_or("auto"), STDOUT_FILENO)));

    if (isClean)
      result.warnings.push_back(summary + "; a replay proves nothing");
    else
      raiseStatus(exitStatus(result, false));
    results.launches.push_back(std::move(result));
  }

  void raiseStatus(report::ExitStatus other) {
    constexpr std::array byGravity{report::exitProved, report::exitUnknown, report::exitRefuted,
                                   report::exitBadInput, report::exitBug};
    if (std::ranges::find(byGravity, other) > std::ranges::find(byGravity, status))
      status = other;
  }

  bool onGpu() const { return device == "gpu"; }

  batch::Compilations compilations{batch::Reuse::Batch};
  ArgumentParser parser;
  LaunchOptions launch;
  std::optional<std::string> device, timeout, color;
  Arguments formats, files;
  double seconds = 5;
  std::vector<Destination> destinations;
  report::Report results;
  std::string plainText;
  report::ExitStatus status = report::exitProved;
};

} // namespace

int runReplay(const Arguments &arguments) {
  int status = 0;
  batch::onLargeStack([&] { status = ReplayCommand().run(arguments); });
  return status;
}

} // namespace kcheck::cli

#include "driver/cli/Planner.h"

#include "analyzer/support/Files.h"
#include "analyzer/support/InputError.h"
#include "analyzer/support/Spelling.h"
#include "driver/cli/InputFiles.h"
#include "host/CompileCommands.h"
#include "report/Wording.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/FileSystem.h>

#include <set>

namespace kcheck::cli {
namespace {

namespace fs = llvm::sys::fs;
using batch::Plan;

std::string withoutSpaces(std::string text) {
  std::erase(text, ' ');
  return text;
}

void requireFile(const std::string &path) {
  if (path == "-" || fs::exists(path))
    return;
  std::vector<std::string> neighbours;
  const std::string folder = folderOf(path);
  std::error_code error;
  for (fs::directory_iterator entry(folder.empty() ? "." : folder, error), end;
       !error && entry != end; entry.increment(error))
    neighbours.push_back(entry->path().substr(folder.empty() ? 2 : 0));
  llvm::sort(neighbours);
  const std::string hint = spellingHint(path, neighbours);
  const bool looksLikeValue = path.find_first_of("=,") != std::string::npos || parseInt(path);
  throw InputError("cannot read '" + path + "': No such file or directory" +
                   (path.find("<<<") != std::string::npos ? "; give <<<...>>> to --grid"
                    : looksLikeValue      ? "; an option takes one value, without spaces"
                    : hint.ends_with('?') ? hint
                                          : ""));
}

SourceLaunch bareLaunchOf(const std::string &operand, const LaunchOptions &options) {
  SourceLaunch result{{.source = resolvePath("", operand), .kernel = options.kernel.value_or("")}};
  // A pipe can be read only once, and only by this process.
  if (operand == "-" || operand.starts_with("/dev/")) {
    result.text = readFile(operand);
    result.launch.source = standardInputName(*result.text);
  }
  return result;
}

/// Adds what the command line says to launches.
class Adjuster {
public:
  explicit Adjuster(const LaunchOptions &options) : options(options) {
    if (options.buildFolder)
      commands.emplace(*options.buildFolder);
  }

  /// One launch for each way in which the build compiles the source.
  std::vector<launch::Launch> adjusted(const launch::Launch &given) const {
    std::vector<launch::Launch> launches;
    for (const launch::CompilerFlags &built : commands ? commands->deviceFlagsFor(given.source)
                                                       : std::vector<launch::CompilerFlags>(1)) {
      launch::Launch &launch = launches.emplace_back(given);
      launch.flags.insert(launch.flags.begin(), built.flags.begin(), built.flags.end());
      if (launch.arch.empty())
        launch.arch = built.arch;
      launch::applyFlags(options.flags, launch);
    }
    return launches;
  }

private:
  const LaunchOptions &options;
  std::optional<host::CompileCommands> commands;
};

class Planner {
public:
  Planner(const LaunchOptions &options, const AnalysisOptions &analysis)
      : options(options), adjuster(options), retyped(retype(options, analysis)) {
    launch::Launch trial;
    launch::applyFlags(options.flags, trial);
    if (options.launchIndex)
      launchIndex = parseCount("--launch", *options.launchIndex, 0);
  }

  void add(const std::string &operand) {
    try {
      requireFile(operand);
      if (namesSource(operand)) {
        addSource(operand);
      } else if (!fs::is_directory(operand)) {
        addManifest(operand);
      } else {
        const std::vector<std::string> manifests = findManifests(operand);
        if (manifests.empty())
          throw InputError("there is no *.kcheck.json in or below '" + operand + "'");
        for (const std::string &manifest : manifests)
          addManifest(manifest);
      }
    } catch (const InputError &error) {
      plan.addError({.manifest = namesSource(operand) ? "" : operand}, error.what());
    }
  }

  Plan finish() {
    if (plan.jobs.empty() && launchIndex)
      throw InputError("no manifest has such a launch; --launch counts from 0");
    if (plan.jobs.empty() && options.kernel)
      throw InputError(
          "no manifest launches the kernel '" + *options.kernel + "'" +
          spellingHint(*options.kernel, {skippedKernels.begin(), skippedKernels.end()}));
    return std::move(plan);
  }

private:
  const LaunchOptions &options;
  const Adjuster adjuster;
  std::string retyped;
  std::optional<unsigned> launchIndex;
  std::set<std::string> seenManifests, skippedKernels;
  Plan plan;

  std::string command(const std::string &file, const std::string &selection) const {
    return "kcheck " + report::shellQuote(file) + selection + retyped;
  }

  void addSource(const std::string &operand) {
    const auto [given, text] = bareLaunchOf(operand, options);
    const std::string kernel =
        options.kernel ? " --kernel " + report::shellQuote(*options.kernel) : "";
    for (const launch::Launch &launch : adjuster.adjusted(given))
      plan.add({.command = command(operand, kernel)}, launch, text);
  }

  bool adjust(launch::Launch &launch, Plan::Origin &origin) {
    if (launchIndex && *launchIndex != origin.launchIndex.value_or(0))
      return false;
    if (options.kernel && launch.kernel.empty())
      launch.kernel = *options.kernel;
    if (options.kernel && withoutSpaces(*options.kernel) != withoutSpaces(launch.kernel)) {
      skippedKernels.insert(launch.kernel);
      return false;
    }
    origin.command = command(
        origin.manifest, origin.launchIndex ? " --launch " + toString(*origin.launchIndex) : "");
    const std::vector<launch::Launch> launches = adjuster.adjusted(launch);
    for (const launch::Launch &earlier : llvm::drop_end(launches))
      plan.add(origin, earlier);
    launch = launches.back();
    return true;
  }

  void addManifest(const std::string &path) {
    if (!seenManifests.insert(resolvePath("", path)).second)
      return;
    try {
      plan.add(
          launch::Manifest::fromFile(path), {.manifest = path},
          [&](launch::Launch &launch, Plan::Origin &origin) { return adjust(launch, origin); });
    } catch (const InputError &error) {
      plan.addError({.manifest = path}, error.what());
    }
  }
};

} // namespace

bool namesSource(const std::string &operand) {
  return !llvm::StringRef(operand).ends_with_insensitive(".json") && !fs::is_directory(operand);
}

SourceLaunch launchOfSource(const std::string &operand, const LaunchOptions &options) {
  SourceLaunch result = bareLaunchOf(operand, options);
  const std::vector<launch::Launch> launches = Adjuster(options).adjusted(result.launch);
  if (launches.size() > 1)
    throw InputError("the build compiles '" + operand + "' in " + std::to_string(launches.size()) +
                     " ways; give the flags of one after '--', or leave -p to the check");
  result.launch = launches.front();
  return result;
}

batch::Plan makePlan(const Arguments &operands, const LaunchOptions &options,
                     const AnalysisOptions &analysis) {
  Planner planner(options, analysis);
  for (const std::string &operand : operands)
    planner.add(operand);
  return planner.finish();
}

} // namespace kcheck::cli

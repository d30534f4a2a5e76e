#include "driver/cli/Planner.h"

#include "analyzer/support/Files.h"
#include "analyzer/support/InputError.h"
#include "analyzer/support/Spelling.h"
#include "driver/cli/InputFiles.h"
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
                   (looksLikeValue        ? "; an option takes one value, without spaces"
                    : hint.ends_with('?') ? hint
                                          : ""));
}

class Planner {
public:
  Planner(const LaunchOptions &options, const AnalysisOptions &analysis)
      : options(options), retyped(retype(options, analysis)) {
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
  std::string retyped;
  std::optional<unsigned> launchIndex;
  std::set<std::string> seenManifests, skippedKernels;
  Plan plan;

  std::string command(const std::string &file, const std::string &selection) const {
    return "kcheck " + report::shellQuote(file) + selection + retyped;
  }

  void addSource(const std::string &operand) {
    const auto [launch, text] = launchOfSource(operand, options);
    const std::string kernel =
        options.kernel ? " --kernel " + report::shellQuote(*options.kernel) : "";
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
    launch::applyFlags(options.flags, launch);
    origin.command = command(
        origin.manifest, origin.launchIndex ? " --launch " + toString(*origin.launchIndex) : "");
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
  SourceLaunch result{{.source = resolvePath("", operand), .kernel = options.kernel.value_or("")}};
  // A pipe can be read only once, and only by this process.
  if (operand == "-" || operand.starts_with("/dev/")) {
    result.text = readFile(operand);
    result.launch.source = standardInputName(*result.text);
  }
  launch::applyFlags(options.flags, result.launch);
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

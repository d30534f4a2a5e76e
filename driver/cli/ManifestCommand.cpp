#include "analyzer/frontend/ParameterNames.h"
#include "analyzer/launch/Bind.h"
#include "analyzer/launch/ParameterKeys.h"
#include "analyzer/support/Files.h"
#include "analyzer/support/InputError.h"
#include "driver/batch/Process.h"
#include "driver/cli/Commands.h"
#include "driver/cli/InputFiles.h"
#include "driver/cli/Planner.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/raw_ostream.h>

#include <filesystem>

namespace kcheck::cli {
namespace {

namespace fs = std::filesystem;
using launch::Launch;

bool isManifestOption(llvm::StringRef word) {
  return llvm::is_contained({"--init", "--emit-manifest"}, word.split('=').first);
}

/// Rewrites "--emit-manifest FILE.json" and "--emit-manifest=FILE" to use -o.
Arguments withOutputOption(const Arguments &arguments) {
  Arguments result;
  for (const llvm::StringRef word : arguments) {
    if (isManifestOption(word) && word.contains('='))
      result.insert(result.end(),
                    {word.split('=').first.str(), "-o", word.split('=').second.str()});
    else if (!result.empty() && isManifestOption(result.back()) &&
             (word.ends_with(".json") || word == "-"))
      result.insert(result.end(), {"-o", word.str()});
    else
      result.push_back(word.str());
  }
  return result;
}

/// Fills in from the starter launch whatever the flags left open.
void complete(Launch &launch, const launch::Signature &signature,
              const launch::CompiledNames &compiled) {
  Launch starter = launch::starterLaunch(signature);
  for (launch::ArgumentSpec &given : launch.arguments) {
    // The starter has nothing for a tensor map.
    const unsigned index = launch::findParameter(signature, given.key, compiled);
    const auto found = llvm::find_if(starter.arguments, [&](const launch::ArgumentSpec &each) {
      return launch::findParameter(signature, each.key, compiled) == index;
    });
    launch::ArgumentSpec &guess =
        found != starter.arguments.end() ? *found : starter.arguments.emplace_back();
    if (!given.hasSize() && !given.value && !given.strides) {
      given.shape = guess.shape;
      given.dtype = given.dtype ? given.dtype : guess.dtype;
    }
    guess = given;
  }
  launch.arguments = starter.arguments;
  launch.grid = launch.grid ? launch.grid : starter.grid;
  launch.block = launch.block ? launch.block : starter.block;
  for (const launch::Dim &dim : starter.dims)
    if (std::ranges::find(launch.dims, dim.name, &launch::Dim::name) == launch.dims.end())
      launch.dims.push_back(dim);
}

/// One launch of the chosen kernel, or a starter for each kernel.
std::vector<Launch> launchesOf(const Launch &given, bool isStarter) {
  if (!given.call.empty())
    return {given};
  frontend::Program program({given.source, std::nullopt, given.flags, given.arch, {given.kernel}});
  std::vector<std::string> names{given.kernel};
  if (isStarter && given.kernel.empty() && program.kernelNames().size() > 1)
    names = program.kernelNames();
  std::vector<Launch> launches;
  for (const std::string &name : names) {
    const frontend::Kernel kernel = program.kernel(name);
    Launch launch = given;
    launch.kernel = name.empty() ? kernel.name : name;
    const launch::CompiledNames compiled = frontend::compiledNames(kernel);
    launch::resolveArguments(launch, kernel.signature, compiled);
    if (isStarter)
      complete(launch, kernel.signature, compiled);
    launch::bind(launch, kernel.signature, compiled);
    launches.push_back(std::move(launch));
  }
  return launches;
}

json::Value manifestOf(const std::vector<Launch> &launches, const std::string &folder) {
  json::Value manifest;
  for (const Launch &launch : launches) {
    json::Value single = toManifest(relocated(launch, folder));
    if (manifest.items.empty())
      manifest = std::move(single);
    else
      manifest.items.back().push(std::move(single.items.back().items.front()));
  }
  return manifest;
}

} // namespace

bool asksForManifest(const Arguments &arguments) {
  return std::any_of(arguments.begin(), llvm::find(arguments, "--"), isManifestOption);
}

int runManifest(const Arguments &arguments) {
  ArgumentParser parser("kcheck SOURCE --init | --emit-manifest [options] [-- compiler flags]",
                        "Writes a launch manifest. Nothing is checked.", "");
  bool isStarter = false, isCopy = false, overwrites = false;
  std::optional<std::string> output;
  LaunchOptions options;
  AnalysisOptions analysis;
  parser.flag("--init", isStarter, "Start from the kernel's parameters");
  parser.flag("--emit-manifest", isCopy, "Save the launch that the options describe");
  parser.option("-o,--output", "FILE", output, "Where (default: beside the source; - to print)");
  parser.flag("--force", overwrites, "Replace an existing manifest");
  options.declare(parser);
  analysis.declare(parser);
  if (!parser.parse(withOutputOption(arguments)))
    return 0;
  if (parser.operands.size() != 1 || !namesSource(parser.operands[0]) || parser.operands[0] == "-")
    throw InputError("a manifest is written for one source file");
  options.flags.compilerFlags = parser.trailing;
  Launch given = launchOfSource(parser.operands[0], options).launch;
  given.checks = analysis.resolve().checks;
  if (isStarter && !given.call.empty())
    throw InputError("--init starts from a kernel; save a call with --emit-manifest");
  if (!isStarter && given.call.empty() && !(given.grid && given.block))
    throw InputError("a manifest states its launch; add --grid and --block, or use --init");

  const std::string path =
      output.value_or(fs::path(given.source).replace_extension(".kcheck.json").string());
  if (std::error_code error; fs::is_regular_file(path, error) && !fs::is_empty(path, error)) {
    if (isSource(path) || fs::equivalent(path, given.source, error))
      throw InputError("refusing to overwrite the input '" + path + "'");
    if (!overwrites)
      throw InputError("'" + path +
                       "' exists; add --force to replace it, or choose a name with -o");
  }

  std::string text;
  batch::onLargeStack(
      [&] { text = json::pretty(manifestOf(launchesOf(given, isStarter), folderOf(path))); });
  writeFile(path, text);
  if (!output)
    writeFile("-", text);
  if (path != "-")
    llvm::errs() << "kcheck: wrote " << path
                 << (isStarter ? "; its sizes are placeholders, so edit them to match your launch"
                               : "")
                 << "\n";
  return 0;
}

} // namespace kcheck::cli

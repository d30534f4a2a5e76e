#include "driver/cli/CheckOptions.h"

#include "analyzer/support/InputError.h"
#include "driver/batch/Process.h"
#include "report/Wording.h"

#include <llvm/Support/FileSystem.h>

namespace kcheck::cli {
namespace {

/// Calls `visit(name, valueName, variable, help)` for each option.
void forEachLaunchFlag(auto &flags, auto visit) {
  visit("--call", "NAME", flags.call, "Follow this host function; the arguments are then its own");
  visit("--shape", "[NAME=]D0,D1,...", flags.shapes, "Shape of a pointer parameter, in elements");
  visit("--stride", "[NAME=]S0,S1,...", flags.strides, "Its strides (default: row-major)");
  visit("--dtype", "[NAME=]TYPE", flags.dtypes, "Its element type, such as f32 or torch.int64");
  visit("--values", "NAME=LO..HI", flags.values, "Inclusive range of the integers it holds");
  visit("--contents", "NAME=V0,V1,...", flags.contents, "Every element that it holds");
  visit("--sorted", "NAME", flags.sorted, "Its elements never fall along the last axis");
  visit("--pointers", "NAME=N0,[D0,D1],null,...", flags.pointers,
        "It is a table of the addresses of such buffers");
  visit("--bytes", "NAME=EXPR", flags.bytes, "Size of its storage, if the shape does not tell");
  visit("--offset", "NAME=EXPR", flags.offsets, "Where it points in its storage, in elements");
  visit("--alias", "NAME=OTHER", flags.aliases, "It points into OTHER's storage");
  visit("--role", "NAME=ROLE", flags.roles, "output or scratch, if it starts uninitialised");
  visit("--arg", "NAME=EXPR", flags.args, "Value of a scalar parameter, or null for a pointer");
  visit("--variable", "NAME=V0,V1,...", flags.variables,
        "What a __constant__ or __device__ variable holds; or LO..HI, or any");
  visit("--dim", "N=LO..HI", flags.dims, "A symbolic size and its inclusive range, or N=VALUE");
  visit("--assume", "EXPR", flags.assumptions, "A fact about the dims and scalar parameters");
  visit("--grid", "X[,Y[,Z]]", flags.grid, "Blocks in the grid (default: any, else inferred)");
  visit("--block", "X[,Y[,Z]]", flags.block, "Threads in a block (default: any, else inferred)");
  visit("--cluster", "X[,Y[,Z]]", flags.cluster, "Blocks in a cluster (default: the kernel's)");
  visit("--shared-mem", "BYTES", flags.sharedMem, "Dynamic shared memory");
  visit("--arch", "ARCH", flags.arch, "GPU architectures, between commas (default: any)");
}

} // namespace

void LaunchOptions::declare(ArgumentParser &parser) {
  parser.section("Launch (NAME is a parameter's name or position; numbers may be expressions)");
  forEachLaunchFlag(flags, [&](const char *name, const char *value, auto &variable,
                               const char *help) { parser.option(name, value, variable, help); });
  parser.option("--kernel", "NAME", kernel, "Which kernel of a source, or of manifests");
  parser.option("--launch", "INDEX", launchIndex, "Which launch of a manifest, from 0");
  parser.option("-p,--build-dir", "BUILD_DIR", buildFolder,
                "Take compiler flags from its compile_commands.json");
}

void AnalysisOptions::declare(ArgumentParser &parser) {
  parser.section("Analysis");
  parser.option("--checks", "a,b,-c", checks, "Checks to add, or with '-' to drop");
  parser.option("--replay", "cpu|gpu|off", replay,
                "How to confirm a counterexample (default: cpu)");
  parser.option("--max-safe", "DIM", maxSafe, "Also find how far DIM is proved safe");
  parser.option("--timeout", "SECONDS", timeout, "Time for one launch (default: 60)");
  parser.option("--dump-smt", "DIR", dumpSmt, "Save the solver's queries as SMT-LIB files");
  parser.flag("--cross-check", crossCheck, "Have Z3 test what the cheaper stages proved");
}

verify::Options AnalysisOptions::resolve() const {
  verify::Options options{.checks = splitAtCommas(checks),
                          .maxSafe = maxSafe.value_or(""),
                          .dumpSmt = dumpSmt.value_or(""),
                          .crossCheck = crossCheck};
  verify::validateChecks(options.checks);
  if (replay)
    options.replay = batch::parseReplay(*replay);
  if (timeout)
    options.timeoutSeconds = batch::parseTimeout(*timeout);
  return options;
}

void PoolOptions::declare(ArgumentParser &parser) {
  parser.section("Workers");
  parser.option("-j,--jobs", "N", jobs, "Launches to check at once (default: all cores)");
  parser.option("--cache", "DIR", cache, "Keep results here and reuse them");
  parser.option("--memory-limit", "MB", memoryLimit, "Memory for one launch (default: 8192)");
  parser.flag("--in-process", inProcess, "Start no workers, for debuggers and profilers");
}

unsigned PoolOptions::size() const {
  const unsigned count = jobs ? parseCount("-j", *jobs, 0) : 0;
  return inProcess ? 1 : count > 0 ? count : batch::usableCores();
}

batch::WorkerSettings PoolOptions::settings() const {
  batch::WorkerSettings settings{.inProcess = inProcess};
  if (memoryLimit)
    settings.memoryLimitMegabytes = parseCount("--memory-limit", *memoryLimit, 1);
  return settings;
}

std::string PoolOptions::cacheFolder() const {
  if (!cache)
    return "";
  const std::error_code error = llvm::sys::fs::create_directories(*cache);
  if (!llvm::sys::fs::is_directory(*cache))
    throw InputError("cannot use '" + *cache +
                     "' as a cache: " + (error ? error.message() : "it is not a folder"));
  return *cache;
}

std::string retype(const LaunchOptions &launch, const AnalysisOptions &analysis) {
  std::string text;
  const auto append = [&](const char *name, const char *, const auto &variable, const char *) {
    Arguments values;
    if constexpr (std::is_same_v<decltype(variable), const Arguments &>)
      values = variable;
    else if (variable)
      values = {*variable};
    for (const std::string &value : values)
      text += " " + (name + (" " + report::shellQuote(value)));
  };
  forEachLaunchFlag(launch.flags, append);
  append("-p", "", launch.buildFolder, "");
  append("--checks", "", analysis.checks, "");
  if (!launch.flags.compilerFlags.empty())
    text += " --";
  for (const std::string &flag : launch.flags.compilerFlags)
    text += " " + report::shellQuote(flag);
  return text;
}

} // namespace kcheck::cli

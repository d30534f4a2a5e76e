#include "analyzer/launch/CompilerFlags.h"
#include "analyzer/support/Files.h"
#include "analyzer/support/InputError.h"
#include "analyzer/support/Spelling.h"
#include "driver/batch/Request.h"
#include "driver/cli/Commands.h"
#include "driver/cli/Terminal.h"
#include "driver/run/Closing.h"
#include "driver/run/Supervisor.h"
#include "report/Summary.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/raw_ostream.h>

#include <unistd.h>

namespace kcheck::cli {
namespace {

using shim::Mode;

constexpr const char *epilogue = R"(Modes:
  record     Write each distinct launch as a manifest with its source.
  check      Prove each distinct launch before it runs; refuse one that is refuted.
  guard      As check, and run what is not proved with checks on those accesses.
  guard-all  Prove nothing, and run every launch with a check on every access.

Examples:
  kcheck run -- python train.py
  kcheck run --source kernels.cu --flag=-DTILE=32 -- ./app

Exit status: the program's, or 1 if that was 0 and a fault was found.
)";

Mode parseMode(const std::string &name) {
  const std::vector<std::string> names{"record", "check", "guard", "guard-all"};
  const auto found = std::ranges::find(names, name);
  if (found == names.end())
    throw InputError("unknown --mode '" + name + "'" + spellingHint(name, names));
  return static_cast<Mode>(found - names.begin());
}

} // namespace

int runProgram(const Arguments &arguments) {
  ArgumentParser parser("kcheck run [options] -- PROGRAM [ARGUMENT...]",
                        "Checks the kernel launches of an unmodified program as it runs.",
                        epilogue);
  run::Settings settings{.prints = true};
  std::optional<std::string> modeName, out, timeout, color;
  Arguments checks;
  parser.option("--mode", "MODE", modeName, "record, check, guard (default) or guard-all");
  parser.option("--out", "DIR", out, "Record launches here (record's default: kcheck-launches)");
  parser.option(
      "--source", "FILE", settings.sources,
      "Source of kernels that were compiled ahead of time, in place of their PTX; repeatable");
  parser.option("--flag", "FLAG", settings.flags, "A compiler flag for those sources; repeatable");
  parser.option("--checks", "a,b,-c", checks, "Checks to add, or with '-' to drop");
  parser.option("--timeout", "SECONDS", timeout, "Time to prove one launch (default: 10)");
  parser.option("--color", "WHEN", color, "auto (default), always or never");
  parser.flag("-v,--verbose", settings.verbose,
              "Name kernels without source; say what is not proved");
  if (!parser.parse(arguments))
    return 0;
  if (parser.trailing.empty() || !parser.operands.empty())
    throw InputError("name the program after '--', as in: kcheck run -- python train.py");

  const Mode mode = parseMode(modeName.value_or("guard"));
  settings.checks = splitAtCommas(checks);
  verify::validateChecks(settings.checks);
  launch::normalizeCompilerFlags(settings.flags, "");
  for (const std::string &source : settings.sources)
    readFile(source);
  if (timeout)
    settings.timeoutSeconds = batch::parseTimeout(*timeout);
  settings.color = usesColor(color.value_or("auto"), STDERR_FILENO);
  settings.recordFolder = out.value_or(mode == Mode::Record ? "kcheck-launches" : "");
  if (!settings.recordFolder.empty()) {
    const std::error_code error = llvm::sys::fs::create_directories(settings.recordFolder);
    if (!llvm::sys::fs::is_directory(settings.recordFolder))
      throw InputError("cannot record in '" + settings.recordFolder +
                       "': " + (error ? error.message() : "it is not a folder"));
  }

  run::Supervisor supervisor(mode, settings);
  const int status = supervisor.run(parser.trailing);
  const shim::Tally &tally = supervisor.tally();
  llvm::errs() << run::summarise(tally, supervisor.settings);
  return status == 0 && run::hasFault(tally) ? report::exitRefuted : status;
}

} // namespace kcheck::cli

#include "analyzer/launch/CompilerFlags.h"
#include "analyzer/support/Files.h"
#include "analyzer/support/InputError.h"
#include "analyzer/support/Spelling.h"
#include "driver/batch/Request.h"
#include "driver/cli/Commands.h"
#include "driver/cli/Terminal.h"
#include "driver/run/Supervisor.h"
#include "report/Summary.h"
#include "report/Wording.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/raw_ostream.h>

#include <unistd.h>

namespace kcheck::cli {
namespace {

using report::counted;
using shim::Mode;
using shim::Verdict;

constexpr const char *epilogue = R"(Modes:
  record     Write each distinct launch as a manifest with its source.
  check      Prove each distinct launch before it runs; refuse one that is refuted.
  guard      As check, and run what is not proved with checks on those accesses.
  guard-all  Prove nothing, and run every launch with a check on every access.

Examples:
  kcheck run --mode guard -- python train.py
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

uint64_t countOf(const shim::Tally &tally, Verdict verdict) {
  return tally.launches[static_cast<size_t>(verdict)];
}

std::string summarise(const shim::Tally &tally, const run::Settings &settings) {
  uint64_t total = tally.unchecked;
  for (const auto &count : tally.launches)
    total += count;
  const auto part = [&](Verdict verdict, const char *word) {
    return std::to_string(countOf(tally, verdict)) + " " + word + ", ";
  };
  std::string text = "kcheck: " + counted(total, "launch", "launches") + ": ";
  if (tally.mode == Mode::Record)
    text += part(Verdict::Recorded, "recorded");
  else
    text += part(Verdict::Proved, "proved") + part(Verdict::Guarded, "guarded") +
            part(Verdict::Refused, "refused");
  if (countOf(tally, Verdict::Unproved) != 0)
    text += part(Verdict::Unproved, "not proved");
  text += std::to_string(tally.unchecked) + " unchecked\n";

  const auto note = [&](uint64_t count, const std::string &sentence) {
    if (count != 0)
      text += "kcheck: " + sentence + "\n";
  };
  note(tally.caught, counted(tally.caught, "guarded launch", "guarded launches") + " had faults");
  note(tally.unchecked,
       "unless a warning says otherwise, an unchecked launch has no source that kcheck can read, "
       "as in cuBLAS; --source supplies one and -v names the kernels");
  note(settings.sources.empty()
           ? 0
           : countOf(tally, Verdict::Proved) + countOf(tally, Verdict::Guarded),
       "assumed: the program was built from the files of --source as they are now, with no other "
       "macros or include paths than those of --flag");
  note(tally.inSlabs, "in " + counted(tally.inSlabs, "launch", "launches") +
                          " some sizes were only those of a pool's slab, within which an overrun "
                          "is not seen");
  note(tally.graphLaunches, "graphs ran " + counted(tally.graphLaunches, "time") +
                                "; their kernels count once, when they are added, and their "
                                "buffers are assumed to stay allocated");
  note(tally.badAllocations,
       counted(tally.badAllocations, "allocation") + " had a negative or absurd size");
  note(tally.outOfMemory, counted(tally.outOfMemory, "allocation") + " ran out of device memory");
  note(settings.recordFolder.empty() ? 0 : total - tally.unchecked,
       "to check the recorded launches: kcheck " + report::shellQuote(settings.recordFolder));
  return report::printable(text);
}

} // namespace

int runProgram(const Arguments &arguments) {
  ArgumentParser parser("kcheck run [options] -- PROGRAM [ARGUMENT...]",
                        "Checks the kernel launches of an unmodified program as it runs.",
                        epilogue);
  run::Settings settings{.prints = true};
  std::optional<std::string> modeName, out, timeout, color;
  Arguments checks;
  parser.option("--mode", "MODE", modeName, "record, check (default), guard or guard-all");
  parser.option("--out", "DIR", out, "Record launches here (record's default: kcheck-launches)");
  parser.option("--source", "FILE", settings.sources,
                "Source of kernels that were compiled ahead of time; repeatable");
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

  const Mode mode = parseMode(modeName.value_or("check"));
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
  llvm::errs() << summarise(tally, settings);
  const bool hasFault = countOf(tally, Verdict::Refused) + tally.caught + tally.badAllocations != 0;
  return status == 0 && hasFault ? report::exitRefuted : status;
}

} // namespace kcheck::cli

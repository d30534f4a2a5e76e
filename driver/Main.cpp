#include "analyzer/support/InputError.h"
#include "driver/batch/Process.h"
#include "driver/cli/Commands.h"
#include "report/Summary.h"

#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/raw_ostream.h>

#include <cstdio>
#include <malloc.h>
#include <unistd.h>

namespace kcheck {
namespace {

struct Command {
  const char *name, *summary;
  int (*run)(const cli::Arguments &);
};

/// The package's own `kcheck` script takes this command, so only a bare program gets here.
int explainHunt(const cli::Arguments &) {
  throw InputError("kcheck hunt is part of the Python package; install it, and run its `kcheck` or "
                   "`python -m kcheck.hunt`");
}

constexpr Command commands[] = {
    {"host", "Find dangling views of sizes in launcher code", cli::runHost},
    {"hunt", "Check what a tensor compiler makes of random operator chains", explainHunt},
    {"report", "Render a stored JSON report again", cli::runReport},
    {"merge", "Join the JSON reports of shards", cli::runMerge},
    {"replay", "Run a launch or a report's witnesses with bounds checks", cli::runReplay},
    {"run", "Check the kernel launches of a program as it runs", cli::runProgram},
    {"worker", "Answer JSON requests on standard input", cli::runWorker},
};

int dispatch(const cli::Arguments &arguments) {
  // Only the runtime library starts this one.
  if (arguments == cli::Arguments{"runtime-worker"})
    return cli::runRuntimeWorker();
  std::string list = "Other commands (each has its own --help):\n";
  for (const Command &command : commands) {
    if (!arguments.empty() && arguments.front() == command.name)
      return command.run({arguments.begin() + 1, arguments.end()});
    list += llvm::formatv("  kcheck {0,-10}{1}\n", command.name, command.summary);
  }
  return cli::runCheck(arguments, list);
}

int run(const cli::Arguments &arguments) {
  try {
    return dispatch(arguments);
  } catch (const InputError &error) {
    llvm::errs() << "kcheck: error: " << error.what() << "\n";
    return report::exitBadInput;
  } catch (const std::exception &error) {
    llvm::errs() << "kcheck: internal error: " << error.what() << "\n";
    return report::exitBug;
  }
}

} // namespace
} // namespace kcheck

int main(int argc, char **argv) {
  kcheck::batch::exitOnInternalErrors();
  // One heap that grows in large steps and is not trimmed between launches saves system calls.
  mallopt(M_ARENA_MAX, 1);
  mallopt(M_TOP_PAD, 16 << 20);
  mallopt(M_MMAP_THRESHOLD, 4 << 20);
  const int status = kcheck::run({argv + 1, argv + argc});
  // Destroying LLVM's and Z3's globals would only cost time.
  llvm::outs().flush();
  std::fflush(nullptr);
  _exit(status);
}

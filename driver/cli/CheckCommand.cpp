#include "analyzer/support/Files.h"
#include "analyzer/support/InputError.h"
#include "driver/batch/Pool.h"
#include "driver/cli/Commands.h"
#include "driver/cli/Planner.h"
#include "driver/cli/Reporter.h"

#include <llvm/Support/FormatVariadic.h>

namespace kcheck::cli {
namespace {

constexpr const char *examples = R"(Examples:
  kcheck add.cu --shape 1024 --shape 1024
      Shapes alone: prove every launch, or infer the launch and look for a fault.
  kcheck add.cu --dim N=1..65536 --shape out=N --shape in=N --arg n=N \
         --grid 'ceildiv(N, 256)' --block 256
      Prove the kernel for every size at once.
  kcheck kernels/ --format text --format sarif=kcheck.sarif -- -DTILE=32
      Check every *.kcheck.json below a folder.

Exit status: 0 proved, 1 refuted, 2 bad usage or input, 3 not decided, 4 kcheck failed.
)";

std::string checkList() {
  std::string text;
  for (const verify::CheckInfo &check : verify::listChecks())
    text += llvm::formatv("{0,-20}{1,-5}{2}\n", check.name, check.onByDefault ? "on" : "off",
                          check.summary);
  return text;
}

class CheckCommand {
public:
  explicit CheckCommand(const std::string &otherCommands)
      : parser("kcheck FILE... [options] [-- compiler flags]\n\n"
               "FILE is CUDA C++ (.cu, .cuh, - for standard input), NVPTX LLVM IR (.ll, .llir, "
               ".bc),\na launch manifest (*.kcheck.json) or a folder of manifests.",
               "Proves or refutes that a GPU kernel's indices stay in range.",
               otherCommands + "\n" + examples) {
    parser.flag("--version", showsVersion, "Print the version");
    parser.flag("--list-checks", listsChecks, "List the checks");
    launch.declare(parser);
    analysis.declare(parser);
    pool.declare(parser);
    reporter.emplace(parser);
  }

  int run(const Arguments &arguments) {
    return reporter->run(arguments, [&] { return !answerQuestion() && check(); });
  }

private:
  ArgumentParser parser;
  LaunchOptions launch;
  AnalysisOptions analysis;
  PoolOptions pool;
  std::optional<Reporter> reporter;
  bool showsVersion = false, listsChecks = false;

  bool answerQuestion() const {
    if (showsVersion)
      writeFile("-", "kcheck " KCHECK_VERSION "\n");
    else if (listsChecks)
      writeFile("-", checkList());
    return showsVersion || listsChecks;
  }

  bool check() {
    if (parser.operands.empty())
      throw InputError("no input; name a source file, a manifest or a folder, or see --help");
    launch.flags.compilerFlags = parser.trailing;
    batch::Request common{.options = analysis.resolve(), .cacheFolder = pool.cacheFolder()};
    common.options.verbose = reporter->isVerbose();
    batch::Pool workers(pool.size(), pool.settings());

    const batch::Plan plan = makePlan(parser.operands, launch, analysis);
    reporter->expect(plan.jobs.size());
    workers.run(
        plan, common, [&](report::LaunchReport result) { reporter->add(std::move(result)); },
        [&](size_t done) { reporter->showProgress(done); });
    return true;
  }
};

} // namespace

int runCheck(const Arguments &arguments, const std::string &otherCommands) {
  return CheckCommand(otherCommands).run(arguments);
}

} // namespace kcheck::cli

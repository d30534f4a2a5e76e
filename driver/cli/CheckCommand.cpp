#include "analyzer/support/Files.h"
#include "analyzer/support/InputError.h"
#include "driver/batch/Pool.h"
#include "driver/cli/Commands.h"
#include "driver/cli/Inventory.h"
#include "driver/cli/Planner.h"
#include "driver/cli/Questions.h"
#include "driver/cli/Reporter.h"
#include "report/Wording.h"

#include <llvm/ADT/StringRef.h>
#include <llvm/Support/FileSystem.h>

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

/// "2/8" is (2, 8).
std::pair<unsigned, unsigned> parseShard(const std::string &text) {
  const auto [first, second] = llvm::StringRef(text).split('/');
  unsigned index = 0, count = 0;
  if (first.getAsInteger(10, index) || second.getAsInteger(10, count) || index < 1 || index > count)
    throw InputError("--shard takes I/N with I from 1 to N, not '" + text + "'");
  return {index, count};
}

class CheckCommand {
public:
  explicit CheckCommand(const std::string &otherCommands)
      : parser("kcheck FILE... [options] [-- compiler flags]\n\n"
               "FILE is CUDA C++ (.cu, .cuh, - for standard input), NVPTX LLVM IR (.ll, .llir, "
               ".bc),\nPTX or a binary that carries it, a launch manifest (*.kcheck.json) or a "
               "folder of manifests.",
               "Proves or refutes that a GPU kernel's indices stay in range.",
               otherCommands + "\n" + examples) {
    questions.declare(parser);
    parser.flag("--init", writesManifest,
                "Write a starter manifest for a source file; --force replaces one");
    parser.flag("--emit-manifest", writesManifest, "Save the launch options as a manifest");
    launch.declare(parser);
    analysis.declare(parser);
    pool.declare(parser);
    parser.option("--shard", "I/N", shard, "Check only the I-th of N parts, from 1");
    reporter.emplace(parser);
  }

  int run(const Arguments &arguments) {
    return reporter->run(arguments, [&] {
      const std::optional<std::string> answer = questions.answer();
      if (answer)
        writeFile("-", *answer);
      else
        check();
      return !answer;
    });
  }

private:
  ArgumentParser parser;
  LaunchOptions launch;
  AnalysisOptions analysis;
  PoolOptions pool;
  std::optional<Reporter> reporter;
  Questions questions;
  std::optional<std::string> shard;
  /// Only for the help: runManifest takes those options.
  bool writesManifest = false;

  void keepShard(batch::Plan &plan, const verify::Options &options) {
    const auto [index, count] = parseShard(*shard);
    const report::Shard &kept =
        reporter->report.shard.emplace(plan.keepShard(index, count, options.checks));
    if (plan.jobs.empty())
      throw InputError("shard " + *shard + " is empty: the run has only " +
                       report::counted(kept.launches, "launch", "launches"));
  }

  void check() {
    if (parser.operands.empty())
      throw InputError("no input; name a source file, a manifest or a folder, or see --help");
    launch.flags.compilerFlags = parser.trailing;
    batch::Request common{.options = analysis.resolve(), .cacheFolder = pool.cacheFolder()};
    common.options.verbose = reporter->wantsAccesses();
    // A shard may meet its baseline in the merge.
    common.options.exhaustive = reporter->usesBaseline() || shard.has_value();
    batch::Pool workers(pool.size(), pool.settings());

    batch::Plan plan = makePlan(parser.operands, launch, analysis);
    reporter->isPartial = launch.kernel || launch.launchIndex;
    Arguments folders;
    llvm::copy_if(parser.operands, std::back_inserter(folders), [&](const std::string &operand) {
      return !reporter->isPartial && llvm::sys::fs::is_directory(operand);
    });
    std::optional<Inventory> inventory;
    if (shard || !folders.empty())
      inventory.emplace(std::move(folders), plan);
    if (shard)
      keepShard(plan, common.options);
    if (inventory)
      plan.askForInventory();
    reporter->expect(plan.jobs.size());
    const auto deliver = [&](report::LaunchReport result) {
      if (inventory)
        inventory->add(result);
      reporter->add(std::move(result));
    };
    workers.run(plan, common, deliver, [&](size_t done, const batch::Activity &oldest) {
      reporter->showProgress(done, oldest);
    });
    if (inventory)
      inventory->complete(reporter->report);
  }
};

} // namespace

int runCheck(const Arguments &arguments, const std::string &otherCommands) {
  return asksForManifest(arguments) ? runManifest(arguments)
                                    : CheckCommand(otherCommands).run(arguments);
}

} // namespace kcheck::cli

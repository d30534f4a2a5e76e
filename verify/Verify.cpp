#include "verify/Verify.h"

#include "analyzer/support/InputError.h"
#include "verify/Findings.h"
#include "verify/Inference.h"
#include "verify/MaxSafe.h"
#include "verify/Summary.h"
#include "verify/causes/Causes.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/raw_ostream.h>
#include <llvm/Support/xxhash.h>

namespace kcheck::verify {
namespace {

using Clock = std::chrono::steady_clock;
using report::Verdict;

/// Files are named by their contents, so that launches that run side by side cannot collide.
void dumpQuery(const std::string &folder, const std::string &kernel, const std::string &script) {
  std::string stem = kernel.substr(0, 64);
  std::ranges::replace_if(stem, [](char c) { return !llvm::isAlnum(c); }, '_');
  const std::string path =
      folder + "/" + stem + "-" + llvm::utohexstr(llvm::xxh3_64bits(script), true, 16) + ".smt2";
  std::error_code error = llvm::sys::fs::create_directories(folder);
  if (!error) {
    llvm::raw_fd_ostream file(path, error);
    if (!error)
      file << script;
  }
  if (error)
    throw InputError("--dump-smt: cannot write " + path + ": " + error.message());
}

void fillReport(const Analysis &analysis, report::LaunchReport &report) {
  const Options &options = analysis.session.options;
  const std::vector<const Item *> items = reportedItems(analysis);
  for (const Item *item : items)
    report.findings.push_back(findingOf(analysis, *item));
  if (!items.empty() && items.front()->verdict == Verdict::Refuted && options.explain) {
    const std::vector<Explanation> causes = findCauses(analysis, items);
    // Nobody reads hundreds of expression trees, and each costs a pass over the kernel.
    constexpr size_t mostExplained = 32;
    for (const auto &[index, item, finding] : llvm::enumerate(items, report.findings))
      if (index < mostExplained ||
          llvm::is_contained(
              llvm::map_range(causes, [](const Explanation &e) { return e.item; }), item))
        explain(analysis, *item, causes, finding);
  }
  if (!options.maxSafe.empty())
    report.maxSafe = {options.maxSafe, findMaxSafe(analysis, options.maxSafe)};
  summarise(analysis, report);
}

/// A guessed launch can show a fault, but never passes a gate.
void leaveUnknown(const Session &session, std::string message, std::string hint,
                  report::LaunchReport &report) {
  report.verdict = Verdict::Unknown;
  ++report.obligations.total;
  ++report.obligations.unknown;
  report.findings.push_back({.check = "launch-config",
                             .status = Verdict::Unknown,
                             .message = std::move(message),
                             .location = frontend::locateKernel(session.kernel.source),
                             .hint = std::move(hint)});
}

void checkOpenLaunch(Session &session, const launch::BoundLaunch &launch,
                     report::LaunchReport &report) {
  Analysis everyLaunch(session, launch);
  everyLaunch.validateLaunch();
  if (everyLaunch.provesAll()) {
    fillReport(everyLaunch, report);
    const std::string open = launch.grid ? "block" : launch.block ? "grid" : "grid and block";
    report.assumptions.insert(report.assumptions.begin(), "any legal " + open);
    return;
  }
  const auto inferred = inferLaunch(session, launch);
  const auto guessed = inferred ? analyse(session, *inferred) : nullptr;
  // A fault under a guess that is plainly wrong would be a false alarm.
  if (guessed && (launch.grid || guessed->count(Verdict::Refuted) == 0 ||
                  !blocksOverlap(session, *inferred))) {
    report.inferredLaunch = extentsAsFlags(*inferred);
    fillReport(*guessed, report);
    if (report.verdict == Verdict::Proved)
      leaveUnknown(session,
                   "safe under the inferred launch, which is a guess, but not under every launch",
                   "if the guess is right, pass " + report.inferredLaunch, report);
    return;
  }
  for (const checks::Check *check : session.checks)
    report.checks.emplace_back(check->name);
  for (const Item &item : everyLaunch.items)
    if (item.obligation.evidence == checks::Obligation::Evidence::None &&
        llvm::none_of(report.findings,
                      [&](const auto &f) { return f.message == item.obligation.claim; }))
      report.findings.push_back(findingOf(everyLaunch, item));
  leaveUnknown(session,
               "not proved for every launch, and the launch it was written for cannot be inferred",
               "state it with --grid and --block", report);
}

} // namespace

std::vector<CheckInfo> listChecks() {
  std::vector<CheckInfo> list;
  for (const checks::Check &check : checks::allChecks())
    list.push_back({check.name, check.summary, check.advice, check.onByDefault});
  return list;
}

struct Verifier::State {
  explicit State(frontend::Kernel source) : kernel(std::move(source)) {}

  replay::Outcome run(const launch::BoundLaunch &launch, const replay::Scenario &scenario,
                      Options::Replay device) {
    if (device == Options::Replay::Gpu) {
      if (!gpu)
        gpu.emplace(kernel.source, kernel.function);
      return gpu->run(launch, scenario);
    }
    if (!cpu)
      cpu.emplace(kernel.source, kernel.function);
    return cpu->run(launch, scenario);
  }

  model::LoweredKernel kernel;
  std::optional<replay::CpuReplay> cpu;
  std::optional<replay::GpuReplay> gpu;
};

Verifier::Verifier(frontend::Kernel kernel) : state(std::make_unique<State>(std::move(kernel))) {}
Verifier::~Verifier() = default;

report::LaunchReport Verifier::check(const launch::BoundLaunch &launch, const Options &options) {
  const Clock::time_point start = Clock::now();
  report::LaunchReport report{.kernel = state->kernel.source.name};
  Session session{state->kernel, options, checks::selectChecks(options.checks),
                  [&](const auto &bound, const auto &scenario) {
                    return state->run(bound, scenario, options.replay);
                  }};
  constexpr double aYear = 3e7;
  session.resources.deadline =
      start + std::chrono::duration_cast<Clock::duration>(
                  std::chrono::duration<double>(std::min(options.timeoutSeconds, aYear)));
  if (!options.dumpSmt.empty())
    session.resources.dump = [&](const std::string &script) {
      dumpQuery(options.dumpSmt, report.kernel, script);
    };
  if (!options.maxSafe.empty())
    requireDim(launch, options.maxSafe);

  if (launch.grid && launch.block)
    fillReport(*analyse(session, launch), report);
  else
    checkOpenLaunch(session, launch, report);
  if (options.crossCheck)
    report.stages.insert(report.stages.end(),
                         {{"proved again by z3", 0, session.crossChecked},
                          {"too hard for z3 alone", 0, session.notCrossChecked}});
  report.seconds = std::chrono::duration<double>(Clock::now() - start).count();
  return report;
}

} // namespace kcheck::verify

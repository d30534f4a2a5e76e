#include "driver/replay/Replayer.h"

#include "analyzer/support/InputError.h"
#include "checks/Check.h"
#include "replay/ConcreteLaunch.h"
#include "report/Wording.h"
#include "verify/Witnesses.h"

#include <llvm/ADT/STLExtras.h>

#include <chrono>
#include <random>

namespace kcheck::replay {
namespace {

using Clock = std::chrono::steady_clock;

/// The corners of the grid, where most faults are, and then blocks spread evenly over it.
std::vector<Index3> chooseBlocks(const Index3 &grid, size_t most) {
  std::vector<Index3> blocks;
  const auto add = [&](const Index3 &block) {
    if (!llvm::is_contained(blocks, block))
      blocks.push_back(block);
  };
  for (unsigned corner = 8; corner-- > 0;)
    add({corner & 1 ? grid[0] - 1 : 0, corner & 2 ? grid[1] - 1 : 0, corner & 4 ? grid[2] - 1 : 0});
  const uint64_t total = grid[0] * grid[1] * grid[2], count = std::min<uint64_t>(total, most);
  for (uint64_t i = 0; i < count; ++i) {
    const auto number = static_cast<uint64_t>(Int{total} * i / count);
    add({number % grid[0], number / grid[0] % grid[1], number / grid[0] / grid[1]});
  }
  return blocks;
}

std::string describeSizes(const Scenario &scenario) {
  std::string text;
  for (const auto &[name, value] : scenario.dims)
    text += (text.empty() ? " at " : ", ") + name + " = " + toString(value);
  if (scenario.fill != Scenario::Fill::NearestZero)
    text += scenario.fill == Scenario::Fill::Least ? " with the least values"
                                                   : " with the greatest values";
  return text;
}

} // namespace

Replayer::Replayer(std::shared_ptr<verify::CompiledKernel> compiled, launch::Launch launch,
                   verify::Device device)
    : kernel(std::move(compiled)), given(kernel->bind(std::move(launch))), device(device) {
  if (!given.bound.grid || !given.bound.block)
    throw InputError("a replay needs the launch's --grid and --block");
}

std::optional<Scenario> Replayer::extreme(bool isGreatest) const {
  constexpr uint64_t attempts = 20'000;
  Scenario start{.findRaces = llvm::is_contained(checks::selectChecks(given.stated.checks),
                                                 &checks::checkFor(Fault::Kind::Race)),
                 .wholeBlock = true};
  if (llvm::any_of(given.bound.arguments, [](auto &each) { return !each.buffer.values.empty(); }) ||
      llvm::any_of(given.bound.variables, [](auto &each) { return !each.view.values.empty(); }))
    start.fill = isGreatest ? Scenario::Fill::Greatest : Scenario::Fill::Least;
  // Looks ever further from the end of each range for dims that the assumptions allow.
  std::mt19937_64 random(0); // NOLINT(bugprone-random-generator-seed): runs must repeat.
  for (uint64_t attempt = 0; attempt < attempts; ++attempt)
    if (auto scenario = withDims(kernel->signature(), given.bound, start, isGreatest,
                                 [&] { return random() % (attempt / 4 + 1); }))
      return scenario;
  return std::nullopt;
}

void Replayer::note(const Outcome &outcome, const Scenario &scenario) {
  // The hardware allows these, so a launch may well mean them.
  const auto isAllowed = [&](Fault::Kind kind) {
    return (kind == Fault::Kind::OutsideView || kind == Fault::Kind::Subscript) &&
           !llvm::is_contained(checks::selectChecks(given.stated.checks), &checks::checkFor(kind));
  };
  for (const Fault &fault : outcome.faults)
    if (!isAllowed(fault.kind))
      verify::addFinding(result.report,
                         verify::findingOf(fault, *kernel, given.bound, scenario, device));
  if (!outcome.stopped.empty() && outcome.faults.empty())
    verify::addFinding(result.report, {.check = checks::checkFor(Fault::Kind::OutOfBounds).name,
                                       .message = "the replay is incomplete: " + outcome.stopped,
                                       .hint = device == verify::Device::Gpu
                                                   ? "replay a smaller launch, or on the CPU"
                                                   : "replay a smaller launch, or on a GPU",
                                       .reason = reason::replayIncomplete.code});
}

/// Only a block that runs alone has its barriers compared and its races found. It goes first, since
/// a divergent barrier can hang the grid.
std::string Replayer::runOnGpu(Scenario scenario, const Index3 &lastBlock) {
  scenario.block = lastBlock;
  scenario.otherBlock = Index3();
  const Outcome alone = run(scenario);
  note({alone.faults}, scenario);
  if (std::ranges::count(alone.faults, Fault::Kind::BarrierDivergence, &Fault::kind) != 0)
    return "the last block";
  note(kernel->gpuReplay().runGrid(given.bound, scenario), scenario);
  return "every block";
}

std::string Replayer::runBlocks(Scenario scenario, double seconds) {
  std::optional<ConcreteLaunch> concrete;
  try {
    concrete.emplace(kernel->signature(), given.bound, scenario);
  } catch (const InputError &error) {
    note({{}, error.what()}, scenario);
    return "no block";
  }
  if (concrete->isEmpty())
    return "no block";
  constexpr uint64_t mostThreads = 1 << 16;
  const std::vector<Index3> blocks =
      chooseBlocks(concrete->grid, mostThreads / concrete->threadsPerBlock());
  if (device == verify::Device::Gpu)
    return runOnGpu(scenario, blocks.front());

  const Clock::time_point start = Clock::now();
  size_t done = 0;
  do {
    scenario.block = blocks[done];
    scenario.otherBlock = blocks.size() > 1 ? blocks[(done + 1) % blocks.size()] : Index3();
    note(run(scenario), scenario);
  } while (++done < blocks.size() &&
           std::chrono::duration<double>(Clock::now() - start).count() < seconds);
  const Int total = Int{concrete->grid[0]} * concrete->grid[1] * concrete->grid[2];
  return done == total ? "every block"
                       : std::to_string(done) + " of " + report::counted(total, "block");
}

Replayed Replayer::runExtremes(double seconds) {
  if (device == verify::Device::Gpu)
    result.report.warnings.emplace_back("a replay on a GPU does not show outside-view, "
                                        "uninitialized-read, unwritten-output or endless-loop");
  const std::optional<Scenario> least = extreme(false), greatest = extreme(true);
  if (!least && !greatest)
    throw InputError("no dims were found that satisfy the assumptions; give them with --dim N=V");
  const bool differ =
      least && greatest && (least->dims != greatest->dims || least->fill != greatest->fill);
  for (const std::optional<Scenario> &scenario :
       {least, differ || !least ? greatest : std::nullopt})
    if (scenario)
      result.runs.push_back(runBlocks(*scenario, differ ? seconds / 2 : seconds) +
                            describeSizes(*scenario));
  return finish();
}

Replayed Replayer::runWitnesses(const std::vector<report::Finding> &findings) {
  for (report::Finding finding : findings) {
    if (finding.status != report::Verdict::Refuted || !finding.witness)
      continue;
    finding.accepted = false;
    // What the launch alone shows has nothing to run, and what was proved has too much.
    const auto check = std::ranges::find(checks::allChecks(), finding.check, &checks::Check::name);
    if (device == verify::Device::Gpu && check != checks::allChecks().end() && check->kind &&
        !showsOnGpu(*check->kind)) {
      result.report.warnings.push_back("a GPU does not show " + finding.check +
                                       ", so that finding stands; replay it without --gpu");
    } else if (finding.confirmed != "proof" && finding.confirmed != "launch") {
      const Scenario scenario = verify::scenarioOf(finding, kernel->signature(), given.bound);
      const Outcome outcome = run(scenario);
      if (!verify::recurs(finding, outcome)) {
        note(outcome, scenario);
        result.runs.push_back("the witness for " + report::describe(finding.location));
        continue;
      }
      finding.confirmed = nameOf(device);
    }
    verify::addFinding(result.report, std::move(finding));
  }
  return finish();
}

Replayed Replayer::finish() {
  report::LaunchReport &report = result.report;
  if (report.verdict == report::Verdict::Refuted)
    std::erase_if(report.findings, [](const report::Finding &finding) {
      return finding.status != report::Verdict::Refuted;
    });
  kernel->complete(report, given);
  return result;
}

} // namespace kcheck::replay

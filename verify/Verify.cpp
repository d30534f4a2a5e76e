#include "verify/Verify.h"

#include "analyzer/frontend/ptx/ReadPtx.h"
#include "analyzer/support/Digest.h"
#include "analyzer/support/Files.h"
#include "analyzer/support/InputError.h"
#include "verify/Findings.h"
#include "verify/Inference.h"
#include "verify/MaxSafe.h"
#include "verify/OpenInputs.h"
#include "verify/Progress.h"
#include "verify/Rivals.h"
#include "verify/SameBug.h"
#include "verify/Searches.h"
#include "verify/Summary.h"
#include "verify/causes/Causes.h"

#include <llvm/ADT/StringExtras.h>

namespace kcheck::verify {
namespace {

using Clock = std::chrono::steady_clock;
using report::Verdict;

/// Files are named by their contents, so that launches that run side by side cannot collide.
void dumpQuery(const std::string &folder, const std::string &kernel, const std::string &script) {
  std::string stem = kernel.substr(0, 64);
  std::ranges::replace_if(stem, [](char c) { return !llvm::isAlnum(c); }, '_');
  inContext("--dump-smt", [&] {
    writeFile(folder + "/" + stem + "-" + digest(script).substr(0, 16) + ".smt2", script);
  });
}

/// Gives each finding the number of operations that it stands for.
void countOperations(const Analysis &analysis, llvm::ArrayRef<const Item *> items,
                     report::LaunchReport &report) {
  std::map<std::pair<SiteKey, Verdict>, unsigned> counts;
  for (const Item *item : failedOperations(analysis))
    ++counts[{siteOf(*item), item->verdict}];
  for (const auto &[item, finding] : llvm::zip_equal(items, report.findings))
    finding.operations = counts[{siteOf(*item), item->verdict}];
}

void keepCertainFaults(Analysis &analysis, OpenInputs &inputs) {
  for (Item &item : analysis.items)
    if (item.verdict == Verdict::Refuted &&
        !inputs.neededBy(item, findingOf(analysis, item)).empty())
      item = {.check = item.check, .obligation = item.obligation, .needsInputs = true};
}

void fillReport(Analysis &analysis, report::LaunchReport &report) {
  const Options &options = analysis.session.options;
  OpenInputs inputs(analysis);
  if (options.quick)
    keepCertainFaults(analysis, inputs);
  const std::vector<const Item *> items = reportedItems(analysis);
  for (const Item *item : items) {
    report::Finding &finding = report.findings.emplace_back(findingOf(analysis, *item));
    if (item->verdict == Verdict::Refuted)
      finding.dependsOn = inputs.neededBy(*item, finding);
  }
  countOperations(analysis, items, report);
  report.exhaustive = options.exhaustive;
  if (!items.empty() && items.front()->verdict == Verdict::Refuted && options.explain) {
    const Progress::Scope stage(options.progress, Progress::Stage::Explaining);
    const std::vector<Explanation> causes = findCauses(analysis, items);
    // Nobody reads hundreds of expression trees, and each costs a pass over the kernel.
    constexpr size_t mostExplained = 32;
    for (const auto &[index, item, finding] : llvm::enumerate(items, report.findings))
      if (index < mostExplained ||
          llvm::is_contained(
              llvm::map_range(causes, [](const Explanation &e) { return e.item; }), item))
        explain(analysis, *item, causes, finding);
  }
  markSameBugs(analysis, items, report.findings);
  if (!options.maxSafe.empty()) {
    const Progress::Scope stage(options.progress, Progress::Stage::FindingMaxSafe);
    report.maxSafe = {options.maxSafe, findMaxSafe(analysis, options.maxSafe)};
  }
  summarise(analysis, report);
  report.vacuous = report.verdict == Verdict::Proved && analysis.reachesNoAccess();
}

/// A guessed launch can show a fault, but never passes a gate.
void leaveUnknown(const Session &session, Reason why, std::string message, std::string hint,
                  report::LaunchReport &report) {
  report.verdict = Verdict::Unknown;
  ++report.obligations.total;
  ++report.obligations.unknown;
  report.findings.push_back({.check = "launch-config",
                             .status = Verdict::Unknown,
                             .message = std::move(message),
                             .location = frontend::locateKernel(session.kernel.source),
                             .hint = std::move(hint),
                             .reason = why.code});
}

/// Runs one check in a session of its own, which cannot change what the others have found.
void checkApart(const Analysis &others, const checks::Check &check, bool searches,
                report::LaunchReport &report) {
  const Session &outer = others.session;
  Options options = outer.options;
  // A repair would be proved of this check alone.
  options.explain &=
      !searches && check.kind == effects::FaultKind::Race && report.verdict == Verdict::Proved;
  Session session{outer.compiled, outer.kernel, options, {&check}};
  session.resources.deadline = outer.resources.deadline;
  session.resources.dump = outer.resources.dump;
  constexpr unsigned searchQueries = 3, searchWork = 15'000;
  session.resources.queriesLeft = searches ? searchQueries : outer.resources.queriesLeft;
  session.searches = searches;
  if (searches)
    session.resources.mostWork = searchWork;
  report::LaunchReport part{.checks = report.checks};
  if (!searches) {
    fillReport(*analyse(session, others.launch), part);
    return absorb(std::move(part), report);
  }
  const Search found = search(session, others, others.launch.grid && others.launch.block);
  if (found.verdict != Verdict::Refuted) {
    (found.verdict == Verdict::Proved ? report.checks : report.notDecided).emplace_back(check.name);
    return;
  }
  std::erase_if(found.analysis->items,
                [](const Item &item) { return item.verdict != Verdict::Refuted; });
  fillReport(*found.analysis, part);
  part.unprovedSites.clear();
  // The search ends at its first fault.
  if (options.exhaustive)
    report.notDecided.emplace_back(check.name);
  absorb(std::move(part), report);
}

using Checks = std::vector<const checks::Check *>;

/// Takes those that it tries out of the list.
void searchAll(const Analysis &others, Checks &searched, report::LaunchReport &report) {
  const Options &options = others.session.options;
  std::erase_if(searched, [&](const checks::Check *check) {
    if (options.quick || (report.verdict == Verdict::Refuted && !options.exhaustive) ||
        others.session.resources.expired())
      return false;
    checkApart(others, *check, true, report);
    return true;
  });
}

void checkStatedLaunch(Session &session, const launch::BoundLaunch &launch, Checks &searched,
                       report::LaunchReport &report) {
  Checks demanded;
  if (!llvm::all_of(session.checks, std::mem_fn(&checks::Check::isSearched))) {
    llvm::copy_if(session.checks, std::back_inserter(demanded),
                  std::mem_fn(&checks::Check::isSearched));
    std::erase_if(session.checks, std::mem_fn(&checks::Check::isSearched));
  }
  const std::unique_ptr<Analysis> analysis = analyse(session, launch);
  fillReport(*analysis, report);
  for (const checks::Check *check : demanded)
    checkApart(*analysis, *check, false, report);
  searchAll(*analysis, searched, report);
}

void checkOpenLaunch(Session &session, const launch::BoundLaunch &launch, Checks &searched,
                     report::LaunchReport &report) {
  Analysis everyLaunch(session, launch);
  everyLaunch.validateLaunch();
  if (everyLaunch.provesAll()) {
    fillReport(everyLaunch, report);
    const std::string open = launch.grid ? "block" : launch.block ? "grid" : "grid and block";
    report.assumptions.insert(report.assumptions.begin(), "any legal " + open);
    searchAll(everyLaunch, searched, report);
    return;
  }
  const auto inferred = inferLaunch(session, launch);
  const auto guessed = inferred ? analyse(session, *inferred) : nullptr;
  const bool isFaulty = guessed && guessed->count(Verdict::Refuted) != 0;
  const std::string doubt = isFaulty ? doubtAbout(*guessed, everyLaunch) : "";
  if (guessed)
    report.inferredLaunch = extentsAsFlags(*inferred);
  if (guessed && doubt.empty()) {
    fillReport(*guessed, report);
    if (report.verdict == Verdict::Proved)
      leaveUnknown(session, reason::guessedLaunch,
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
  if (isFaulty) {
    const report::Finding fault = findingOf(*guessed, *reportedItems(*guessed).front());
    leaveUnknown(session, reason::guessedLaunch,
                 "under the inferred launch, which is a guess: " + fault.message + "; but " + doubt,
                 "state the launch with --grid and --block", report);
    report.findings.back().location = fault.location;
    return;
  }
  leaveUnknown(session, reason::noLaunch,
               "not proved for every launch, and the launch it was written for cannot be inferred",
               "state it with --grid and --block", report);
}

} // namespace

std::vector<CheckInfo> listChecks() {
  std::vector<CheckInfo> list;
  for (const checks::Check &check : checks::allChecks())
    list.push_back({check.name, check.summary, check.advice, check.onByDefault, check.isSearched});
  return list;
}

void validateChecks(const std::vector<std::string> &changes) {
  for (llvm::StringRef name : changes) {
    name.consume_front("-");
    checks::checkNamed(name.str());
  }
}

report::LaunchReport check(CompiledKernel &kernel, launch::Launch launch, const Options &options) {
  const Clock::time_point start = Clock::now();
  const Progress::Scope stage(options.progress, Progress::Stage::Proving);
  Progress::count(options.progress, 0, 0);
  llvm::append_range(launch.checks, options.checks);
  Session session{kernel, kernel.lowered(), options, checks::selectChecks(launch.checks)};
  Checks searched = checks::searchedChecks(launch.checks);
  const CompiledKernel::Launch matched = kernel.bind(std::move(launch));
  const launch::BoundLaunch &bound = matched.bound;
  report::LaunchReport report;
  constexpr double aYear = 3e7;
  session.resources.deadline =
      start + std::chrono::duration_cast<Clock::duration>(
                  std::chrono::duration<double>(std::min(options.timeoutSeconds, aYear)));
  constexpr unsigned quickQueries = 16;
  if (options.quick)
    session.resources.queriesLeft = quickQueries;
  if (!options.dumpSmt.empty())
    session.resources.dump = [&](const std::string &script) {
      dumpQuery(options.dumpSmt, kernel.prepared().name, script);
    };
  if (!options.maxSafe.empty())
    requireDim(bound, options.maxSafe);

  if (bound.grid && bound.block)
    checkStatedLaunch(session, bound, searched, report);
  else
    checkOpenLaunch(session, bound, searched, report);
  for (const checks::Check *check : searched)
    report.notDecided.emplace_back(check->name);
  // Of these, PTX leaves only that the launch's values fit their parameters.
  for (const char *name : {"index-overflow", "inner-subscript"})
    if (frontend::ptx::isFromPtx(kernel.prepared()) && std::erase(report.checks, name) != 0)
      report.notDecided.emplace_back(name);
  if (options.crossCheck)
    report.stages.insert(report.stages.end(),
                         {{"proved again by z3", 0, session.crossChecked},
                          {"too hard for z3 alone", 0, session.notCrossChecked}});
  kernel.complete(report, matched);
  report.seconds = std::chrono::duration<double>(Clock::now() - start).count();
  return report;
}

} // namespace kcheck::verify

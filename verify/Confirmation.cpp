// From a counterexample to a fault that a replay or a proof has shown.

#include "analyzer/support/InputError.h"
#include "analyzer/term/Rewrite.h"
#include "replay/ConcreteLaunch.h"
#include "verify/Analysis.h"
#include "verify/Progress.h"
#include "verify/Scenarios.h"

namespace kcheck::verify {
namespace {

using Evidence = checks::Obligation::Evidence;
using Effort = solver::Solver::Effort;
using Status = solver::Decision::Status;
using report::Verdict;
using Clock = std::chrono::steady_clock;

/// How many replays a search may make.
constexpr size_t mostSearches = 3;

bool isFreeBuffer(const launch::Argument &argument) {
  return argument.kind == launch::Argument::Kind::Buffer && argument.buffer.values.empty() &&
         argument.buffer.contents.empty();
}

bool dependsOnCounter(const model::KernelModel &model, Term value) {
  return llvm::any_of(term::leavesOf(value), [&](Term leaf) {
    const char *code = model.approximations.lookup(leaf).reason.code;
    return code && std::string_view(code) == reason::atomicResult.code;
  });
}

/// That no dim is so small as to leave most threads idle.
Term withRoomyDims(const model::KernelModel &model) {
  constexpr Int roomy = 130;
  term::Terms conditions;
  for (const auto &[name, dim] : model.launch.dims)
    if (dim.is(term::Kind::Variable))
      conditions.push_back(nonNegative(dim - std::min(roomy, dim->range.hi)));
  return allOf(*model.launch.stated->store, conditions);
}

/// That all loops around a point whose values are approximated are in their first iteration.
Term inFirstIterations(const model::KernelModel &model, const model::Point &point) {
  term::Terms conditions;
  for (unsigned at = point.iteration; at != 0; at = model.iterations[at].parent)
    if (const Term first = model.iterations[at].isFirst)
      conditions.push_back(first);
  return allOf(*point.guard->store, conditions);
}

/// That no loop around an obligation is past the given iteration, in a second thread either.
Term inEarlyIteration(const model::KernelModel &model, const Item &item, Int count) {
  const model::Point &point = item.obligation.point;
  term::Terms conditions;
  for (const Term leaf : term::leavesOf(item.obligation.goal))
    if (item.isAbout(effects::FaultKind::Race) && leaf->roles == term::Counter)
      conditions.push_back(nonNegative(-leaf + count));
  for (unsigned at = point.iteration; at != 0; at = model.iterations[at].parent)
    if (const Term own = model.iterations[at].count; !own.isNumber())
      conditions.push_back(nonNegative(-own + count));
  return allOf(*point.guard->store, conditions);
}

/// The solver relates each load from a sorted buffer only to a few others.
bool keepsOrder(const model::KernelModel &model, const replay::Scenario &scenario) try {
  const launch::BoundLaunch &launch = model.launch.launch;
  if (model.store.relateLoads && launch.grid && launch.block)
    const replay::ConcreteLaunch filled(model.launch.signature, launch, scenario);
  return true;
} catch (const InputError &) {
  return false;
}

} // namespace

void Analysis::decide(Item &item, Effort effort) {
  const Progress::Scope stage(session.options.progress, Progress::Stage::Solving);
  solver::Solver &solver = solverFor(item);
  const Term goal = item.obligation.goal;
  const Term guard = item.guard();
  if (item.obligation.evidence == Evidence::Replay)
    for (size_t i = 0; i < witnesses.size(); ++i)
      if (solver.isCounterexample(guard, goal, witnesses[i]) && confirm(item, witnesses[i])) {
        item.stage = solver::Stage::Corners;
        return;
      }

  const solver::Decision decision = solver.search(guard, goal, effort);
  item.stage = decision.stage;
  if (decision.status == Status::Proved)
    item.verdict = Verdict::Proved;
  if (decision.status != Status::Counterexample)
    return;
  item.counterexample = decision.point;
  // Each attempt costs a replay, which a kernel with hundreds of such sites cannot afford.
  const size_t mostRuns = session.options.quick ? 2 : session.searches ? mostSearches : 96;
  if (item.obligation.evidence == Evidence::None || runs.size() >= mostRuns)
    return;

  const auto tryPoint = [&](Term condition, const Assignment &point) {
    for (const Assignment &candidate : {solver.minimise(condition, goal, point), point})
      if (confirm(item, candidate)) {
        witnesses.push_back(candidate);
        return true;
      } else if (session.searches) {
        break;
      }
    return false;
  };
  // Where a loop's values are approximated, only its first iteration is sure to be real.
  if (const Term first = both(guard, inFirstIterations(*model, item.obligation.point));
      first != guard)
    if (const solver::Decision exact = solver.search(first, goal, Effort::Brief);
        exact.status == Status::Counterexample && tryPoint(first, exact.point))
      return;
  if (tryPoint(guard, decision.point) || refutesInThread(item))
    return;
  // A value may matter only to threads that the least sizes give no work, and a counter needs them.
  if (const Term roomy = both(guard, withRoomyDims(*model));
      (item.check->isSearched || dependsOnCounter(*model, goal)) && roomy != guard)
    if (const solver::Decision busy = solver.search(roomy, goal, Effort::Brief);
        busy.status == Status::Counterexample && tryPoint(roomy, busy.point))
      return;
  // A counter that can wrap is only known to be real in the first few iterations.
  for (const Int count : {1, 2}) {
    const Term early = both(guard, inEarlyIteration(*model, item, count));
    if (early == guard)
      break;
    if (const solver::Decision soon = solver.search(early, goal, Effort::Brief);
        soon.status == Status::Counterexample && tryPoint(early, soon.point))
      return;
  }
  // The fault may need sizes or contents that the approximations let the witness do without.
  for (const Assignment &other : solver.otherCorners(guard, goal))
    if (confirm(item, other))
      return;
  if (item.obligation.evidence != Evidence::Replay || session.searches || session.options.quick ||
      session.options.replay == Options::Replay::Off)
    return;
  const Term formula = both(guard, ~goal);
  for (const Assignment &point : {solver.minimise(guard, goal, decision.point), decision.point})
    for (const replay::Scenario &steered :
         steeringLoops(*model, scenarioOf(*model, item, formula, point), formula, point))
      if (replayShows(item, steered)) {
        item.verdict = Verdict::Refuted;
        item.counterexample.reset();
        return;
      }
}

bool Analysis::confirm(Item &item, const Assignment &point) {
  if (item.obligation.evidence != Evidence::Launch && !replayConfirms(item, point) &&
      !demonstrate(item, point))
    return false;
  item.verdict = Verdict::Refuted;
  item.counterexample = point;
  return true;
}

bool Analysis::replayConfirms(Item &item, const Assignment &point) {
  Term formula = both(item.guard(), ~item.obligation.goal);
  const bool exact = (formula->roles & term::Approximation) == 0;
  // A value that a loop carries may start as an element of a buffer.
  term::Evaluator evaluate;
  evaluate.reset(point);
  if (const Term first = inFirstIterations(*model, item.obligation.point);
      !exact && evaluate.holds(first))
    formula = both(formula, first);
  replay::Scenario scenario = scenarioOf(*model, item, formula, point);
  if (session.options.replay == Options::Replay::Off) {
    item.scenario = scenario;
    // The obligations of what only a replay seeks ask for more than that there is no fault.
    return exact && !session.searches && !scenario.sought && keepsOrder(*model, scenario);
  }
  if (session.searches) {
    scenario.onlyHarmfulRaces = true;
    scenario.contents.clear();
    replay::Scenario anyContents = scenario;
    anyContents.unknownContents = true;
    Item twin = item;
    return replayShows(twin, scenario) && replayShows(item, anyContents) &&
           replayShows(item, scenario);
  }
  using Fill = replay::Scenario::Fill;
  llvm::SmallVector<Fill, 4> fills{Fill::NearestZero};
  if (llvm::any_of(model->views, [](const model::View &view) { return !view.values.empty(); }))
    fills.append({Fill::Greatest, Fill::Least});
  // A counter that threads share may grow only if the others' data passes the same test.
  if (!exact && (item.guard()->roles & term::Contents) != 0)
    fills.push_back(Fill::One);
  // The start of a search for the greatest element survives only if nothing beats it.
  if (!exact && !session.options.quick && !item.check->isSearched &&
      llvm::any_of(model->launch.launch.arguments, isFreeBuffer))
    fills.append({Fill::Lowest, Fill::Nan});
  const auto showsIt = [&](const replay::Scenario &each) { return replayShows(item, each); };
  return llvm::any_of(fills,
                      [&](Fill fill) {
                        replay::Scenario filled = scenario;
                        filled.fill = fill;
                        if (fill >= Fill::Lowest)
                          filled.contents.clear();
                        return showsIt(filled);
                      }) ||
         (item.isAbout(effects::FaultKind::EndlessLoop) &&
          llvm::any_of(withSpecialFloats(*model, scenario, point), showsIt));
}

bool Analysis::demonstrate(Item &item, const Assignment &point) {
  if (!item.obligation.demonstrate)
    return false;
  term::Evaluator evaluate;
  evaluate.reset(point);
  const auto proves = [&](Term guard, Term goal) {
    return threadSolver.prove(guard, goal) ||
           threadSolver.search(guard, goal, Effort::Brief).status == Status::Proved;
  };
  try {
    item.demonstrated = item.obligation.demonstrate(std::ref(evaluate), proves);
  } catch (const IntOverflow &) {
    return false;
  }
  if (item.demonstrated) {
    item.scenario = scenarioOf(*model, item, model->store.truth(true), point);
    item.fault.reset();
  }
  return item.demonstrated.has_value();
}

bool Analysis::replayShows(Item &item, const replay::Scenario &scenario) {
  const Progress::Scope stage(session.options.progress, Progress::Stage::Replaying);
  auto run = llvm::find_if(runs, [&](const auto &done) { return sameRun(done.first, scenario); });
  // The earlier run may have been on a GPU.
  if (deviceFor(item) != session.options.device() && !scenario.sought && !session.searches)
    run = runs.end();
  if (run == runs.end()) {
    // The run that makes a fault certain is always worth making.
    const bool hasRunOut =
        llvm::any_of(runs, [](const auto &done) { return done.second.stopped.ends_with("steps"); });
    if (session.resources.expired() || (session.searches && !scenario.unknownContents &&
                                        (hasRunOut || runs.size() >= mostSearches)))
      return false;
    const Clock::time_point start = Clock::now();
    // A kernel that has used up one run's steps is likely to loop for ever in the others too.
    constexpr uint64_t fewSteps = 1'000'000;
    replay::Scenario limited = scenario;
    if (session.searches)
      limited.steps = 2 * fewSteps;
    else if (hasRunOut)
      limited.steps = fewSteps;
    else if (session.options.quick)
      limited.steps = 20 * fewSteps;
    runs.emplace_back(scenario, session.compiled.replay(deviceFor(item), launch, limited));
    // A replay counts its steps only against their limit.
    constexpr uint64_t workPerRun = 5'000;
    session.resources.work += workPerRun;
    session.replaySeconds += std::chrono::duration<double>(Clock::now() - start).count();
    run = runs.end() - 1;
  }
  item.replayStopped = run->second.stopped;
  for (const replay::Fault &fault : run->second.faults)
    if (shows(*model, fault, item)) {
      item.scenario = scenario;
      item.fault = fault;
      return true;
    }
  return false;
}

/// A fault that a replay met on its way is real, whatever it was looking for.
void Analysis::adoptOtherFaults() {
  for (const auto &[scenario, outcome] : runs)
    for (const replay::Fault &fault : outcome.faults) {
      Item *best = nullptr;
      for (Item &item : items)
        if (shows(*model, fault, item) &&
            (!best || item.verdict == Verdict::Refuted ||
             (item.verdict == Verdict::Unknown && best->verdict == Verdict::Proved)))
          best = &item;
      if (!best || best->verdict == Verdict::Refuted)
        continue;
      // What ends such a wait may be missing from the replay.
      if (fault.kind == effects::FaultKind::EndlessLoop &&
          best->obligation.evidence == Evidence::None)
        continue;
      best->verdict = Verdict::Refuted;
      best->stage = solver::Stage::Corners;
      best->counterexample.reset();
      best->scenario = scenario;
      best->fault = fault;
    }
}

} // namespace kcheck::verify

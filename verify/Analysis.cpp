#include "verify/Analysis.h"

#include "analyzer/model/Build.h"
#include "analyzer/model/Handovers.h"
#include "analyzer/support/InputError.h"
#include "analyzer/term/Rewrite.h"
#include "verify/Patience.h"
#include "verify/Progress.h"

#include <llvm/Support/SaveAndRestore.h>

namespace kcheck::verify {
namespace {

using Evidence = checks::Obligation::Evidence;
using Effort = solver::Solver::Effort;
using Status = solver::Decision::Status;
using report::Verdict;
using Clock = std::chrono::steady_clock;

double secondsSince(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

std::unique_ptr<model::KernelModel> buildModel(Session &session, const launch::BoundLaunch &launch,
                                               model::ModelOptions options) {
  const Progress::Scope stage(session.options.progress, Progress::Stage::Modelling);
  const Clock::time_point start = Clock::now();
  options.followStores =
      llvm::any_of(session.checks, [](const checks::Check *check) { return check->followsStores; });
  model::Built built =
      model::buildBefore(session.resources.deadline, session.kernel, launch, options);
  session.resources.bookTerms(built.terms);
  session.modelSeconds += secondsSince(start);
  return std::move(built.model);
}

/// Whether a fault there would hardly be certain.
bool dependsOnData(const model::KernelModel &model, const Item &item) {
  return llvm::any_of(term::leavesOf({item.guard(), item.obligation.goal}), [&](Term leaf) {
    const model::Approximation origin = model.approximations.lookup(leaf);
    // What stands at a branch is a loop's value, or a condition that guards nothing.
    return (leaf->roles & term::Contents) != 0 ||
           (origin.site && !origin.site->isTerminator() &&
            std::string_view(origin.reason.code) != reason::loopValue.code);
  });
}

/// A loop that waits for other threads can be certain to hang, if the launch says how flags start.
bool mayPollKnownFlags(const model::KernelModel &model, const Item &item) {
  return item.isAbout(effects::FaultKind::EndlessLoop) &&
         llvm::any_of(model.views, [&](const model::View &view) {
           return model.written.contains(model.objects[view.object].storage);
         });
}

size_t undecidedOperations(const Analysis &analysis) {
  return std::ranges::count(failedOperations(analysis), Verdict::Unknown, &Item::verdict);
}

/// The launch with the range of each buffer of integers in place of its listed contents.
std::optional<launch::BoundLaunch> withContentsAsRanges(launch::BoundLaunch launch) {
  bool changed = false;
  for (launch::Argument &argument : launch.arguments) {
    launch::Buffer &buffer = argument.buffer;
    term::Interval held{1, 0};
    for (const launch::Expr &value : llvm::make_second_range(buffer.contents))
      held = hull(held, value.op == launch::Expr::Op::Number ? term::Interval::point(value.number)
                                                             : term::Interval());
    if (held.empty() || !held.bounded() || buffer.element.kind == launch::ElementType::Kind::Float)
      continue;
    buffer.contents.clear();
    buffer.values = {{launch::Expr::of(held.lo), launch::Expr::of(held.hi)}};
    changed = true;
  }
  return changed ? std::optional(std::move(launch)) : std::nullopt;
}

/// Listed contents become trees of choices, which hide that a loop steps from one element to the
/// next. What holds for all contents within their ranges holds for these too.
bool isProvedByRanges(const Analysis &analysis) {
  if (llvm::none_of(analysis.model->iterations,
                    [](const model::Iteration &iteration) { return bool(iteration.isFirst); }))
    return false;
  const auto relaxed = withContentsAsRanges(analysis.launch);
  return relaxed && Analysis(analysis.session, *relaxed).provesAll();
}

} // namespace

term::Terms varyingLeaves(Term term, bool withinLoads) {
  term::Terms leaves = term::leavesOf(term, withinLoads);
  llvm::erase_if(leaves, std::mem_fn(&Term::isLaunchConstant));
  return leaves;
}

SiteKey siteOf(const Item &item) {
  const checks::Obligation &obligation = item.obligation;
  if (item.fault && item.fault->otherSite)
    return {item.check, frontend::locate(*item.fault->site), obligation.object, ""};
  return {item.check,
          obligation.point.site ? frontend::locate(*obligation.point.site) : SourceLocation{},
          obligation.object, obligation.claim};
}

OperationKey operationOf(const Item &item) {
  const checks::Obligation &obligation = item.obligation;
  // Each obligation about a race is about a pair of its own.
  if (item.isAbout(effects::FaultKind::Race))
    return {siteOf(item), &item, 0};
  return {siteOf(item), obligation.point.site, obligation.access ? obligation.access->index : 0};
}

Analysis::Analysis(Session &session, launch::BoundLaunch bound, const model::ModelOptions &options)
    : session(session), launch(std::move(bound)), model(buildModel(session, launch, options)),
      launchProver(model->launch.stated), threadSolver(model->prover, session.resources),
      launchSolver(launchProver, session.resources) {
  collect(0);
}

Analysis::Analysis(Session &session, const Analysis &finished)
    : session(session), launch(finished.launch), model(finished.model),
      launchProver(model->launch.stated), threadSolver(model->prover, session.resources),
      launchSolver(launchProver, session.resources) {
  collect(model->gaps.size());
}

void Analysis::collect(size_t firstGap) {
  const auto add = [&](const checks::Check *check, auto source) {
    checks::Obligations obligations{.isSearch = session.searches};
    source(*model, obligations);
    for (checks::Obligation &obligation : obligations.open)
      items.push_back({check, std::move(obligation)});
    plainlyTrue += obligations.plainlyTrue;
    for (std::string &assumption : obligations.assumptions)
      if (!llvm::is_contained(assumptions, assumption))
        assumptions.push_back(std::move(assumption));
  };
  const Clock::time_point start = Clock::now();
  try {
    for (const checks::Check *check : session.checks)
      add(check, check->collect);
  } catch (const IntOverflow &) {
    model->gaps.push_back(
        {{nullptr, model->store.truth(true)}, reason::tooLarge, "a size grows beyond 126 bits"});
  }
  const size_t before = items.size();
  add(session.checks.front(), checks::collectGaps);
  items.erase(items.begin() + before, items.begin() + before + firstGap);
  session.modelSeconds += secondsSince(start);
}

bool Analysis::isSatisfiable() {
  const Term always = model->store.truth(true);
  return model->launch.stated.isTrue() ||
         launchSolver.search(always, ~always, Effort::Thorough).status == Status::Counterexample;
}

void Analysis::validateLaunch() {
  const Term always = model->store.truth(true);
  if (!model->launch.stated.isTrue()) {
    const Status status = launchSolver.search(always, ~always, Effort::Thorough).status;
    if (status == Status::Proved)
      throw InputError("the launch contradicts itself: no values of its dims and scalars satisfy "
                       "their ranges and all its assumptions");
    if (status == Status::Unknown)
      items.push_back({session.checks.front(),
                       {.point = {nullptr, always},
                        .goal = ~always,
                        .claim = "no dims were found that satisfy the launch's assumptions, so a "
                                 "proof might be about nothing",
                        .reason = reason::solverGaveUp}});
  }
  for (const auto &[expr, divisor] : model->launch.divisors)
    if (!launchSolver.prove(always, ~isZero(divisor)) &&
        launchSolver.search(always, ~isZero(divisor), Effort::Thorough).status != Status::Proved)
      throw InputError("'" + toString(expr) +
                       "' may divide by zero; narrow the range of its divisor");
}

solver::Solver &Analysis::solverFor(const Item &item) {
  return item.obligation.evidence == Evidence::Launch ? launchSolver : threadSolver;
}

bool Analysis::proveCheaply(Item &item) {
  const checks::Obligation &obligation = item.obligation;
  solver::Solver &solver = solverFor(item);
  const Term easier = obligation.sufficient ? obligation.sufficient : obligation.goal;
  if (!easier.isTrue() && obligation.evidence != Evidence::Launch && session.resources.expired())
    return false;
  // The other stages are slow on what a sorting network builds, and most of it folds in a thread.
  if (!easier.isTrue() && !model->handovers->byVariable.empty() &&
      model::isLarge({item.guard(), easier}) && provesInEachThread(item))
    return true;
  std::optional<solver::Stage> stage = solver.prove(obligation.point.guard, easier);
  if (!stage && obligation.narrower)
    stage = solver.prove(item.guard(), easier);
  if (!stage)
    return provesInEachThread(item);
  item.verdict = Verdict::Proved;
  item.stage = *stage;
  if (session.options.crossCheck)
    crossCheck(item, item.guard(), obligation.goal);
  return true;
}

void Analysis::crossCheck(const Item &item, Term guard, Term goal) {
  const solver::Decision second = solverFor(item).askZ3(guard, goal);
  if (second.status == Status::Counterexample)
    throw std::logic_error("Z3 refutes what the stage '" + std::string(nameOf(item.stage)) +
                           "' proved: " + item.obligation.claim);
  ++(second.status == Status::Proved ? session.crossChecked : session.notCrossChecked);
}

bool Analysis::provesAll(Effort effort) {
  return std::ranges::all_of(items, [&](Item &item) {
    if (item.verdict != Verdict::Proved && session.resources.exhausted())
      return false;
    if (item.verdict == Verdict::Proved || proveCheaply(item))
      return true;
    const Status status = solverFor(item).search(item.guard(), item.obligation.goal, effort).status;
    item.verdict = status == Status::Proved ? Verdict::Proved : Verdict::Unknown;
    failedExactly =
        status == Status::Counterexample &&
        ((item.guard()->roles | item.obligation.goal->roles) & term::Approximation) == 0;
    return status == Status::Proved;
  });
}

bool Analysis::reachesNoAccess() {
  const Term never = model->store.truth(false);
  // The first thread nearly always gets to one, which costs no search.
  const auto isPlainlyReached = [&](const model::Access &access) {
    return threadSolver.isCounterexample(access.point.guard, never, {});
  };
  return llvm::none_of(model->accesses, isPlainlyReached) &&
         llvm::all_of(model->accesses, [&](const model::Access &access) {
           return threadSolver.prove(access.point.guard, never) ||
                  threadSolver.search(access.point.guard, never, Effort::Brief).status ==
                      Status::Proved;
         });
}

size_t Analysis::count(Verdict verdict) const {
  return std::ranges::count(items, verdict, &Item::verdict);
}

void Analysis::decideAll() {
  std::vector<Item *> open;
  // Where an access may leave its storage, much work on its view is likely to be in vain.
  const auto isPutOff = [&](const Item &item) {
    return item.isAbout(effects::FaultKind::OutsideView) && !session.options.quick &&
           !session.options.exhaustive && !open.empty() &&
           !open.front()->isAbout(effects::FaultKind::OutsideView);
  };
  size_t done = 0;
  for (Item &item : items) {
    Progress::count(session.options.progress, done, items.size());
    if (isPutOff(item) || !proveCheaply(item))
      open.push_back(&item);
    else
      ++done;
  }
  if (session.options.quick)
    return decideQuickly(open);

  // Unless all is wanted, the dear stages are for kernels in which the others find no fault.
  const bool exhaustive = session.options.exhaustive;
  const auto keyOf = [&](const Item &item) {
    return exhaustive ? operationOf(item) : OperationKey{siteOf(item), nullptr, 0};
  };
  std::set<OperationKey> refuted;
  int viewsAfterFault = 2, vainSearchesAfterFault = 8;
  // An unrolled loop repeats an operation, and with it the failure.
  constexpr unsigned mostFailures = 4;
  std::map<std::pair<OperationKey, Effort>, unsigned> failures;
  Patience patience;
  solver::Resources &resources = session.resources;
  for (const Effort effort : {Effort::Brief, Effort::Thorough})
    for (Item *item : open) {
      const bool skipsDearStages = item->counterexample || (!exhaustive && !refuted.empty());
      if (item->verdict != Verdict::Unknown || refuted.contains(keyOf(*item)) ||
          (effort == Effort::Thorough && skipsDearStages))
        continue;
      if (effort == Effort::Brief && isPutOff(*item) &&
          ((!refuted.empty() && --viewsAfterFault < 0) || proveCheaply(*item)))
        continue;
      unsigned &failed = failures[{operationOf(*item), effort}];
      if (failed == mostFailures && !exhaustive)
        continue;
      const uint64_t before = resources.work;
      const llvm::SaveAndRestore limit(
          resources.workLimit, exhaustive
                                   ? resources.workLimit
                                   : resources.limitAfter(patience.allowanceFor(*item, effort)));
      Progress::count(session.options.progress, done, items.size());
      if (vainSearchesAfterFault > 0)
        decide(*item, effort);
      done += item->verdict != Verdict::Unknown;
      patience.noteAttempt(*item, effort, resources.work - before);
      failed +=
          item->verdict == Verdict::Unknown && (item->counterexample || effort == Effort::Thorough);
      if (item->verdict == Verdict::Refuted)
        refuted.insert(keyOf(*item));
      else if (!exhaustive && !refuted.empty())
        --vainSearchesAfterFault;
    }
  adoptOtherFaults();
}

void Analysis::decideQuickly(const std::vector<Item *> &open) {
  bool needsChecks = false;
  for (Item *item : open) {
    if (!dependsOnData(*model, *item)) {
      decide(*item, Effort::Brief);
    } else if (!needsChecks && solverFor(*item)
                                       .search(item->guard(), item->obligation.goal, Effort::Brief)
                                       .status == Status::Proved) {
      item->verdict = Verdict::Proved;
      item->stage = solver::Stage::Z3;
    } else {
      item->needsInputs = true;
    }
    if (item->verdict == Verdict::Refuted)
      break;
    // One more check at run time costs less than a solver.
    if (item->verdict == Verdict::Unknown) {
      needsChecks = true;
      session.resources.queriesLeft = 0;
    }
  }
  adoptOtherFaults();
}

bool Analysis::provesAllCheaply() {
  constexpr unsigned mostFailures = 8;
  unsigned failures = 0;
  for (Item &item : items)
    if (!proveCheaply(item) && ++failures == mostFailures)
      break;
  return failures == 0;
}

bool Analysis::findsCertainFault() {
  // A scalar that the launch leaves open is as particular as what a buffer holds.
  const auto isOpen = [](Term term) { return (term->roles & term::Scalar) != 0; };
  if (llvm::any_of(model->accesses, [&](const model::Access &access) {
        return isOpen(access.point.guard) || isOpen(access.offset);
      }))
    return false;
  unsigned triesLeft = 16;
  for (Item &item : items) {
    if (item.verdict != Verdict::Unknown || item.obligation.evidence == Evidence::None ||
        isOpen(item.guard()) ||
        (dependsOnData(*model, item) && !item.obligation.demonstrate &&
         !mayPollKnownFlags(*model, item)))
      continue;
    decide(item, Effort::Brief);
    if (item.verdict == Verdict::Refuted || --triesLeft == 0)
      break;
  }
  return count(Verdict::Refuted) != 0;
}

void Analysis::searchSmallLaunch() {
  const auto open = llvm::find_if(items, [](const Item &item) {
    return item.verdict == Verdict::Unknown && item.counterexample &&
           item.obligation.evidence != Evidence::None;
  });
  if (open == items.end() || session.resources.expired() ||
      llvm::all_of(model->launch.dims, [](const auto &dim) { return dim.second.isNumber(); }))
    return;
  term::Evaluator evaluate;
  evaluate.reset(
      solverFor(*open).minimise(open->guard(), open->obligation.goal, *open->counterexample));
  launch::BoundLaunch pinned = launch;
  for (auto [dim, size] : llvm::zip_equal(pinned.dims, model->launch.dims))
    dim.range.min = dim.range.max = launch::Expr::of(evaluate(size.second));

  Analysis small(session, std::move(pinned), {.unrollShortLoops = true});
  small.decideAll();
  llvm::append_range(runs, small.runs);
  adoptOtherFaults();
}

std::vector<const Item *> failedOperations(const Analysis &analysis) {
  std::vector<const Item *> failed;
  std::set<OperationKey> seen;
  for (const Verdict verdict : {Verdict::Refuted, Verdict::Unknown})
    for (const Item &item : analysis.items)
      if (item.verdict == verdict && seen.insert(operationOf(item)).second)
        failed.push_back(&item);
  return failed;
}

std::unique_ptr<Analysis> analyse(Session &session, const launch::BoundLaunch &launch) {
  auto summarised = std::make_unique<Analysis>(session, launch);
  const size_t obligations = summarised->items.size();
  summarised->validateLaunch();
  if (summarised->items.size() == obligations && isProvedByRanges(*summarised)) {
    for (Item &item : summarised->items) {
      item.verdict = Verdict::Proved;
      item.stage = solver::Stage::Bounds;
    }
    return summarised;
  }
  summarised->decideAll();
  const auto isSettled = [&](const Analysis &analysis) {
    return analysis.count(Verdict::Unknown) == 0 || analysis.count(Verdict::Refuted) != 0;
  };
  const bool wantsMore = session.options.exhaustive && undecidedOperations(*summarised) != 0;
  if ((isSettled(*summarised) && !wantsMore) || !summarised->model->hasShortLoops ||
      std::ranges::any_of(summarised->items, &Item::needsInputs) || session.resources.expired())
    return summarised;
  auto unrolled =
      std::make_unique<Analysis>(session, launch, model::ModelOptions{.unrollShortLoops = true});
  unrolled->validateLaunch();
  unrolled->decideAll();
  if (isSettled(*summarised))
    return undecidedOperations(*unrolled) < undecidedOperations(*summarised) &&
                   unrolled->count(Verdict::Refuted) != 0
               ? std::move(unrolled)
               : std::move(summarised);
  if (isSettled(*unrolled))
    return unrolled;
  // It would unroll all those loops again.
  constexpr unsigned mostTerms = 100'000;
  if (unrolled->model->store.nodeCount() <= mostTerms)
    summarised->searchSmallLaunch();
  return summarised;
}

bool isProved(Session &session, const launch::BoundLaunch &launch, Effort effort) {
  try {
    Analysis summarised(session, launch);
    return summarised.provesAll(effort) ||
           (summarised.model->hasShortLoops && !summarised.failedExactly &&
            Analysis(session, launch, {.unrollShortLoops = true}).provesAll(effort));
  } catch (const InputError &) {
    return false;
  }
}

} // namespace kcheck::verify

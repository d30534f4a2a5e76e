// Obligations about values that threads hand to each other, for one thread of a block at a time.

#include "analyzer/model/WholeBlock.h"
#include "analyzer/solver/Enumerate.h"
#include "analyzer/term/Rewrite.h"
#include "verify/Analysis.h"

namespace kcheck::verify {

model::WholeBlock *Analysis::blockFor(const Item &item) {
  // The other checks speak of two threads, or of two moments, with one set of variables.
  if (item.check->isSearched || item.isAbout(effects::FaultKind::BarrierDivergence) ||
      item.isAbout(effects::FaultKind::WarpDivergence) ||
      item.obligation.evidence == checks::Obligation::Evidence::Launch ||
      model::fixedThreadCount(model->launch) == 0)
    return nullptr;
  const unsigned iteration = summarisedAround(*model, item.obligation.point.iteration);
  std::shared_ptr<model::WholeBlock> &block = blocks[iteration];
  if (!block)
    block = std::make_shared<model::WholeBlock>(*model, iteration);
  // An exact exchange leaves choices by the thread's index.
  const Term guard = item.guard(), goal = item.obligation.goal;
  return solver::choosesByThread(goal) || solver::choosesByThread(guard) ||
                 block->follows({guard, goal})
             ? block.get()
             : nullptr;
}

bool Analysis::provesInEachThread(Item &item) {
  constexpr size_t mostFailures = 6;
  model::WholeBlock *block = failingThreads.size() < mostFailures && !failingThreads.contains(&item)
                                 ? blockFor(item)
                                 : nullptr;
  if (!block)
    return false;
  const checks::Obligation &obligation = item.obligation;
  const auto holdsIn = [&](unsigned thread) {
    const Term goal =
        block->in(thread, obligation.sufficient ? obligation.sufficient : obligation.goal);
    if (goal.isTrue())
      return true;
    const Term guard = block->in(thread, item.guard());
    if (session.resources.expired() || !model->prover.proves(guard, goal))
      return false;
    if (session.options.crossCheck && thread == 0)
      crossCheck(item, guard, block->in(thread, obligation.goal));
    return true;
  };
  // The last thread and the first are the likeliest to fail.
  const unsigned threads = block->threadCount();
  for (unsigned turn = 0; turn < threads; ++turn) {
    const unsigned thread = (turn + threads - 1) % threads;
    try {
      if (holdsIn(thread))
        continue;
    } catch (const IntOverflow &) { // NOLINT(bugprone-empty-catch): nothing is proved.
    }
    failingThreads[&item] = thread;
    return false;
  }
  item.verdict = report::Verdict::Proved;
  item.stage = solver::Stage::Enumeration;
  return true;
}

bool Analysis::refutesInThread(Item &item) {
  const auto failing = failingThreads.find(&item);
  model::WholeBlock *block = failing != failingThreads.end() ? blockFor(item) : nullptr;
  if (!block)
    return false;
  const unsigned thread = failing->second;
  try {
    Item exact = item;
    checks::Obligation &obligation = exact.obligation;
    term::Terms conditions{block->in(thread, item.guard())};
    for (const auto &[index, value] : indicesOf(model->launch, thread))
      conditions.push_back(isZero(index - value));
    obligation.point.guard = allOf(model->store, conditions);
    obligation.narrower = {};
    obligation.goal = block->in(thread, obligation.goal);
    const solver::Decision found =
        threadSolver.search(exact.guard(), obligation.goal, solver::Solver::Effort::Brief);
    if (found.status != solver::Decision::Status::Counterexample)
      return false;
    const Assignment point = threadSolver.minimise(exact.guard(), obligation.goal, found.point);
    if (!confirm(exact, point))
      return false;
    // Explanations evaluate the model's own terms.
    term::Evaluator evaluate;
    evaluate.reset(point);
    for (const Term leaf : term::leavesOf({item.guard(), item.obligation.goal}))
      (*exact.counterexample)[leaf] = evaluate(block->in(thread, leaf));
    exact.obligation = item.obligation;
    item = std::move(exact);
    return true;
  } catch (const IntOverflow &) {
    return false;
  }
}

} // namespace kcheck::verify

#include "analyzer/solver/Solver.h"

#include "analyzer/solver/Enumerate.h"
#include "analyzer/term/LoadFacts.h"
#include "analyzer/term/Rewrite.h"

namespace kcheck::solver {
namespace {

using term::Kind;
using Status = Decision::Status;
using Clock = std::chrono::steady_clock;

// Z3 does some millions of its units of work a second.
constexpr unsigned smallBudget = 600'000, largeBudget = 6'000'000;
constexpr uint64_t smallEnumeration = 200'000, largeEnumeration = 40'000'000;
// The weights in Resources::work.
constexpr uint64_t workPerTerm = 8, evaluationsPerWork = 50, z3UnitsPerWork = 2;

/// A kernel's obligations resemble each other, and Z3 is slowest where it fails. So failures shrink
/// the budgets, which bounds the work that a launch can waste. Success costs nothing.
unsigned briefBudgetAfter(unsigned failures) {
  return failures < 2 ? smallBudget : failures < 6 ? smallBudget / 4 : smallBudget / 32;
}
unsigned largeBudgetAfter(unsigned failures) {
  return failures == 0 ? largeBudget : failures == 1 ? largeBudget / 6 : 0;
}

/// What Z3 spends on taking a query in, which its own limit does not count.
uint64_t intakeOf(const Smt::Query &query, Smt::Theory theory) {
  constexpr uint64_t perNode = 64, perFloatCircuit = 16'000;
  uint64_t work = 0;
  term::visit(query.facts, [&](Term part) {
    work += part.is(Kind::Float) && theory == Smt::Theory::BitVectors ? perFloatCircuit : perNode;
    return true;
  });
  return work;
}

/// The ways in which a goal can fail, each a conjunction as far as that is cheap to arrange.
Terms waysToFail(Term goal) {
  const Term failure = ~goal;
  if (failure.is(Kind::Or))
    return Terms(failure->operands);
  const Terms parts = conjuncts(failure);
  const auto *open = llvm::find_if(parts, [](Term part) { return part.is(Kind::Or); });
  if (open == parts.end() || (*open)->operands.size() > 4)
    return {failure};
  Terms ways;
  for (const Term option : (*open)->operands)
    ways.push_back(both(failure, option));
  return ways;
}

bool mentions(llvm::ArrayRef<Term> roots, std::initializer_list<Kind> kinds) {
  bool found = false;
  term::visit(roots, [&](Term part) { return !(found |= llvm::is_contained(kinds, part->kind)); });
  return found;
}

/// The theories worth a brief try, the likelier first.
llvm::SmallVector<Smt::Theory, 2> theoriesFor(const Smt::Query &query) {
  if (mentions(query.facts, {Kind::BitXor}) && !mentions(query.facts, {Kind::Product}))
    return {Smt::Theory::BitVectors, Smt::Theory::Integers};
  if (mentions(query.facts, {Kind::BitAnd, Kind::BitOr, Kind::BitXor, Kind::Pow2}))
    return {Smt::Theory::Integers, Smt::Theory::BitVectors};
  return {Smt::Theory::Integers};
}

} // namespace

void Resources::bookTerms(uint64_t count) { work += count * workPerTerm; }

template <typename Work>
auto Solver::timed(Stage stage, Work work) {
  const Clock::time_point start = Clock::now();
  const term::Store &store = *prover.given()->store;
  const uint64_t terms = store.nodeCount(), evaluations = evaluate.work();
  decltype(work()) result{};
  try {
    result = work();
  } catch (const IntOverflow &) {
    result = {};
  }
  resources.bookTerms(store.nodeCount() - terms);
  resources.work += (evaluate.work() - evaluations) / evaluationsPerWork;
  resources.seconds[static_cast<size_t>(stage)] +=
      std::chrono::duration<double>(Clock::now() - start).count();
  return result;
}

const char *nameOf(Stage stage) {
  constexpr const char *names[stageCount] = {"normal form", "ranges",  "symbolic bounds",
                                             "enumeration", "corners", "z3"};
  return names[static_cast<size_t>(stage)];
}

std::optional<Stage> Solver::prove(Term guard, Term goal) {
  if (goal.isTrue() || guard.isFalse())
    return Stage::NormalForm;
  if (timed(Stage::Ranges, [&] { return prover.provesByRanges(guard, goal); }))
    return Stage::Ranges;
  if (resources.expired())
    return std::nullopt;
  if (timed(Stage::Enumeration, [&] {
        return choosesByThread(goal.isFalse() ? guard : goal) &&
               holdsInEachThread(guard, goal, *prover.under(guard));
      }))
    return Stage::Enumeration;
  if (timed(Stage::Bounds, [&] { return prover.proves(guard, goal); }))
    return Stage::Bounds;
  if (timed(Stage::Bounds, [&] {
        const auto split = rounds.split(guard, goal);
        return split && prover.proves(split->guard, split->goal);
      }))
    return Stage::Bounds;
  if (enumerate(guard, goal, smallEnumeration))
    return Stage::Enumeration;
  return std::nullopt;
}

bool Solver::enumerate(Term guard, Term goal, uint64_t budget) {
  return timed(Stage::Enumeration, [&] {
    const auto context = prover.under(guard);
    return holdsEverywhere(context->simplify(goal), *context, evaluate, budget);
  });
}

bool Solver::isCounterexample(Term guard, Term goal, const Assignment &point) {
  evaluate.reset(point);
  return evaluate.holds(~goal) && evaluate.holds(withLoadFacts(guard, goal)) &&
         evaluate.holds(prover.given()) && loadsAgree(evaluate, term::leavesOf({guard, goal}));
}

std::optional<Assignment> Solver::sample(Term guard, Term goal, unsigned rounds) {
  return timed(Stage::Corners, [&]() -> std::optional<Assignment> {
    constexpr size_t mostWays = 8;
    const Terms ways = waysToFail(goal);
    const uint64_t start = evaluate.work();
    for (const Term way : llvm::ArrayRef(ways).take_front(mostWays)) {
      if (resources.expired() ||
          resources.work + (evaluate.work() - start) / evaluationsPerWork >= resources.workLimit)
        break;
      term::Context context(*prover.under(guard), way);
      if (context.contradictory())
        continue;
      Sampler sampler(allOf(*goal->store, {prover.given(), guard, way}), context, evaluate);
      if (auto point = sampler.search(rounds))
        return point;
    }
    return std::nullopt;
  });
}

std::vector<Assignment> Solver::otherCorners(Term guard, Term goal) {
  guard = withLoadFacts(guard, goal);
  return timed(Stage::Corners, [&] {
    std::vector<Assignment> points;
    if (((guard->roles | goal->roles) & term::Approximation) == 0 || resources.exhausted())
      return points;
    const Terms ways = waysToFail(goal);
    for (const Term way : llvm::ArrayRef(ways).take_front(2)) {
      term::Context context(*prover.under(guard), way);
      if (context.contradictory())
        continue;
      Sampler sampler(allOf(*goal->store, {prover.given(), guard, way}), context, evaluate);
      for (const unsigned round : {0, 2, 8})
        if (sampler.runRound(round))
          points.push_back(evaluate.point());
    }
    return points;
  });
}

Assignment Solver::minimise(Term guard, Term goal, const Assignment &point) {
  if (resources.expired())
    return point;
  guard = withLoadFacts(guard, goal);
  const auto smaller = timed(Stage::Corners, [&]() -> std::optional<Assignment> {
    evaluate.reset(point);
    const Terms ways = waysToFail(goal);
    const auto *way = llvm::find_if(ways, [&](Term option) { return evaluate.holds(option); });
    if (way == ways.end())
      return std::nullopt;
    term::Context context(*prover.under(guard), *way);
    return Sampler(allOf(*goal->store, {prover.given(), guard, *way}), context, evaluate)
        .minimise(point);
  });
  return smaller.value_or(point);
}

Smt::Query Solver::prepare(Term guard, Term goal, bool simplifiedOnly) {
  const auto context = prover.under(guard);
  Smt::Query query;
  for (const Term fact : context->facts()) {
    const bool restated = (fact.is(Kind::NonNegative) || fact.is(Kind::NonZero)) &&
                          !rebuild(fact, context->simplify(fact[0])).isTrue();
    query.facts.push_back(simplifiedOnly && restated ? rebuild(fact, context->simplify(fact[0]))
                                                     : fact);
  }
  query.facts.push_back(~context->simplify(goal));
  term::visit(query.facts, [&](Term part) {
    if (!part.isTruthValue() && !part.is(Kind::Sum) &&
        (!part.isLeaf() || context->range(part) != part->range))
      query.ranges.emplace_back(part, context->range(part));
    return true;
  });
  return query;
}

Decision Solver::check(Smt::Query query, Smt::Theory theory, unsigned budget, Term guard,
                       Term goal) {
  if (resources.exhausted())
    return {};
  budget = std::min<uint64_t>(budget, (resources.workLimit - resources.work) * z3UnitsPerWork);
  const uint64_t intake = intakeOf(query, theory);
  if (briefFailures != 0 && intake > budget)
    return {};
  return timed(Stage::Z3, [&]() -> Decision {
    constexpr int64_t anHour = 3'600'000;
    query.theory = theory;
    query.budget = std::min(budget, resources.mostWork);
    query.timeoutMilliseconds = std::clamp<int64_t>(
        std::chrono::duration_cast<std::chrono::milliseconds>(resources.deadline - Clock::now())
            .count(),
        1, anHour);
    if (resources.dump)
      resources.dump(resources.smt.print(query));
    Smt::Answer answer = resources.smt.check(query);
    resources.work += (intake + answer.work) / z3UnitsPerWork;
    if (answer.status == Smt::Answer::Status::Unsatisfiable)
      return {Status::Proved};
    if (answer.status != Smt::Answer::Status::Satisfiable)
      return {};
    // Simplifying may have removed leaves that the context pins to one value.
    const auto context = prover.under(guard);
    for (const Term leaf : term::leavesOf({prover.given(), guard, goal}))
      answer.model.try_emplace(leaf, context->range(leaf).nearestZero());
    if (!isCounterexample(guard, goal, answer.model))
      return {};
    return {Status::Counterexample, Stage::Z3, std::move(answer.model)};
  });
}

Decision Solver::search(Term guard, Term goal, Effort effort) {
  if (resources.exhausted())
    return {};
  guard = withLoadFacts(guard, goal);
  constexpr unsigned rounds = 24;
  if (auto point = sample(guard, goal, rounds))
    return {Status::Counterexample, Stage::Corners, std::move(*point)};

  if (resources.exhausted())
    return {};
  if (resources.queriesLeft) {
    if (*resources.queriesLeft == 0 || resources.z3GaveUp)
      return {};
    --*resources.queriesLeft;
  }
  if (resources.z3GaveUp && enumerate(guard, goal, largeEnumeration))
    return {Status::Proved, Stage::Enumeration};
  const Smt::Query query = timed(Stage::Z3, [&] { return prepare(guard, goal, true); });
  if (query.facts.empty())
    return {};
  Decision decision;
  for (const Smt::Theory theory : theoriesFor(query))
    if (decision.status == Status::Unknown)
      decision = check(query, theory, briefBudgetAfter(briefFailures), guard, goal);
  briefFailures += decision.status == Status::Unknown;
  resources.z3GaveUp |= decision.status == Status::Unknown;
  if (decision.status != Status::Unknown || effort == Effort::Brief ||
      largeBudgetAfter(resources.longFailures) == 0 || resources.exhausted())
    return decision;
  decision = searchThoroughly(guard, goal, query);
  resources.longFailures += decision.status == Status::Unknown;
  return decision;
}

Decision Solver::searchThoroughly(Term guard, Term goal, const Smt::Query &simplified) {
  constexpr unsigned rounds = 1500;
  if (auto point = sample(guard, goal, rounds))
    return {Status::Counterexample, Stage::Corners, std::move(*point)};
  if (resources.exhausted())
    return {};
  if (enumerate(guard, goal, largeEnumeration))
    return {Status::Proved, Stage::Enumeration};

  const Smt::Query whole = timed(Stage::Z3, [&] { return prepare(guard, goal, false); });
  const unsigned budget = largeBudgetAfter(resources.longFailures);
  Decision decision =
      check(whole.facts.empty() ? simplified : whole, Smt::Theory::BitVectors, budget, guard, goal);
  if (decision.status == Status::Unknown && !whole.facts.empty())
    decision = check(whole, Smt::Theory::Integers, budget / 2, guard, goal);
  return decision;
}

Decision Solver::askZ3(Term guard, Term goal) {
  const Smt::Query query{{prover.given(), withLoadFacts(guard, goal), ~goal}};
  const Decision decision = check(query, Smt::Theory::Integers, smallBudget, guard, goal);
  return decision.status != Status::Unknown
             ? decision
             : check(query, Smt::Theory::BitVectors, smallBudget, guard, goal);
}

} // namespace kcheck::solver

#include "analyzer/solver/Sampler.h"

#include "analyzer/term/Rewrite.h"

#include <cmath>
#include <map>

namespace kcheck::solver {
namespace {

using term::Kind;

constexpr unsigned inexact = term::Approximation | term::Arbitrary;

/// Launch values come first, since the ranges of the indices depend on them.
unsigned precedence(Term leaf) {
  return leaf.is(Kind::Load) ? unsigned(term::Contents) : leaf->roles;
}

template <typename Item, typename Test>
void moveToFront(std::vector<Item> &items, Test test) {
  auto front = items.begin();
  for (auto at = items.begin(); at != items.end(); ++at)
    if (test(*at))
      std::rotate(front++, at, at + 1);
}

} // namespace

bool loadsAgree(term::Evaluator &evaluate, llvm::ArrayRef<Term> leaves) {
  std::map<std::pair<Int, Int>, Int> cells;
  try {
    return llvm::all_of(leaves, [&](Term leaf) {
      return !leaf.is(Kind::Load) ||
             cells.try_emplace({leaf->constant, evaluate(leaf[0])}, evaluate(leaf)).first->second ==
                 evaluate(leaf);
    });
  } catch (const IntOverflow &) {
    return false;
  }
}

Sampler::Sampler(Term formula, term::Context &context, term::Evaluator &evaluate)
    : evaluate(evaluate), conditions(conjuncts(formula)), allLeaves(term::leavesOf(formula)),
      random(conditions.size()) {
  llvm::sort(allLeaves, [](Term a, Term b) {
    return std::pair(precedence(a), a->id) < std::pair(precedence(b), b->id);
  });
  llvm::DenseMap<Term, size_t> positions;
  for (const Term leaf : allLeaves) {
    positions[leaf] = leaves.size();
    leaves.push_back({leaf, context.range(leaf)});
  }
  for (const auto &[index, condition] : llvm::enumerate(conditions))
    for (const Term leaf : term::leavesOf(condition, false))
      leaves[positions[leaf]].conditions.push_back(index);
  findFloats(formula, context);
}

void Sampler::findFloats(Term formula, term::Context &context) {
  const auto note = [&](Term operand, term::FloatFormat format) {
    const auto leaf = std::ranges::find(leaves, operand, &Leaf::term);
    if (leaf == leaves.end() || !leaf->floats.empty())
      return;
    const term::FloatRange range = context.floatRange(operand, format);
    for (const double value :
         {range.hi, range.lo, 0.0, 1.0, -1.0, 0.5, 1e4, -1e4, 1e9, -1e9, std::nan("")}) {
      const Int bits = fromDouble(format, value), period = pow2(bitWidth(format));
      if (const Int own = bits > leaf->range.hi ? bits - period : bits; leaf->range.contains(own))
        leaf->floats.push_back(own);
    }
  };
  term::visit(formula, [&](Term part) {
    if (part.is(Kind::FloatCompare))
      for (const Term operand : part->operands)
        note(operand, comparedFormat(part));
    if (part.is(Kind::Float) && term::FloatOp::of(part).code != term::FloatOp::Code::FromInt)
      for (const Term operand : part->operands)
        if (term::FloatOp::of(part).code != term::FloatOp::Code::Nudge || operand == part[0])
          note(operand, term::FloatOp::of(part).source);
    return true;
  });
}

Int Sampler::randomIn(const Interval &range) {
  return range.lo + Int(random()) % (range.hi - range.lo + 1);
}

Int Sampler::target(const Leaf &leaf, unsigned round) {
  const Interval &range = leaf.range;
  if (!leaf.floats.empty())
    return leaf.floats[(round < 2 ? round : random()) % leaf.floats.size()];
  const Int least = range.nearestZero();
  const auto above = [&](Int distance) {
    return std::min(range.hi, least + randomIn({0, distance}));
  };
  if (leaf.term.isLaunchConstant()) {
    switch (round < 6 ? round / 2 : random() % 7) {
    case 0: return least;
    case 1: return above(7);
    case 2:
    case 3: return range.hi;
    case 4: return std::max(range.lo, range.hi - randomIn({0, 7}));
    case 5: return range.lo < 0 && random() % 2 == 0 ? range.lo : above(2);
    default: return above(pow2(random() % 32));
    }
  }
  // Most faults lie where all indices are greatest, or all least.
  switch (round < 6 || round % 4 == 0 ? (round < 6 ? round % 2 : 0) : random() % 6) {
  case 0:
  case 2: return range.hi;
  case 1: return range.lo;
  case 3: return above(3);
  case 4: return std::max(range.lo, range.hi - randomIn({0, 3}));
  default: return randomIn(range);
  }
}

Term Sampler::brokenBy(const Leaf &leaf, Int value) {
  evaluate.set(leaf.term, value);
  for (const unsigned index : leaf.conditions)
    if (satisfied[index] && !evaluate.holds(conditions[index]))
      return conditions[index];
  return {};
}

void Sampler::settle(const Leaf &leaf, Int value) {
  evaluate.set(leaf.term, value);
  for (const unsigned index : leaf.conditions)
    satisfied[index] = evaluate.holds(conditions[index]);
}

Int Sampler::boundary(const Leaf &leaf, Term condition, Int holding, Int failing) {
  while (magnitude(holding - failing) > 1) {
    const Int middle = holding + (failing - holding) / 2;
    evaluate.set(leaf.term, middle);
    (evaluate.holds(condition) ? holding : failing) = middle;
  }
  return holding;
}

void Sampler::pushTowards(const Leaf &leaf, Int target) {
  const Int start = evaluate(leaf.term);
  constexpr unsigned mostRetreats = 4;
  for (unsigned retreat = 0; retreat < mostRetreats && target != start; ++retreat) {
    const Term broken = brokenBy(leaf, target);
    if (!broken)
      return settle(leaf, target);
    target = boundary(leaf, broken, start, target);
  }
  evaluate.set(leaf.term, start);
}

void Sampler::repair(unsigned index) {
  const Term condition = conditions[index];
  for (const Leaf &leaf : llvm::reverse(leaves)) {
    if (leaf.pinned || !llvm::is_contained(leaf.conditions, index))
      continue;
    const Int start = evaluate(leaf.term);
    llvm::SmallVector<Int, 16> tries{leaf.range.lo, leaf.range.hi};
    for (const Int step : {1, -1, 2, -2})
      if (leaf.range.contains(start + step))
        tries.push_back(start + step);
    for (unsigned extra = 0; extra < 6; ++extra)
      tries.push_back(randomIn(leaf.range));
    for (const Int value : tries) {
      evaluate.set(leaf.term, value);
      if (!evaluate.holds(condition))
        continue;
      if (const Int nearest = boundary(leaf, condition, value, start); !brokenBy(leaf, nearest))
        return settle(leaf, nearest);
    }
    evaluate.set(leaf.term, start);
  }
}

bool Sampler::isSolution() {
  return llvm::all_of(llvm::reverse(conditions), [&](Term c) { return evaluate.holds(c); }) &&
         loadsAgree(evaluate, allLeaves);
}

bool Sampler::runRound(unsigned round, const Assignment &pinned) {
  // A round costs the leaves times the size of the formula, which is seconds after a sort.
  constexpr uint64_t mostWork = 4'000'000;
  const uint64_t stop = evaluate.work() + mostWork;
  evaluate.reset(pinned);
  std::vector<const Leaf *> order;
  for (Leaf &leaf : leaves) {
    leaf.pinned = pinned.contains(leaf.term);
    if (!leaf.pinned) {
      evaluate.set(leaf.term, leaf.range.nearestZero());
      order.push_back(&leaf);
    }
  }
  satisfied.clear();
  for (const Term condition : conditions)
    satisfied.push_back(evaluate.holds(condition));

  // Whichever variable moves first takes the most room under a shared limit.
  if (round >= 4) {
    for (size_t i = order.size(); i > 1; --i)
      std::swap(order[i - 1], order[random() % i]);
    moveToFront(order, [](const Leaf *l) { return l->term.isLaunchConstant(); });
  } else if (round >= 2) {
    moveToFront(order, [](const Leaf *l) {
      return l->term.isLaunchConstant() || l->term->roles == term::Counter;
    });
  }
  for (const Leaf *leaf : order) {
    if (evaluate.work() > stop)
      break;
    pushTowards(*leaf, target(*leaf, round));
    // Just short of a limit, remainders and roundings differ from those at it.
    if (round >= 6 && leaf->term.isLaunchConstant() && random() % 2 == 0)
      pushTowards(*leaf, std::max(leaf->range.lo, evaluate(leaf->term) - randomIn({0, 7})));
  }
  for (unsigned pass = 0; pass < 2; ++pass)
    for (unsigned index = 0; index < conditions.size(); ++index)
      if (!satisfied[index] && evaluate.work() <= stop)
        repair(index);
  return isSolution();
}

std::optional<Assignment> Sampler::search(unsigned rounds, const Assignment &pinned) {
  constexpr uint64_t workPerRound = 15'000;
  const uint64_t stop = evaluate.work() + rounds * workPerRound;
  for (unsigned round = 0; round < rounds && evaluate.work() < stop; ++round)
    if (runRound(round, pinned))
      return evaluate.point();
  return std::nullopt;
}

void Sampler::shrink(const Leaf &leaf, Assignment &best, const Assignment &pinned, uint64_t stop) {
  const auto attempt = [&](Int value, unsigned rounds) {
    evaluate.reset(best);
    evaluate.set(leaf.term, value);
    Assignment fixed = pinned;
    fixed[leaf.term] = value;
    if (!isSolution() && (evaluate.work() > stop || !search(rounds, fixed)))
      return false;
    best = evaluate.point();
    return true;
  };
  const Int least = leaf.range.nearestZero(), direction = best[leaf.term] < least ? -1 : 1;
  const auto distance = [&] { return magnitude(best[leaf.term] - least); };
  constexpr unsigned rounds = 8;
  constexpr Int triedInTurn = 4, scanned = 1024;
  for (Int step = 0; step < std::min(triedInTurn, distance()); ++step)
    if (attempt(least + direction * step, rounds))
      return;
  for (Int failing = triedInTurn - 1; distance() - failing > 1;) {
    // Double first: a small witness is likelier than a large one, and cheaper to find.
    const Int middle = std::min(failing * 4, failing + (distance() - failing) / 2);
    if (!attempt(least + direction * middle, rounds))
      failing = middle;
  }
  // Faults that recur with some period hide from a bisection.
  evaluate.reset(best);
  for (Int step = 0; step < std::min(scanned, distance()) && evaluate.work() <= stop; ++step) {
    evaluate.set(leaf.term, least + direction * step);
    if (isSolution())
      best = evaluate.point();
  }
}

Assignment Sampler::minimise(Assignment best) {
  // A reader cares more for small sizes and indices than for small contents.
  constexpr uint64_t mostWork = 3'000'000, mostForContents = 300'000;
  uint64_t stop = evaluate.work() + mostWork;
  Assignment pinned;
  for (const Leaf &leaf : leaves)
    best.try_emplace(leaf.term, leaf.term->range.nearestZero());
  for (const Leaf &leaf : leaves) {
    if (leaf.term.is(Kind::Load))
      stop = std::min(stop, evaluate.work() + mostForContents);
    if ((precedence(leaf.term) & (inexact | term::Base)) != 0 || evaluate.work() > stop)
      break;
    shrink(leaf, best, pinned, stop + mostWork);
    pinned[leaf.term] = best[leaf.term];
  }
  return best;
}

} // namespace kcheck::solver

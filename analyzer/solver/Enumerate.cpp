#include "analyzer/solver/Enumerate.h"

#include "analyzer/term/Rewrite.h"

namespace kcheck::solver {

bool holdsEverywhere(Term goal, term::Context &context, term::Evaluator &evaluate,
                     uint64_t budget) {
  const Terms leaves = term::leavesOf(goal, false);
  Int steps = 0;
  term::visit(goal, [&](Term part) {
    steps += part.is(term::Kind::Float) ? 8 : 1;
    return !part.isLeaf();
  });
  llvm::SmallVector<Interval, 8> ranges;
  Assignment first;
  for (const Term leaf : leaves) {
    ranges.push_back(context.range(leaf));
    const Int size = ranges.back().hi - ranges.back().lo + 1;
    if (size <= 0 || size > Int(budget) || steps * size > Int(budget))
      return false;
    steps *= size;
    first[leaf] = ranges.back().lo;
  }
  Terms facts(context.facts());
  llvm::erase_if(facts, [&](Term fact) {
    return !std::ranges::includes(leaves, term::leavesOf(fact, false), term::olderThan);
  });

  evaluate.reset(first);
  try {
    while (true) {
      if (evaluate(goal) == 0 &&
          llvm::all_of(facts, [&](Term fact) { return evaluate(fact) != 0; }))
        return false;
      size_t digit = 0;
      for (; digit < leaves.size() && evaluate(leaves[digit]) == ranges[digit].hi; ++digit)
        evaluate.set(leaves[digit], ranges[digit].lo);
      if (digit == leaves.size())
        return true;
      evaluate.set(leaves[digit], evaluate(leaves[digit]) + 1);
    }
  } catch (const IntOverflow &) {
    return false;
  }
}

bool choosesByThread(Term term) {
  bool found = false;
  term::visit(term, [&](Term part) {
    found |= part.is(term::Kind::Select) && part[0]->roles == term::ThreadIndex &&
             ((part[1]->roles | part[2]->roles) & ~term::ThreadIndex) != 0;
    return !found && (part->roles & term::ThreadIndex) != 0;
  });
  return found;
}

bool holdsInEachThread(Term guard, Term goal, term::Context &context) {
  const Terms leaves = term::leavesOf({guard, goal});
  const auto *thread = llvm::find_if(leaves, [](Term leaf) {
    return leaf.is(term::Kind::Variable) && leaf->roles == term::ThreadIndex;
  });
  if (thread == leaves.end())
    return false;
  // The last thread is the likeliest to fail.
  const Interval threads = context.range(*thread);
  for (Int index = threads.hi; index >= threads.lo; --index) {
    term::Context own(context, isZero(*thread - index));
    if (own.truth(goal) == true || own.contradictory())
      continue;
    // With the number in its place, remainders show their steps.
    term::Substitution pinned;
    pinned.set(*thread, goal.number(index));
    if (term::Context folded(own, pinned(guard));
        folded.truth(pinned(goal)) != true && !folded.contradictory())
      return false;
  }
  return true;
}

} // namespace kcheck::solver

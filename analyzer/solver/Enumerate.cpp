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

} // namespace kcheck::solver

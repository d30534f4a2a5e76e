#pragma once

#include "analyzer/term/Context.h"
#include "analyzer/term/Evaluator.h"

#include <random>

namespace kcheck::solver {

using term::Assignment;
using term::Interval;
using term::Term;
using term::Terms;

/// Whether loads of one cell have one value at the evaluator's point.
bool loadsAgree(term::Evaluator &evaluate, llvm::ArrayRef<Term> leaves);

/// Looks for a point that satisfies a conjunction by evaluating it at corners: each variable is
/// pushed towards one end of its range for as long as the conditions allow. Seeded, so it repeats.
class Sampler {
public:
  /// The context is that of the formula, and outlives the sampler.
  Sampler(Term formula, term::Context &context, term::Evaluator &evaluate);

  /// The leaves in `pinned` keep their values.
  std::optional<Assignment> search(unsigned rounds, const Assignment &pinned = {});
  /// One try, which leaves its point in the evaluator. Early rounds take small dims and plain
  /// corners.
  bool runRound(unsigned round, const Assignment &pinned = {});
  /// A point near `start` whose dims, then scalars, indices and counters, are as small as can be
  /// found.
  Assignment minimise(Assignment start);

private:
  struct Leaf {
    Term term;
    Interval range;
    /// Bit patterns worth trying, if it is used as a float.
    llvm::SmallVector<Int, 0> floats;
    /// The conditions that mention it.
    llvm::SmallVector<unsigned, 4> conditions;
    bool pinned = false;
  };

  void findFloats(Term formula, term::Context &context);
  Int target(const Leaf &leaf, unsigned round);
  Int randomIn(const Interval &range);
  /// Sets the leaf, and returns a condition that held and now fails.
  Term brokenBy(const Leaf &leaf, Int value);
  void settle(const Leaf &leaf, Int value);
  void pushTowards(const Leaf &leaf, Int target);
  void repair(unsigned condition);
  /// Between a value for which the condition holds and one for which it fails, the last that holds.
  Int boundary(const Leaf &leaf, Term condition, Int holding, Int failing);
  bool isSolution();
  void shrink(const Leaf &leaf, Assignment &best, const Assignment &pinned, uint64_t stop);

  term::Evaluator &evaluate;
  Terms conditions, allLeaves;
  std::vector<bool> satisfied;
  std::vector<Leaf> leaves;
  std::mt19937_64 random;
};

} // namespace kcheck::solver

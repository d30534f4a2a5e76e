#pragma once

#include "analyzer/term/Context.h"

#include <memory>

namespace kcheck::term {

/// Proves implications without a solver. It never proves what is false, and may fail on what is
/// true. Its budgets count steps, so that answers repeat.
class Prover {
public:
  /// Everything is proved under `given`.
  explicit Prover(Term given);

  Term given() const { return root; }
  /// Kept for reuse: accesses share their guards.
  std::shared_ptr<Context> under(Term guard);

  /// By ranges, congruences and known bits alone.
  bool provesByRanges(Term guard, Term goal);
  /// Also by simplifying, symbolic bounds and at most `splits` case distinctions.
  bool proves(Term guard, Term goal, unsigned splits = 16);

private:
  bool holds(Context &context, Term goal);
  bool holdsDirectly(Context &context, Term goal);
  bool holdsGiven(Context &context, Term condition, Term goal);
  bool holdsByCases(Context &context, Term goal);
  bool isImpossible(Term guard);

  Term root;
  Context empty;
  std::shared_ptr<Context> base;
  llvm::DenseMap<Term, std::shared_ptr<Context>> contexts;
  unsigned splitsLeft = 0;
};

} // namespace kcheck::term

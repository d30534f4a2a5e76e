#pragma once

#include "analyzer/term/Term.h"

#include <llvm/ADT/DenseMap.h>

#include <vector>

namespace kcheck::term {

class Context;

/// Proves that a polynomial is not negative by replacing its atoms, newest first, with their
/// bounds, which are polynomials in older atoms. Like terms cancel at every step.
class Inequalities {
public:
  explicit Inequalities(Context &context) : context(context) {}

  bool prove(Term polynomial, unsigned steps);
  Terms upperBounds(Term polynomial);
  /// To be called when the context learns something.
  void forget();

private:
  /// polynomial = slope * atom + rest, and is not negative.
  struct Bound {
    Term polynomial, slope;
    /// Whether the slope is positive, so that it bounds the atom from below.
    bool lower;
  };
  using Bounds = std::vector<Bound>;

  bool search(Term goal);
  /// Polynomials without the goal's leading atom, each of which is not negative only if the goal
  /// is not. With `exact`, each is also at most the goal.
  Terms eliminate(Term goal, bool exact);
  Term combine(Term goal, Term slope, const Bound &bound, bool exact);
  void collectUpperBounds(Term negated, Terms &found);

  Bounds boundsOf(Term atom);
  Bounds ownBounds(Term atom);
  Terms definingFacts(Term atom);
  void addQuotientFacts(Term quotient, Terms &facts);
  std::optional<Bound> asBound(Term polynomial, Term atom);
  void indexFacts();
  void indexFact(Term polynomial, unsigned depth);

  Context &context;
  bool indexed = false;
  unsigned stepsLeft = 0;
  /// The context's facts, under their leading atoms.
  llvm::DenseMap<Term, Bounds> stated;
  llvm::DenseMap<Term, Bounds> defining;
  llvm::DenseMap<Term, bool> settled;
};

} // namespace kcheck::term

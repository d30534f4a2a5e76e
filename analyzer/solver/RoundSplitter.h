#pragma once

#include "analyzer/term/Prover.h"
#include "analyzer/term/Rewrite.h"

namespace kcheck::solver {

/// Where a goal divides a loop's count, writes the count as `length * round + place - start`. All
/// quotients and remainders of it and of its neighbours then speak of the same two variables. Every
/// count is of that form if the length is positive, so what holds of the result holds of the input.
class RoundSplitter {
public:
  struct Implication {
    term::Term guard, goal;
  };

  explicit RoundSplitter(term::Prover &prover) : prover(prover) {}

  /// Nothing if the goal divides no count.
  std::optional<Implication> split(term::Term guard, term::Term goal);

private:
  struct Change {
    term::Substitution substitution;
    /// The limits of the place and of the count.
    term::Term limits;
  };

  term::Prover &prover;
  /// By the quotient. Accesses that share their guard then share its new form too.
  llvm::DenseMap<term::Term, Change> changes;
};

} // namespace kcheck::solver

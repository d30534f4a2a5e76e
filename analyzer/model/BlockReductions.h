#pragma once

#include "analyzer/model/Machine.h"

namespace kcheck::model {

/// Shows that a reduction over a block leaves one value in all its threads. Each warp loads the
/// same partial results, so a loaded value depends on a few bits of the thread's index; combining
/// it with that of the lane which differs in one such bit, in a way that commutes, takes this bit
/// away.
class BlockReductions {
public:
  explicit BlockReductions(Machine &machine) : machine(machine) {}

  /// For a load from shared memory that no write can race with.
  void noteLoad(Term value, Term offset);
  /// For a shuffle whose source lane takes part.
  void noteShuffle(Term result, Term operand, Term lane);
  /// The result of an operation on two words that commutes, or a uniform value in its place.
  Term combine(Term result, Term a, Term b, unsigned width);
  /// Whether each warp holds the same values, lane for lane.
  bool isSameInEachWarp(Term value);

private:
  /// It holds of the threads that are together in the iteration.
  struct Dependence {
    unsigned iteration = 0;
    /// A term in the thread's index that determines the value; or else the bits that do.
    Term offset;
    unsigned bits = 0;
  };
  struct Partner {
    Term operand;
    unsigned flipped = 0;
  };

  const Dependence *dependenceOf(Term value);
  /// By threadIdx.x; empty if it depends on anything else.
  std::vector<Int> tableOf(Term term) const;

  Machine &machine;
  llvm::DenseMap<Term, Dependence> dependences;
  llvm::DenseMap<Term, Partner> partners;
};

} // namespace kcheck::model

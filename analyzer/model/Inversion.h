#pragma once

#include "analyzer/term/Prover.h"

#include <llvm/ADT/DenseMap.h>

#include <vector>

namespace kcheck::model {

/// Guesses values of some variables at which terms come out as wanted, by reading sums as numbers
/// in a mixed radix. It is often wrong, so whoever uses a guess must prove it.
class Inversion {
public:
  explicit Inversion(term::Terms unknowns) : unknowns(std::move(unknowns)) {}

  /// What an earlier call has settled stays so.
  void want(term::Term term, term::Term value);
  /// Unknowns that do not matter are left out.
  llvm::DenseMap<term::Term, term::Term> solve();

private:
  bool isUnknown(term::Term term) const;
  /// The atoms of a sum that hold unknowns, each with its digit of the value.
  llvm::SmallVector<std::pair<term::Term, term::Term>> split(term::Term sum,
                                                             term::Term value) const;

  term::Terms unknowns;
  llvm::DenseMap<term::Term, term::Term> wanted;
};

/// A sum of new variables that takes exactly these ascending values, or null.
term::Term latticeOf(term::Store &store, std::vector<Int> offsets, term::Terms &variables);

/// Whether it is proved that, where the guard holds, each of the `indices` can be read off the
/// value of `base` plus one of the ascending offsets.
bool determines(term::Prover &prover, term::Term guard, term::Term base,
                const std::vector<Int> &offsets, llvm::ArrayRef<term::Term> indices);

} // namespace kcheck::model

#pragma once

#include "analyzer/term/Evaluator.h"

#include <llvm/ADT/DenseSet.h>

namespace kcheck::term {

/// Gives choices and conversions from floats their exact ranges, where they depend on a few small
/// digits of an index alone, by evaluating them at every value of those. Intervals lose what a
/// choice's condition says of its arms, as in the window bounds of a pooling.
class Tabulator {
public:
  /// Narrows the atoms of a polynomial for good.
  void narrow(Term polynomial);

private:
  /// Terms that determine it and have few values together; nothing if there are none.
  std::optional<Terms> digitsOf(Term term);
  void tabulate(Term atom, const Terms &digits);

  llvm::DenseMap<Term, std::optional<Terms>> supports;
  llvm::DenseSet<Term> seen;
  Evaluator evaluate;
};

} // namespace kcheck::term

#pragma once

#include "analyzer/term/Term.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLFunctionalExtras.h>

namespace kcheck::term {

/// Replaces leaves by terms, all at once.
class Substitution {
public:
  /// All calls come before the first application.
  void set(Term leaf, Term replacement);
  Term operator()(Term term);

private:
  llvm::DenseMap<Term, Term> results;
  /// Terms of a lower level hold none of the leaves.
  unsigned lowestLevel = ~0U;
};

/// What a term was meant to be, had no machine word wrapped. It is not equal to the term, so it
/// serves only for guesses.
Term ignoringWraps(Term term);

/// Calls `enter` once on each distinct subterm, parents first; false skips what is below it.
void visit(llvm::ArrayRef<Term> roots, llvm::function_ref<bool(Term)> enter);

/// The variables and loads, oldest first; those in a load's offset only on request.
Terms leavesOf(llvm::ArrayRef<Term> roots, bool withinLoads = true);

} // namespace kcheck::term

#pragma once

#include "analyzer/term/Term.h"

#include <llvm/ADT/STLFunctionalExtras.h>

namespace kcheck::term {

// One step of each bounds analysis: what follows for an integer term from its operands.

Interval rangeFromOperands(Term term, llvm::function_ref<Interval(Term)> rangeOf);
Congruence congruenceOf(Term term);
/// Needs the term's own range and congruence.
Int possibleBitsOf(Term term);

/// Moves the ends inwards to values of the congruence.
Interval tighten(const Interval &range, const Congruence &congruence);
/// The least number of the form 2^n - 1 that is at least `value`, which is not negative.
Int fillLowBits(Int value);

} // namespace kcheck::term

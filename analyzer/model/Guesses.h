#pragma once

#include "analyzer/model/LoopSummary.h"

namespace kcheck::model {

/// A value that a loop carries and that has no closed form.
struct Irregular {
  /// Into LoopProbe::carried.
  size_t index;
  Term variable, initial, next;
};

/// The values between which a tree of choices picks, and of minima and maxima on request.
Terms armsOf(Term value, bool ofExtrema = false);

/// Terms that may well be non-negative in every iteration. Nothing is relied on before it is
/// proved. `values` has, for each of LoopProbe::carried, its closed form or its variable, or null;
/// `forms` has only the counters and the irregular values among them.
Terms guessInvariants(Machine &machine, const LoopProbe &probe, Term count, Term continues,
                      llvm::ArrayRef<Term> values, llvm::ArrayRef<Term> forms,
                      llvm::ArrayRef<Irregular> irregular);

} // namespace kcheck::model

#pragma once

#include "analyzer/model/LoopSummary.h"
#include "analyzer/term/Rewrite.h"

namespace kcheck::model {

/// What a carried value is after a number of iterations.
struct ClosedForm {
  /// Null if there is none.
  Term value;
  /// Whether it gains the same in each iteration.
  bool isCounter = false;
  /// If set, the form is right only for the counts that satisfy it. With any count they include all
  /// smaller ones.
  Term valid;
};

/// One for each of LoopProbe::carried.
std::vector<ClosedForm> closedFormsOf(Machine &machine, const LoopProbe &probe, Term count);

/// Makes a substitution put a value in the place of what a probe carried.
void assign(term::Substitution &substitution, const LoopProbe::Carried &carried, Term value);

} // namespace kcheck::model

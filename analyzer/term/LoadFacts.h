#pragma once

#include "analyzer/term/Term.h"

namespace kcheck::term {

/// The guard, and what Store::relateLoads says of the loads in it and in the goal. Those facts hold
/// whatever the guard is, so adding them keeps every real counterexample.
Term withLoadFacts(Term guard, Term goal = {});

} // namespace kcheck::term

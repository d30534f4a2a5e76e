#pragma once

#include "analyzer/solver/Sampler.h"

namespace kcheck::solver {

/// Evaluates the goal at every value of its variables, if that takes at most `budget` steps, and
/// returns whether it held wherever the context's facts about those variables do. Swizzles and
/// 16-bit floats have few inputs and defeat bounds.
bool holdsEverywhere(Term goal, term::Context &context, term::Evaluator &evaluate, uint64_t budget);

/// Whether the thread's index picks among other values in it, as after a change of layout.
bool choosesByThread(Term term);
/// By ranges, for each value of a thread index in turn. The context is that of the guard.
bool holdsInEachThread(Term guard, Term goal, term::Context &context);

} // namespace kcheck::solver

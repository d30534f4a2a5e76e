#pragma once

#include "analyzer/solver/Sampler.h"

namespace kcheck::solver {

/// Evaluates the goal at every value of its variables, if that takes at most `budget` steps, and
/// returns whether it held wherever the context's facts about those variables do. Swizzles and
/// 16-bit floats have few inputs and defeat bounds.
bool holdsEverywhere(Term goal, term::Context &context, term::Evaluator &evaluate, uint64_t budget);

} // namespace kcheck::solver

#pragma once

#include "replay/ConcreteLaunch.h"
#include "replay/cpu/Program.h"

namespace kcheck::replay::cpu {

/// Runs all blocks of a small grid side by side, each until it ends or only polls. If no block can
/// go on then, the loops that poll are endless. A GPU may choose that order, and with fewer blocks
/// at a time would get no further. Nothing is found in a run that is incomplete.
std::vector<Fault> findDeadlock(const Program &program, const ConcreteLaunch &launch,
                                const Scenario &scenario);

} // namespace kcheck::replay::cpu

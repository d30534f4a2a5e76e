#pragma once

#include "replay/ConcreteLaunch.h"
#include "replay/cpu/Program.h"

/// The runs for faults that do not show at a single access.
namespace kcheck::replay::cpu {

/// Whether two runs met one fault.
bool isSame(const Fault &a, const Fault &b);

/// Whether it is worth running every block, to see which elements of the outputs stay unwritten.
bool isSmallEnough(const ConcreteLaunch &launch, const Scenario &scenario);

/// Looks for races, or for what the scenario seeks. The program is of a thorough variant.
Outcome search(const Program &program, const ConcreteLaunch &launch, const Scenario &scenario);

} // namespace kcheck::replay::cpu

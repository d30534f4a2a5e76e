#pragma once

#include "replay/ConcreteLaunch.h"

namespace kcheck::replay {

/// Sets the `runs` of a sorted argument, so that it is in order around the cells that a witness
/// sets: an element between two of those holds the fill, or else the nearer of their values. Throws
/// InputError if the cells fall, or if the runs could break what another view states.
void fillInOrder(const launch::BoundLaunch &launch, unsigned index, Int rowPitch,
                 const std::vector<Contents> &cells, std::vector<ConcreteArgument> &arguments);

} // namespace kcheck::replay

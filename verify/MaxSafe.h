#pragma once

#include "verify/Analysis.h"

namespace kcheck::verify {

/// Throws InputError if the launch has no such dim.
void requireDim(const launch::BoundLaunch &launch, const std::string &dim);

/// The least value of the dim in the witness of a fault.
std::optional<Int> leastFailing(const Analysis &whole, const std::string &dim);

/// The largest V for which the launch is proved with the dim from its minimum to V.
std::optional<Int> findMaxSafe(const Analysis &whole, const std::string &dim);

} // namespace kcheck::verify

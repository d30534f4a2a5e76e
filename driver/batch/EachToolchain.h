#pragma once

#include "driver/batch/Readings.h"
#include "verify/Verify.h"

namespace kcheck::batch {

/// Decides a launch for every architecture, CUDA version and host compiler that it allows, as far
/// as its source or its limits tell them apart. A finding that holds for only some says for which,
/// and the report's launch is then pinned to one of those. Throws InputError.
report::LaunchReport checkForEachToolchain(const launch::Launch &launch,
                                           const verify::Options &options, const Reader &read);

} // namespace kcheck::batch

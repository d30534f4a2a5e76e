#pragma once

#include "driver/batch/Readings.h"
#include "driver/batch/Request.h"

namespace kcheck::batch {

/// Follows a host function, and joins the reports on its launches. `inputs` gets what the host's
/// side depends on. A launch that states nothing means the source's `main`, if it has one; there is
/// no report on any other that is no call. Throws InputError.
std::optional<report::LaunchReport> checkCall(const launch::Launch &launch, const Request &request,
                                              const Reader &read, frontend::Dependencies &inputs);

} // namespace kcheck::batch

#pragma once

#include "report/Report.h"

namespace kcheck::verify {

/// The hint for a value that is not followed. addNextSteps replaces it where a range is no help.
constexpr const char *rangeCheck = "a range check on the value, in the kernel, would decide it";

/// Gives each unknown that has no hint the one for its reason. Every Reason must have one.
void addNextSteps(report::LaunchReport &launch);

} // namespace kcheck::verify

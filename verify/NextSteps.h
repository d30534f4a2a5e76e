#pragma once

#include "report/Report.h"

namespace kcheck::verify {

/// Gives each unknown that has no hint the one for its reason. Every Reason must have one.
void addNextSteps(report::LaunchReport &launch);

} // namespace kcheck::verify

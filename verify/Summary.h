#pragma once

#include "verify/Analysis.h"

namespace kcheck::verify {

/// Fills in a report's verdict, counts, assumptions and stages; everything but its findings.
void summarise(const Analysis &analysis, report::LaunchReport &report);

} // namespace kcheck::verify

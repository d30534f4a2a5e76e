#pragma once

#include "analyzer/frontend/Program.h"
#include "report/Report.h"

namespace kcheck::verify {

/// Copies into the report the lines that its findings point at, and a few around each.
void attachSourceLines(report::LaunchReport &launch, const frontend::Source &source = {});

} // namespace kcheck::verify

#pragma once

#include "report/Report.h"

namespace kcheck::report {

/// Joins reports, each with the name of its file. Shards are put back in the order of the whole
/// run. Throws InputError unless they are all the shards of one run, each once, and agree on the
/// files that they read.
Report merge(std::vector<std::pair<std::string, Report>> parts);

} // namespace kcheck::report

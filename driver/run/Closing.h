#pragma once

#include "driver/run/Settings.h"
#include "report/Report.h"
#include "runtime-shim/client/Tally.h"

/// What `kcheck run` says when its program has ended.
namespace kcheck::run {

/// Keeps a line on a launch's first fault, from whichever worker met it.
void listFault(const Settings &settings, const std::string &kernel,
               const report::LaunchReport &report);

std::string summarise(const shim::Tally &tally, const Settings &settings);
bool hasFault(const shim::Tally &tally);

} // namespace kcheck::run

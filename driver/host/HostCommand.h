#pragma once

#include "driver/cli/ArgumentParser.h"

namespace kcheck::host {

/// `kcheck host`: takes the words after the command's name and returns the exit status.
int runHost(const cli::Arguments &arguments);

} // namespace kcheck::host

#pragma once

#include "driver/cli/ArgumentParser.h"

/// Each takes the words after the command's name and returns the exit status.
namespace kcheck::cli {

/// `kcheck FILE...`. The help lists `otherCommands`.
int runCheck(const Arguments &arguments, const std::string &otherCommands);

} // namespace kcheck::cli

#pragma once

#include "analyzer/frontend/Compiler.h"

namespace kcheck::frontend {

/// Turns the arguments for the device's side into those for the host's.
std::vector<std::string> forHost(std::vector<std::string> arguments);

/// Leaves a module as HostCode has it. The job's lookups are host functions.
CompileErrors compileHost(const CompileJob &job, Unit &unit);

} // namespace kcheck::frontend

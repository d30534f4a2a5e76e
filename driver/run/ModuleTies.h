#pragma once

#include "analyzer/frontend/Kernel.h"

namespace kcheck::run {

/// Guarded code lies in a module of its own, with other addresses for its functions and variables.
/// Says how the kernel shares such an address with the rest of its program; else it returns "".
std::string tieToModule(const frontend::Kernel &kernel);

} // namespace kcheck::run

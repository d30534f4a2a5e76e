#pragma once

#include "analyzer/frontend/Kernel.h"

namespace kcheck::frontend {

/// Equal for two kernels only if they have the same code and source lines, whichever architectures
/// they were compiled for.
std::string codeDigest(const Kernel &kernel);

} // namespace kcheck::frontend

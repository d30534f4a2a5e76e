#pragma once

#include "analyzer/frontend/Dependencies.h"

namespace kcheck::frontend {

/// The flags with the folders that nvcc's preprocessor takes from the environment, and with each
/// -isystem folder absolute.
std::vector<std::string> withSearchPaths(std::vector<std::string> flags,
                                         Dependencies &dependencies);

} // namespace kcheck::frontend

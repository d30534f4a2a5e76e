#pragma once

#include <cstdlib>
#include <string_view>

namespace kcheck::preload {

/// Whether a variable of the environment is "1", which is how CUDA and PyTorch turn things on.
inline bool isOne(const char *variable) {
  const char *value = std::getenv(variable);
  return value && std::string_view(value) == "1";
}

} // namespace kcheck::preload

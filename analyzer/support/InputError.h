#pragma once

#include <stdexcept>

namespace kcheck {

/// Bad usage or input: exit status 2. The message names the cause and, if it can, the remedy.
/// Never throw it through LLVM's or Clang's frames, which are built without exceptions.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

} // namespace kcheck

#pragma once

#include <stdexcept>
#include <string>

namespace kcheck {

/// Bad usage or input: exit status 2. The message names the cause and, if it can, the remedy.
/// Never throw it through LLVM's or Clang's frames, which are built without exceptions.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Runs `work`, and puts "`context`: " before the message of any InputError.
template <typename Work>
auto inContext(const std::string &context, Work work) {
  try {
    return work();
  } catch (const InputError &error) {
    throw InputError(context + ": " + error.what());
  }
}

} // namespace kcheck

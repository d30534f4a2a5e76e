#pragma once

#include <string>
#include <vector>

namespace kcheck::launch {

struct CompilerFlags {
  /// For Clang, each option joined to its value: "-DN=4", "-Iinclude", "-includeconfig.h".
  std::vector<std::string> flags;
  /// From -arch and the like; empty if there was none.
  std::string arch;
};

/// Checks flags for nvcc, NVRTC or Clang against the allow-list, drops those that cannot change a
/// verdict, and resolves paths against `folder`. Throws InputError.
CompilerFlags normalizeCompilerFlags(const std::vector<std::string> &flags,
                                     const std::string &folder);

/// The path in a normalized flag, or nothing if it has none.
std::string_view pathInFlag(std::string_view flag);

} // namespace kcheck::launch

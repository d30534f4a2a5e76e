#pragma once

#include <string>
#include <vector>

namespace kcheck::launch {

struct CompilerFlags {
  /// Each option joined to its value: "-DN=4", "-Iinclude", "-includeconfig.h". An option that code
  /// can see only as a macro has become that macro. Normalizing them again changes nothing.
  std::vector<std::string> flags;
  /// From -arch, -gencode and the like, between commas; empty if none is named.
  std::string arch;

  bool operator==(const CompilerFlags &) const = default;
};

/// Checks a command line of nvcc, NVRTC or Clang against the allow-list, drops what cannot change a
/// verdict, and resolves paths against `folder`. Throws InputError.
CompilerFlags normalizeCompilerFlags(const std::vector<std::string> &flags,
                                     const std::string &folder);

/// The path in a normalized flag, or nothing if it has none.
std::string_view pathInFlag(std::string_view flag);

/// A normalized flag as Clang takes it, to which a comma is nothing special.
std::string withPlainCommas(std::string_view flag);

/// The words of a file that `--options-file` or '@' names. Throws InputError.
std::vector<std::string> readOptionsFile(const std::string &path);

} // namespace kcheck::launch

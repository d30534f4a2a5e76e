#pragma once

#include "analyzer/frontend/Program.h"

namespace kcheck::frontend {

struct UserFlags {
  /// Those that headers from elsewhere must be compiled with too.
  std::vector<std::string> language;
  std::vector<std::string> systemFolders;
  /// Macros, and the user's own headers and folders.
  std::vector<std::string> preprocessor;
  std::string toolkitFolder;
};

UserFlags sortFlags(const std::vector<std::string> &flags);

/// What every compilation of the source starts with, as for `clang -cc1`.
std::vector<std::string> clangArguments(const Source &source, const UserFlags &flags);

} // namespace kcheck::frontend

#pragma once

#include <compare>
#include <string>

namespace kcheck {

/// Lines and columns count from 1, columns in bytes; 0 means not known.
struct SourceLocation {
  std::string file;
  unsigned line = 0;
  unsigned column = 0;

  auto operator<=>(const SourceLocation &) const = default;
};

} // namespace kcheck

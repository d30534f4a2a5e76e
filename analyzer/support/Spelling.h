#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kcheck {

/// The end of a message about an unknown name: "; did you mean 'x'?" if a known name is close,
/// else "; expected one of: a, b", or nothing if no name is known.
std::string spellingHint(std::string_view given, const std::vector<std::string> &known);

} // namespace kcheck

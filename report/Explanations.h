#pragma once

#include <span>
#include <string_view>

namespace kcheck::report {

/// What a name in a finding's `check` stands for.
struct Explanation {
  std::string_view check, summary, details;
};

std::span<const Explanation> explanations();
/// Null for a name that has none.
const Explanation *explain(std::string_view check);

} // namespace kcheck::report

#include "analyzer/support/Int.h"

#include <algorithm>

namespace kcheck {

std::string toString(Int value) {
  std::string text;
  for (Int rest = value; rest != 0 || text.empty(); rest /= 10)
    text += static_cast<char>('0' + magnitude(rest % 10));
  if (value < 0)
    text += '-';
  std::reverse(text.begin(), text.end());
  return text;
}

std::optional<Int> parseInt(std::string_view text) {
  const bool negative = text.starts_with('-');
  text.remove_prefix(negative ? 1 : 0);
  if (text.empty())
    return std::nullopt;
  Int value = 0;
  for (const char digit : text) {
    if (digit < '0' || digit > '9' || value >= intLimit / 10)
      return std::nullopt;
    value = value * 10 + (digit - '0');
  }
  return negative ? -value : value;
}

} // namespace kcheck

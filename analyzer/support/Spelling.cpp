#include "analyzer/support/Spelling.h"

#include <llvm/ADT/StringRef.h>

namespace kcheck {

std::string spellingHint(std::string_view given, const std::vector<std::string> &known) {
  const std::string *nearest = nullptr;
  unsigned least = std::max<unsigned>(2, given.size() / 3) + 1;
  for (const std::string &name : known) {
    const unsigned distance = llvm::StringRef(given).edit_distance_insensitive(name);
    if (distance < least && distance < std::max(name.size(), given.size())) {
      least = distance;
      nearest = &name;
    }
  }
  if (nearest)
    return "; did you mean '" + *nearest + "'?";

  constexpr size_t mostListed = 16;
  std::string hint;
  for (size_t i = 0; i < std::min(known.size(), mostListed); ++i)
    hint += (i == 0 ? "; expected one of: " : ", ") + known[i];
  return known.size() > mostListed ? hint + ", ..." : hint;
}

} // namespace kcheck

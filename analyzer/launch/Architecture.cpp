#include "analyzer/launch/Architecture.h"

#include "analyzer/support/InputError.h"
#include "analyzer/support/Spelling.h"

namespace kcheck::launch {
namespace {

struct Generation {
  std::string_view name;
  /// The most shared memory that one block can opt in to.
  uint64_t sharedKiB;
  /// The letters that may follow the name, for architecture- and family-specific features.
  std::string_view suffixes;
};

constexpr Generation generations[] = {
    {"sm_50", 48, ""},     {"sm_52", 48, ""},     {"sm_53", 48, ""},     {"sm_60", 48, ""},
    {"sm_61", 48, ""},     {"sm_62", 48, ""},     {"sm_70", 96, ""},     {"sm_72", 96, ""},
    {"sm_75", 64, ""},     {"sm_80", 163, ""},    {"sm_86", 99, ""},     {"sm_87", 163, ""},
    {"sm_88", 99, ""},     {"sm_89", 99, ""},     {"sm_90", 227, "a"},   {"sm_100", 227, "af"},
    {"sm_101", 227, "af"}, {"sm_103", 227, "af"}, {"sm_110", 227, "af"}, {"sm_120", 99, "af"},
    {"sm_121", 99, "af"},
};

} // namespace

Architecture architecture(std::string_view name) {
  std::vector<std::string> known;
  for (const Generation &generation : generations) {
    if (name == generation.name ||
        (name.size() == generation.name.size() + 1 && name.starts_with(generation.name) &&
         generation.suffixes.find(name.back()) != std::string_view::npos))
      return {.maxSharedBytes = generation.sharedKiB * 1024};
    known.emplace_back(generation.name);
  }
  throw InputError("unknown architecture '" + std::string(name) + "'" + spellingHint(name, known));
}

} // namespace kcheck::launch

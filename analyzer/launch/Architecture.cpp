#include "analyzer/launch/Architecture.h"

#include "analyzer/support/InputError.h"
#include "analyzer/support/Spelling.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

namespace kcheck::launch {
namespace {

struct Generation {
  unsigned number;
  /// The most shared memory that one block can opt in to.
  uint64_t sharedKiB;
};

constexpr Generation generations[] = {
    {50, 48},  {52, 48},   {53, 48},   {60, 48},   {61, 48},   {62, 48},  {70, 96},
    {72, 96},  {75, 64},   {80, 163},  {86, 99},   {87, 163},  {88, 99},  {89, 99},
    {90, 227}, {100, 227}, {101, 227}, {103, 227}, {110, 227}, {120, 99}, {121, 99},
};
constexpr unsigned firstWithClusters = 90, firstWithFamilies = 100;

std::string nameOf(unsigned number) { return "sm_" + std::to_string(number); }

Architecture limitsOf(const Generation &generation, bool isSpecific) {
  Architecture limits{.knownName = nameOf(generation.number) + (isSpecific ? "a" : ""),
                      .maxSharedBytes = generation.sharedKiB * 1024};
  if (isSpecific)
    limits.maxStaticSharedBytes = limits.maxSharedBytes;
  if (generation.number >= firstWithClusters)
    limits.maxClusterBlocks = 16;
  if (generation.number < 70)
    limits.maxParameterBytes = 4096;
  if (generation.number < 80)
    limits.sharedUnitBytes = 256;
  return limits;
}

} // namespace

Architecture architecture(std::string_view name) {
  if (name.empty())
    return limitsOf(*std::ranges::max_element(generations, {}, &Generation::sharedKiB), false);

  llvm::StringRef suffix = name;
  unsigned number = 0;
  const bool isWellFormed = suffix.consume_front("sm_") && !suffix.starts_with("0") &&
                            !suffix.consumeInteger(10, number) &&
                            (suffix.empty() || (suffix == "a" && number >= firstWithClusters) ||
                             (suffix == "f" && number >= firstWithFamilies));
  const auto *above = std::ranges::upper_bound(generations, number, {}, &Generation::number);
  if (isWellFormed && above != generations) {
    const Generation &nearest = above[-1];
    Architecture limits = limitsOf(nearest, suffix == "a");
    limits.isKnown = nearest.number == number;
    // Larger numbers are more likely a value of __CUDA_ARCH__ than a GPU.
    constexpr unsigned last = 299;
    if (limits.isKnown || (number > firstWithFamilies && number <= last))
      return limits;
  }
  std::vector<std::string> known;
  for (const Generation &generation : generations)
    known.push_back(nameOf(generation.number));
  throw InputError("unknown architecture '" + std::string(name) + "'" + spellingHint(name, known));
}

} // namespace kcheck::launch

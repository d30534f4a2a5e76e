#include "host/launcher/Outputs.h"

namespace kcheck::host {

void Outputs::note(const Use &use, std::optional<size_t> index) {
  if (firstWrites.contains(use.object) || use.isPartlyWritten) {
    firstWrites[use.object].reliedOnBy.insert("uninitialized-read");
  } else if (use.isUntouched && use.mayWrite) {
    FirstWrite &first = firstWrites[use.object];
    if (use.isWhole && index)
      first.argument = {*index, use.key};
  }
}

void Outputs::expect(unsigned object, unsigned writes, bool isWhole, bool isUninitialized) {
  if (!isUninitialized && !firstWrites.contains(object))
    return;
  FirstWrite &first = firstWrites[object];
  if (first.argument && writes == 1 && isWhole)
    first.isOutput = true;
  else
    first.reliedOnBy.insert("unwritten-output");
}

std::set<size_t> Outputs::finish(std::vector<MadeLaunch> &launches,
                                 std::set<std::string> &openChecks) {
  std::set<size_t> changed;
  for (const auto &[object, first] : firstWrites) {
    if (!first.argument) {
      openChecks.insert(first.reliedOnBy.begin(), first.reliedOnBy.end());
      continue;
    }
    const auto &[index, key] = *first.argument;
    MadeLaunch &made = launches[index];
    if (first.isOutput) {
      std::ranges::find(made.launch.arguments, key, &launch::ArgumentSpec::key)->role =
          launch::Role::Output;
      changed.insert(index);
    } else if (!first.reliedOnBy.empty()) {
      made.reliedOnBy[key] = first.reliedOnBy;
    }
  }
  return changed;
}

} // namespace kcheck::host

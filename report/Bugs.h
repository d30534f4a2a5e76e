#pragma once

#include "report/Report.h"

#include <span>

namespace kcheck::report {

/// What a reader sees as one finding: sites that share Finding::bug, or one that stands alone.
struct Bug {
  const Finding &first;
  std::vector<const Finding *> others;

  /// Of all its sites.
  std::vector<Cause> causes() const;
  /// The few others that a short listing shows: one of each check and buffer, then the earliest.
  std::vector<const Finding *> fewOthers() const;
};

/// In the order of their first sites. A site never joins one of another status, nor a new site an
/// accepted one: what fails a run is always on top.
std::vector<Bug> bugsOf(std::span<const Finding> findings);

} // namespace kcheck::report

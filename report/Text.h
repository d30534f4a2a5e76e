#pragma once

#include "report/Report.h"

namespace kcheck::report {

struct TextStyle {
  bool color = false;
  /// Also list each access and the time of each stage.
  bool verbose = false;
  /// Leave out launches that pass.
  bool quiet = false;
  /// Say which manifest each launch came from, and keep proofs to one line.
  bool batch = false;
  /// List all other sites of a bug, as `verbose` does.
  bool allSites = false;
  /// Source lines are cut to about this many columns.
  unsigned width = 100;
};

std::string renderText(const LaunchReport &launch, const TextStyle &style);
/// Only the diagnostics, without the verdict.
std::string renderFindings(const LaunchReport &launch, const TextStyle &style);
/// What follows the last launch: stale baseline entries and, for a batch, the counts.
std::string renderClosing(const Report &report, const TextStyle &style);
std::string renderText(const Report &report, TextStyle style);

} // namespace kcheck::report

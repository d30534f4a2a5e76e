#pragma once

#include "driver/batch/Worker.h"

#include <chrono>

namespace kcheck::cli {

/// How far a run is, on standard error: one line that is redrawn on a terminal, a plain one each
/// half minute in a CI log, and nothing anywhere else.
class StatusLine {
public:
  StatusLine();

  /// `oldest` is shown once it has taken a second.
  void show(size_t done, size_t total, const batch::Activity &oldest);
  /// Call before writing anything else.
  void clear();

private:
  bool isOnTerminal, isInLog, isVisible = false;
  std::chrono::steady_clock::time_point drawn = std::chrono::steady_clock::now();
};

} // namespace kcheck::cli

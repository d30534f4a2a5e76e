#pragma once

#include <chrono>
#include <string>

namespace kcheck::cli {

/// Whether `choice` ("auto", "always" or "never") means colour on a file descriptor.
bool usesColor(const std::string &choice, int descriptor);

/// The width of the terminal on a file descriptor, if it is one.
unsigned terminalWidth(int descriptor, unsigned otherwise);

/// One line on standard error, drawn only if that is a terminal.
class ProgressBar {
public:
  ProgressBar();

  void show(size_t done, size_t total);
  /// Call before writing anything else.
  void clear();

private:
  bool isEnabled, isVisible = false;
  std::chrono::steady_clock::time_point drawn = std::chrono::steady_clock::now();
};

} // namespace kcheck::cli

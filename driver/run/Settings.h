#pragma once

#include <string>
#include <vector>

namespace kcheck::run {

/// How a worker serves a process. The defaults are those for the runtime library.
struct Settings {
  /// Whether the worker writes findings to standard error itself.
  bool prints = false;
  bool color = false;
  /// Also name each kernel that has no source.
  bool verbose = false;
  double timeoutSeconds = 10;
  std::vector<std::string> checks;
  /// The files of --source, and their flags.
  std::vector<std::string> sources, flags;
  /// Where to record launches, or empty.
  std::string recordFolder;
  /// For the headers that a program gives NVRTC in memory.
  std::string scratchFolder;
  /// Where each fault gets a line for the closing summary, or empty.
  std::string faultList;
};

} // namespace kcheck::run

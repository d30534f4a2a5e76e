#pragma once

#include "verify/CompiledKernel.h"

namespace kcheck::run {

/// Writes the launches of one kernel as manifests, beside copies of every file that it needs.
/// Files are named by their contents, so processes and runs can share a folder.
class Recorder {
public:
  /// Both throw InputError.
  Recorder(const verify::CompiledKernel &kernel, const std::string &root);
  void record(launch::Launch launch) const;

private:
  std::string folder;
  /// As the manifests name them.
  std::string source;
  std::vector<std::string> flags;
};

} // namespace kcheck::run

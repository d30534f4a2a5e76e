#pragma once

#include "analyzer/frontend/Program.h"
#include "runtime-shim/client/Protocol.h"

namespace kcheck::run {

/// Finds the PTX from which a running kernel was made, among the files that its process has kept.
class RunningPtx {
public:
  /// Nothing if there is none: PTX for another target is other code. Throws InputError.
  std::optional<frontend::Source> find(const shim::Message &identity);

private:
  struct Module {
    /// Empty if it does not lie in a fat binary, among those for other targets.
    std::string target;
    std::string text;
  };
  const std::vector<Module> &modulesIn(const std::string &path);

  std::map<std::string, std::vector<Module>> files;
};

} // namespace kcheck::run

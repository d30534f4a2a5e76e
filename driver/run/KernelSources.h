#pragma once

#include "analyzer/frontend/Program.h"
#include "driver/run/Settings.h"
#include "runtime-shim/client/Protocol.h"

#include <map>

namespace kcheck::run {

struct FoundKernel {
  frontend::Source source;
  /// The name under which the source has it.
  std::string name;
  frontend::Kernel kernel;
  std::vector<std::string> inputFiles;
};

/// Finds the kernel that a request names.
class KernelSources {
public:
  explicit KernelSources(const Settings &settings) : settings(settings) {}

  /// Nothing if the request brings no source and no --source has the kernel. Throws InputError.
  std::optional<FoundKernel> find(const shim::Message &request);

private:
  struct Compiled {
    std::unique_ptr<frontend::Program> program;
    std::string error;
  };

  frontend::Source sourceIn(const shim::Message &request) const;
  FoundKernel load(const frontend::Source &source, const std::string &name);
  std::optional<FoundKernel> findSymbol(frontend::Source source, const std::string &symbol);
  frontend::Program &compile(const frontend::Source &source);

  const Settings &settings;
  std::map<std::string, Compiled> programs;
};

/// Sixteen hexadecimal digits.
std::string digestOf(std::string_view bytes);

} // namespace kcheck::run

#pragma once

#include "driver/batch/Compilations.h"
#include "driver/run/Settings.h"
#include "runtime-shim/client/Protocol.h"

namespace kcheck::run {

/// Finds the kernel that a request names.
class KernelSources {
public:
  explicit KernelSources(const Settings &settings) : settings(settings) {}

  /// Null if the request brings no source and no --source has the kernel. Throws InputError.
  std::shared_ptr<verify::CompiledKernel> find(const shim::Message &request);

private:
  frontend::Source sourceIn(const shim::Message &request) const;
  std::shared_ptr<verify::CompiledKernel> findSymbol(frontend::Source source,
                                                     const std::string &symbol);

  const Settings &settings;
  batch::Compilations compilations{batch::Reuse::Run};
};

} // namespace kcheck::run

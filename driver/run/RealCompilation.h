#pragma once

#include "analyzer/frontend/Program.h"
#include "driver/run/Settings.h"
#include "runtime-shim/client/Protocol.h"
#include "verify/CompiledKernel.h"

/// From what a process knows about a kernel, its identity, to how the kernel was compiled. All
/// functions throw InputError.
namespace kcheck::run {

/// The source that the identity itself brings: NVRTC's, Triton's IR, or one given to the library.
frontend::Source sourceIn(const shim::Message &identity, const Settings &settings);
/// A file of --source.
frontend::Source givenSource(const std::string &path, const shim::Message &identity,
                             const Settings &settings);

/// Another way in which the running code may have been compiled.
struct Alternative {
  frontend::Source source;
  /// What the user can state to rule it out.
  std::string hint;
};
/// For a kernel that was compiled ahead of time: those that could change its verdict, and that the
/// user's `flags` leave open.
std::vector<Alternative> alternativesTo(const verify::CompiledKernel &kernel,
                                        const shim::Message &identity,
                                        const std::vector<std::string> &flags);

/// Throws if the loaded code cannot have come from this source.
void requireSameCode(const verify::CompiledKernel &kernel, const shim::Message &identity);

} // namespace kcheck::run

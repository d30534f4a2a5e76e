#pragma once

#include "analyzer/frontend/Program.h"
#include "driver/run/Settings.h"
#include "runtime-shim/client/Protocol.h"
#include "verify/CompiledKernel.h"

/// From what a process knows about a kernel, its identity, to how the kernel was compiled. All
/// functions throw InputError.
namespace kcheck::run {

/// The targets that the running code may have been compiled for. The driver tells their number, and
/// the image or else the flags whether that was sm_90 or sm_90a. It prefers the most specific.
std::vector<std::string> possibleTargets(const shim::Message &identity, llvm::StringRef stated);

/// The source that the identity itself brings: NVRTC's, Triton's IR, or one given to the library.
frontend::Source sourceIn(const shim::Message &identity, const Settings &settings);
/// A file of --source.
frontend::Source givenSource(const std::string &path, const shim::Message &identity,
                             const Settings &settings);

/// For a kernel that was compiled ahead of time: the flags of each float mode, besides the default,
/// that could change its verdict and that its own flags leave open.
std::vector<std::vector<std::string>> otherFloatModes(const verify::CompiledKernel &kernel);

/// Throws if the loaded code cannot have come from this source.
void requireSameCode(const verify::CompiledKernel &kernel, const shim::Message &identity);

} // namespace kcheck::run

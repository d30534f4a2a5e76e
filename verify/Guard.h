#pragma once

#include "replay/gpu/GpuTarget.h"
#include "verify/CompiledKernel.h"

/// A guarded kernel runs in place of one that is not proved, with checks at the open sites.
namespace kcheck::verify {

/// A plan that checks these of LaunchReport::unprovedSites, or all sites if there are none.
/// Throws InputError.
replay::gpu::Plan planGuard(const CompiledKernel &kernel, replay::gpu::Plan plan,
                            const std::vector<unsigned> &sites);

/// Whether checks at run time can decide what a proof has left open.
bool guardDecides(const report::Finding &finding);

/// Throws InputError if running the program would protect nothing, or could hang.
void requireUsable(const replay::gpu::Program &program, const replay::gpu::Plan &plan);

/// Adds a finding for each fault in the program's table.
void addFaults(const CompiledKernel &kernel, const launch::BoundLaunch &launch,
               const replay::gpu::Program &program, std::string_view table,
               report::LaunchReport &report);

/// From a program that launches the guarded kernel by itself, and does not wait for it.
struct GuardRequest {
  std::vector<unsigned> sites;
  /// As cuDriverGetVersion gives it.
  int driverVersion = 0;
  /// A fault table to explain. Without one the answer has the guarded kernel.
  std::string table;
};

/// Throws InputError.
report::LaunchReport answer(const GuardRequest &request, const CompiledKernel &kernel,
                            launch::Launch launch);

} // namespace kcheck::verify

#include "verify/Guard.h"

#include "analyzer/model/LoweredKernel.h"
#include "analyzer/support/InputError.h"
#include "analyzer/support/Reason.h"
#include "checks/Check.h"
#include "replay/ConcreteLaunch.h"
#include "verify/Witnesses.h"

namespace kcheck::verify {
namespace {

using effects::FaultKind;

constexpr std::array guardedKinds{
    FaultKind::OutOfBounds, FaultKind::Misaligned,     FaultKind::InvalidOperand, FaultKind::Trap,
    FaultKind::Overflow,    FaultKind::DivisionByZero, FaultKind::BrokenPromise};

report::GuardedCode describe(replay::gpu::Program program, const launch::Signature &signature) {
  if (!program.globals.empty())
    throw InputError("it uses the variable '" + program.globals.front() + "'");
  report::GuardedCode code{std::move(program.ptx), program.entry, program.gap};
  using Kind = launch::Parameter::Kind;
  for (const auto [position, parameter] : llvm::enumerate(signature.parameters)) {
    if (parameter.position != position ||
        signature.parameterBytes[position] != (parameter.bits + 7) / 8)
      throw InputError("it takes a struct");
    code.parameters.push_back(parameter.kind == Kind::Pointer
                                  ? "pointer"
                                  : (parameter.kind == Kind::Float ? "f" : "i") +
                                        std::to_string(parameter.bits));
  }
  if (signature.parameters.size() != signature.parameterBytes.size())
    throw InputError("it takes a struct");
  for (const FaultKind kind : guardedKinds)
    code.checks.emplace_back(checks::checkFor(kind).name);
  return code;
}

} // namespace

replay::gpu::Plan planGuard(const CompiledKernel &kernel, replay::gpu::Plan plan,
                            const std::vector<unsigned> &sites) {
  if (kernel.signature().gridCountsClusters)
    throw InputError("a kernel with __block_size__ cannot be guarded");
  if (!plan.cluster)
    plan.cluster = kernel.signature().requiredCluster;
  if (!sites.empty())
    plan.origins.emplace(sites.begin(), sites.end());
  return plan;
}

bool guardDecides(const report::Finding &finding) {
  const std::array beyondChecks{reason::unknownSize.code, reason::untracedPointer.code,
                                reason::unmodelledInstruction.code};
  return llvm::any_of(
             guardedKinds,
             [&](FaultKind kind) { return finding.check == checks::checkFor(kind).name; }) &&
         !llvm::is_contained(beyondChecks, finding.reason);
}

void requireUsable(const replay::gpu::Program &program, const replay::gpu::Plan &plan) {
  if (program.sites.empty() && (!program.gap.empty() || plan.origins))
    throw InputError(program.gap.empty() ? "no check at run time decides what is open"
                                         : program.gap);
  if (program.countsArrivals)
    throw InputError("it has a barrier with a count, which would wait for ever for a warp that a "
                     "fault has ended");
  if (program.waitsForOthers &&
      plan.cluster.value_or(replay::Index3{1, 1, 1}) != replay::Index3{1, 1, 1})
    throw InputError(
        "its blocks wait for each other in a cluster, and a fault would end one of them");
}

void addFaults(const CompiledKernel &kernel, const launch::BoundLaunch &launch,
               const replay::gpu::Program &program, std::string_view table,
               report::LaunchReport &report) {
  for (const replay::Fault &fault : program.faultsIn(table))
    addFinding(report, findingOf(fault, kernel, launch, {}, Device::Gpu));
}

report::LaunchReport answer(const GuardRequest &request, const CompiledKernel &kernel,
                            launch::Launch launch) {
  const CompiledKernel::Launch matched = kernel.bind(std::move(launch));
  if (!matched.bound.grid || !matched.bound.block || !matched.bound.dims.empty() ||
      matched.stated.arch.empty())
    throw InputError("a guarded launch needs an architecture, a grid and a block, and no dims");
  const replay::ConcreteLaunch concrete(kernel.signature(), matched.bound, {});
  const replay::gpu::Plan plan = planGuard(kernel,
                                           {.arch = matched.stated.arch,
                                            .driverVersion = request.driverVersion,
                                            .blockSize = concrete.block,
                                            .cluster = concrete.cluster,
                                            .signals = true},
                                           request.sites);
  replay::gpu::Program program =
      replay::gpu::compile(kernel.prepared(), kernel.lowered().function, plan);
  requireUsable(program, plan);

  report::LaunchReport report{.verdict = report::Verdict::Unknown};
  if (request.table.empty())
    report.guard = describe(std::move(program), kernel.signature());
  else
    addFaults(kernel, matched.bound, program, request.table, report);
  kernel.complete(report, matched);
  return report;
}

} // namespace kcheck::verify

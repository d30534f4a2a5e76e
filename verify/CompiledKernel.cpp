#include "verify/CompiledKernel.h"

#include "analyzer/frontend/ParameterNames.h"
#include "analyzer/launch/Bind.h"
#include "analyzer/launch/Manifest.h"
#include "analyzer/model/LoweredKernel.h"
#include "verify/SourceLines.h"

namespace kcheck::verify {

const char *nameOf(Device device) { return device == Device::Gpu ? "gpu" : "cpu"; }

CompiledKernel::CompiledKernel(frontend::Source source, frontend::Program &program,
                               std::string name)
    : source(std::move(source)), name(std::move(name)), inputFiles(program.inputFiles()),
      warnings(program.warnings()), lowering(std::make_unique<model::LoweredKernel>(
                                        program.kernel(this->name, this->source.pointerKeys))) {}

CompiledKernel::~CompiledKernel() = default;

const frontend::Kernel &CompiledKernel::prepared() const { return lowering->source; }

CompiledKernel::Launch CompiledKernel::bind(launch::Launch launch) const {
  const launch::CompiledNames compiled = frontend::compiledNames(prepared());
  std::vector<std::string> assumptions = launch::resolveArguments(launch, signature(), compiled);
  launch::BoundLaunch bound = launch::bind(launch, signature(), compiled);
  return {std::move(launch), std::move(bound), std::move(assumptions)};
}

replay::Outcome CompiledKernel::replay(Device device, const launch::BoundLaunch &launch,
                                       const replay::Scenario &scenario) {
  if (device == Device::Gpu)
    return gpuReplay().run(launch, scenario);
  if (!cpu)
    cpu.emplace(prepared(), lowering->function);
  return cpu->run(launch, scenario);
}

replay::GpuReplay &CompiledKernel::gpuReplay() {
  if (!gpu)
    gpu.emplace(prepared(), lowering->function);
  return *gpu;
}

void CompiledKernel::complete(report::LaunchReport &report, const Launch &launch) const {
  report.source = launch.stated.source;
  report.kernel = prepared().name;
  llvm::append_range(report.assumptions, launch.assumptions);
  report.warnings.insert(report.warnings.begin(), warnings.begin(), warnings.end());
  report.launchManifest = json::compact(launch::toManifest(launch.stated));
  attachSourceLines(report, source);
}

} // namespace kcheck::verify

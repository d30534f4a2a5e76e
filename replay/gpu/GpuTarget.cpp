#include "replay/gpu/GpuTarget.h"

#include "replay/gpu/Backend.h"
#include "replay/gpu/GpuInstrumenter.h"
#include "replay/gpu/MapParameters.h"
#include "replay/gpu/Specialise.h"
#include "replay/gpu/Waits.h"
#include "runtime-shim/cuda/LoadedKernel.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace kcheck::replay::gpu {
namespace {

/// Keeps the optimiser from trusting the initialisers of globals that the host can write.
std::vector<std::string> exportGlobals(instrument::KernelCopy &copy) {
  std::vector<std::string> names;
  for (GlobalVariable &global : copy.module->globals()) {
    if (global.use_empty() || global.isDeclaration() || instrument::isShared(global) ||
        frontend::isTrueConstant(*copy.originals.lookup(&global)))
      continue;
    global.setLinkage(GlobalValue::ExternalLinkage);
    global.setComdat(nullptr);
    global.setExternallyInitialized(true);
    names.emplace_back(global.getName());
  }
  return names;
}

} // namespace

Program compile(const frontend::Kernel &kernel, const Function &lowered, const Plan &plan) {
  Program program;
  program.race = plan.race;
  instrument::KernelCopy copy(*kernel.function);
  program.globals = exportGlobals(copy);
  if (plan.hasChecks) {
    Survey meanings = survey(copy, *kernel.function, lowered, plan, program);
    GpuInstrumenter(copy, kernel.signature, std::move(meanings), plan, program).run();
    addFaultTable(*copy.module, program.sites.size(), plan);
  }
  keepMapsInPlace(*copy.function);
  // A symbol of C++ or of another compiler need not be one of PTX.
  std::string name = copy.function->getName().str();
  std::ranges::replace_if(name, [](char c) { return !isAlnum(c); }, '_');
  copy.function->setName(name);
  program.entry = copy.function->getName();
  specialise(*copy.function, kernel.signature, plan);
  if (const auto cluster = plan.cluster ? plan.cluster : kernel.signature.requiredCluster)
    effects::fixCluster(*copy.function, *cluster);

  std::vector<std::string> exported = program.globals;
  exported.insert(exported.end(), {program.entry, cuda::faultTableName});
  program.ptx = emitPtx(*copy.module, exported, plan);
  if (plan.hasChecks && program.waitsForOthers && !plan.race)
    program.ptx = endWaitsAfterFaults(program.ptx);
  return program;
}

} // namespace kcheck::replay::gpu

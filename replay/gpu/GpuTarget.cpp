#include "replay/gpu/GpuTarget.h"

#include "replay/gpu/Backend.h"
#include "replay/gpu/GpuInstrumenter.h"
#include "replay/instrument/Semantics.h"
#include "runtime-shim/cuda/LoadedKernel.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/ConstantRange.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace kcheck::replay::gpu {
namespace {

/// Knowing the block lets LLVM drop checks that cannot fail, and makes ptxas use no more registers
/// than the block can have.
void specialise(Function &kernel, const Index3 &blockSize) {
  kernel.setCallingConv(CallingConv::PTX_Kernel);
  kernel.setLinkage(GlobalValue::ExternalLinkage);
  kernel.setComdat(nullptr);
  effects::limitBlock(kernel, blockSize);
  for (Instruction &instruction : make_early_inc_range(instructions(kernel))) {
    auto *call = dyn_cast<CallInst>(&instruction);
    const effects::CallKind kind = call ? effects::classify(*call) : effects::CallKind::Unknown;
    Constant *value = nullptr;
    if (kind == effects::CallKind::Arbitrary) {
      value = instrument::provokingValue(call->getType(), kernel.getDataLayout());
    } else if (const std::optional<effects::Register> read = effects::registerOf(instruction)) {
      const uint64_t size = blockSize[read->axis];
      if (read->kind == effects::Register::Kind::BlockSize)
        value = ConstantInt::get(call->getType(), size);
      else if (read->kind == effects::Register::Kind::ThreadIndex)
        call->addRangeRetAttr(ConstantRange(APInt(32, 0), APInt(32, size)));
    }
    if (value) {
      call->replaceAllUsesWith(value);
      call->eraseFromParent();
    }
  }
}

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
  // A symbol of C++ or of another compiler need not be one of PTX.
  std::string name = copy.function->getName().str();
  std::ranges::replace_if(name, [](char c) { return !isAlnum(c); }, '_');
  copy.function->setName(name);
  program.entry = copy.function->getName();
  specialise(*copy.function, plan.blockSize);
  if (const auto cluster = plan.cluster ? plan.cluster : kernel.signature.requiredCluster)
    effects::fixCluster(*copy.function, *cluster);

  std::vector<std::string> exported = program.globals;
  exported.insert(exported.end(), {program.entry, cuda::faultTableName});
  program.ptx = emitPtx(*copy.module, exported, plan);
  return program;
}

} // namespace kcheck::replay::gpu

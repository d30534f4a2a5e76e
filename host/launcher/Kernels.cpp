#include "host/launcher/Kernels.h"

#include "analyzer/effects/Effects.h"
#include "analyzer/model/LoweredKernel.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>

namespace kcheck::host {
namespace {

void noteWrite(const llvm::Value &pointer, KernelUse &use) {
  llvm::SmallVector<const llvm::Value *> bases;
  llvm::getUnderlyingObjects(&pointer, bases, nullptr, 0);
  for (const llvm::Value *base : bases)
    if (const auto index = frontend::parameterOf(use.kernel->source.signature, *base))
      use.writtenParameters.insert(*index);
    else if (llvm::isa<llvm::GlobalVariable>(base))
      use.writtenSymbols.insert(base->getName().str());
    else if (!llvm::isa<llvm::AllocaInst, llvm::ConstantPointerNull>(base))
      use.writesAnywhere = true;
}

} // namespace

const KernelUse &Kernels::operator[](const std::string &symbol) {
  if (const auto known = uses.find(symbol); known != uses.end())
    return known->second;
  const auto [kernel, varies] = options.kernel(symbol);
  KernelUse use{.kernel = kernel, .writesAnywhere = varies};
  for (const llvm::Instruction &instruction : llvm::instructions(use.kernel->function)) {
    if (const auto *call = llvm::dyn_cast<llvm::CallBase>(&instruction))
      use.writesAnywhere |= effects::classify(*call) == effects::CallKind::Unknown;
    for (const effects::Access &access : effects::accessesOf(instruction))
      if (access.kind != effects::AccessKind::Read)
        noteWrite(*access.pointer, use);
  }
  return uses[symbol] = std::move(use);
}

} // namespace kcheck::host

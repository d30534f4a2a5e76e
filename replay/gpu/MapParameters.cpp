#include "replay/gpu/MapParameters.h"

#include "analyzer/frontend/GridConstants.h"
#include "analyzer/frontend/TensorMaps.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

using namespace llvm;

namespace kcheck::replay::gpu {

void keepMapsInPlace(Function &kernel) {
  DenseMap<Value *, Argument *> parameters;
  for (Instruction &instruction : instructions(kernel))
    if (const std::optional<uint64_t> place = frontend::placeOfCopy(instruction))
      parameters[&instruction] = kernel.getArg(*place / frontend::placeOf(1, 0));
  for (Instruction &instruction : make_early_inc_range(instructions(kernel)))
    if (frontend::fillsGridConstant(instruction) &&
        parameters.contains(
            getUnderlyingObject(instruction.getOperand(isa<StoreInst>(instruction)))))
      instruction.eraseFromParent();
  for (const auto &[copy, parameter] : parameters)
    copy->replaceAllUsesWith(
        IRBuilder<>(cast<Instruction>(copy)).CreateAddrSpaceCast(parameter, copy->getType()));
}

} // namespace kcheck::replay::gpu

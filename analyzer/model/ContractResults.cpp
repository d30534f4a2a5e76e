#include "analyzer/model/ContractResults.h"

#include "analyzer/effects/Sources.h"
#include "analyzer/frontend/Contracts.h"
#include "analyzer/model/LoweredKernel.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/GlobalVariable.h>
#include <llvm/IR/Instructions.h>

namespace kcheck::model {
namespace {

/// Null unless it writes to one static shared variable only.
const llvm::Value *variableWrittenBy(const llvm::Instruction &write) {
  const llvm::Value *pointer = llvm::getLoadStorePointerOperand(&write);
  const llvm::Value *variable = pointer ? llvm::getUnderlyingObject(pointer, 0) : nullptr;
  return llvm::isa_and_nonnull<llvm::GlobalVariable>(variable) &&
                 !frontend::isDynamicShared(*variable)
             ? variable
             : nullptr;
}

bool mayOverlap(const llvm::Instruction &a, const llvm::Instruction &b) {
  const llvm::Value *first = variableWrittenBy(a), *second = variableWrittenBy(b);
  return !first || !second || first == second;
}

/// The library's stores end at a barrier of its own, so one beside its result is of another call.
bool isUndisturbed(const BarrierIntervals &intervals, const llvm::Instruction &result) {
  const auto writes = intervals.sharedWrites();
  return !intervals.writesAsynchronously() &&
         llvm::none_of(writes, [&](const llvm::Instruction *own) {
           return frontend::isUnderContract(*own) &&
                  llvm::any_of(writes, [&](const llvm::Instruction *other) {
                    return mayOverlap(*own, *other) && (intervals.mayCoincide(result, *other) ||
                                                        (!frontend::isUnderContract(*other) &&
                                                         intervals.mayCoincide(*own, *other)));
                  });
         });
}

/// Whether all threads of a block hand the library the same storage. A function that writes no
/// shared memory only has the library's name.
bool sharesOneStorage(const BarrierIntervals &intervals) {
  if (llvm::none_of(llvm::make_pointee_range(intervals.sharedWrites()), frontend::isUnderContract))
    return false;
  std::optional<effects::Sources> sources;
  return llvm::all_of(intervals.sharedWrites(), [&](const llvm::Instruction *write) {
    if (!frontend::isUnderContract(*write))
      return true;
    for (const llvm::Value *address = llvm::getLoadStorePointerOperand(write);
         const auto *step = llvm::dyn_cast<llvm::Instruction>(address);
         address = step->getOperand(0)) {
      const auto *element = llvm::dyn_cast<llvm::GetElementPtrInst>(step);
      if (element ? frontend::isUnderContract(*step) || element->hasAllConstantIndices()
                  : llvm::isa<llvm::AddrSpaceCastInst>(step))
        continue;
      if (!sources)
        sources.emplace(const_cast<llvm::Function &>(*step->getFunction()));
      return sources->isSameInBlock(*step);
    }
    return true;
  });
}

} // namespace

Term resultByContract(Machine &machine) {
  const Point &point = machine.point;
  const std::optional<frontend::Contract> contract = frontend::contractOf(*point.site);
  if (!contract || machine.probing)
    return {};
  for (const auto &[size, wanted] : llvm::zip_equal(machine.model.launch.block, contract->block))
    if (!machine.surely(isZero(size - Int(wanted))))
      return {};
  if (!machine.isUniform(point.reach) || !machine.model.prover.proves(point.guard, point.reach) ||
      !isUndisturbed(machine.model.kernel.intervals, *point.site) ||
      !sharesOneStorage(machine.model.kernel.intervals))
    return {};
  return machine.approximate({0, Int(contract->limit) - 1}, "a rank that CUB computes",
                             reason::sharedContents);
}

} // namespace kcheck::model

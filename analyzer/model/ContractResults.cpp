#include "analyzer/model/ContractResults.h"

#include "analyzer/frontend/Contracts.h"
#include "analyzer/model/LoweredKernel.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/GlobalVariable.h>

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
      !isUndisturbed(machine.model.kernel.intervals, *point.site))
    return {};
  return machine.approximate({0, Int(contract->limit) - 1}, "a rank that CUB computes",
                             reason::sharedContents);
}

} // namespace kcheck::model

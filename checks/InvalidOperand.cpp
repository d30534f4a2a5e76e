#include "checks/Check.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/Instructions.h>

namespace kcheck::checks {
namespace {

constexpr std::pair<effects::Space, const char *> spaceNames[] = {
    {effects::Global, "global"},
    {effects::Shared, "shared"},
    {effects::ConstantBank, "constant"},
    {effects::Local, "local"}};

std::string nameOf(effects::Spaces spaces) {
  llvm::SmallVector<std::string, 4> names;
  for (const auto &[space, name] : spaceNames)
    if (spaces.contains(space))
      names.emplace_back(name);
  return names.empty() ? "no such memory" : llvm::join(names, " or ") + " memory";
}

/// Completes "the write to 'x'".
std::string objection(const llvm::Instruction &site, unsigned access, const llvm::Value *variable) {
  const effects::Residence residence = effects::residenceOf(variable);
  const effects::AccessRule rule = effects::ruleOf(site, access);
  if (rule.permission(residence) == effects::Permission::ReadOnly)
    return llvm::isa<llvm::AllocaInst>(variable) ? ", which is a __grid_constant__ parameter"
                                                 : ", which is constant";
  const std::string name = effects::describe(site);
  return ", which is in " + nameOf({residence.space}) + ": " +
         (name.empty() ? "the instruction" : "'" + name + "'") + " takes only " +
         nameOf(rule.spaces);
}

std::string describe(const Fault &fault) {
  if (effects::requirementOf(*fault.site))
    return describeRequirement(fault);
  return nameAccess(fault) + objection(*fault.site, fault.access, fault.variable);
}

void collect(model::KernelModel &model, Obligations &obligations) {
  for (const model::Access &access : model.forbiddenAccesses)
    obligations.open.push_back({
        .evidence = Obligation::Evidence::Replay,
        .point = access.point,
        .goal = model.store.truth(false),
        .claim = "no thread makes this " + nameAccess(model, access) +
                 objection(*access.point.site, access.index, model.objects[access.object].variable),
        .object = access.object,
        .access = &access,
    });
  collectRequirements(model, FaultKind::InvalidOperand, obligations);
}

} // namespace

extern const Check checkInvalidOperand{
    .name = "invalid-operand",
    .summary = "An instruction gets memory of a space, or a number, that it does not take.",
    .advice =
        R"(Constant memory cannot be written, __ldg reads only global memory, atomics do not work on
local memory, and counts, sizes and strides have their ranges.

    int bins[4] = {};
    atomicAdd(&bins[i], 1);    // a thread's own array needs no atomic, and takes none

Move the object, or use the instruction for its space.)",
    .collect = collect,
    .kind = FaultKind::InvalidOperand,
    .describe = describe,
    .onByDefault = true,
    .rank = 4,
};

} // namespace kcheck::checks

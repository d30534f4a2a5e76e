#include "analyzer/effects/Rules.h"
#include "checks/Check.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Instructions.h>

namespace kcheck::checks {
namespace {

std::string describe(const Fault &fault) {
  return "subscript " + (fault.value ? toString(*fault.value) + " " : "") + "of '" +
         effects::describe(*fault.site) + "' is outside " +
         effects::requirementOf(*fault.site)->need.str();
}

/// The object that a subscript leads into: by the addresses that it is part of, or else by name.
std::optional<unsigned> objectOf(const model::KernelModel &model, const llvm::Instruction &site) {
  llvm::SmallSetVector<const llvm::Value *, 8> derived;
  const llvm::Value *index = effects::requirementOf(site)->operand;
  if (const auto *widened = llvm::dyn_cast_or_null<llvm::CastInst>(index))
    index = widened->getOperand(0);
  if (index && !llvm::isa<llvm::Constant>(index))
    derived.insert(index);
  for (size_t i = 0; i < derived.size(); ++i) // NOLINT(modernize-loop-convert): it grows.
    for (const llvm::User *user : derived[i]->users())
      if (llvm::isa<llvm::GetElementPtrInst, llvm::CastInst>(user) &&
          llvm::cast<llvm::Instruction>(user)->getParent() == site.getParent() &&
          site.comesBefore(llvm::cast<llvm::Instruction>(user)))
        derived.insert(user);
  const std::string path = effects::describe(site);
  const std::string root = path.substr(0, path.find_first_of("[.-"));
  for (const auto &[number, object] : llvm::enumerate(model.objects.all()))
    if (!root.empty() && object.displayName == root)
      return number;
  for (const model::Access &access : model.accesses)
    if (access.point.site->getParent() == site.getParent() &&
        derived.contains(effects::accessesOf(*access.point.site)[access.index].pointer))
      return access.object;
  return std::nullopt;
}

void collect(model::KernelModel &model, Obligations &obligations) {
  collectRequirements(model, FaultKind::Subscript, obligations);
  for (Obligation &obligation : obligations.open) {
    const llvm::Instruction &site = *obligation.point.site;
    obligation.claim = "the subscript of '" + effects::describe(site) + "' stays in " +
                       effects::requirementOf(site)->need.str();
    obligation.object = objectOf(model, site);
  }
}

} // namespace

extern const Check checkOutOfBounds;

extern const Check checkInnerSubscript{
    .name = "inner-subscript",
    .summary = "Part of out-of-bounds: a subscript leaves an inner array or a member array.",
    .advice = R"(The access lands in the next row or member, so nothing crashes.
    __shared__ float tile[4][32];
    tile[0][threadIdx.x + 1] = 0;    // thread 31 writes tile[1][0]
To walk over all rows, take a pointer first: (&tile[0][0])[i].)",
    .collect = collect,
    .kind = FaultKind::Subscript,
    .describe = describe,
    .onByDefault = true,
    .partOf = &checkOutOfBounds,
    .rank = 10,
};

} // namespace kcheck::checks

#include "analyzer/model/SharedLoads.h"

#include "analyzer/model/Handovers.h"
#include "analyzer/model/LoweredKernel.h"
#include "analyzer/model/SharedContents.h"
#include "analyzer/model/SharedWriters.h"

#include <llvm/IR/Type.h>

namespace kcheck::model {

Cell SharedLoads::read(const Cell &pointer, llvm::Type *type) {
  if (!pointer.object.isNumber() || type->isPointerTy() ||
      (type->getScalarSizeInBits() % 8 != 0 && !type->isIntegerTy(1)))
    return {};
  if (!model.objects[pointer.object->constant].isShared())
    return {};
  const bool isAlone = isLeftAlone(machine, model.objects[pointer.object->constant]);
  if (machine.probing) {
    const Term exchanged = isAlone ? readExchanged(machine, footprints, pointer, type) : Term();
    return exchanged ? Cell{exchanged} : readBounded(pointer, type);
  }
  const bool isQuiet = isAlone || claimQuiet();
  if (const Cell earlier = isQuiet ? reread(pointer, type) : Cell{}; earlier.bits)
    return earlier;

  Cell value{isAlone ? readExchanged(machine, footprints, pointer, type) : Term()};
  if (!value.bits) {
    value = readBounded(pointer, type);
    if (isQuiet && machine.isUniform(pointer.bits))
      machine.markUniform(value.bits);
  }
  if (isQuiet) {
    quietLoads.push_back({machine.point, model.barriers.size(), pointer, value, type});
    reductions.noteLoad(value.bits, pointer.bits);
  }
  return value;
}

/// Two loads of a cell agree if neither a barrier nor a write lies between them.
Cell SharedLoads::reread(const Cell &pointer, llvm::Type *type) const {
  const Point &here = machine.point;
  for (const EarlierLoad &earlier : llvm::reverse(quietLoads)) {
    if (earlier.barriersBefore != model.barriers.size())
      break;
    if (earlier.pointer.bits == pointer.bits && earlier.pointer.object == pointer.object &&
        earlier.type == type &&
        summarisedAround(model, earlier.point.iteration) ==
            summarisedAround(model, here.iteration) &&
        std::ranges::includes(conjuncts(here.guard), conjuncts(earlier.point.guard),
                              term::olderThan))
      return earlier.value;
  }
  return {};
}

Cell SharedLoads::readBounded(const Cell &pointer, llvm::Type *type) {
  const std::string what = "a value read from shared memory";
  const ValueBounds *claimed = invariants.claim(pointer, type);
  const Term word = claimed ? anyWithin(machine, *claimed, what, reason::sharedContents)
                            : machine.approximate(type, what, reason::sharedContents).bits;
  const unsigned width = std::max(type->getScalarSizeInBits(), 8U);
  if (const auto access = invariants.currentAccess(); access && width <= 64 && !word.isTruthValue())
    model.handovers->add(word, claimed ? *claimed : ValueBounds{.range = word->range},
                         {.kind = Handover::Kind::Loaded,
                          .point = machine.point,
                          .width = width,
                          .access = *access,
                          .offset = pointer.bits});
  return {machine.toType(word, type)};
}

bool SharedLoads::claimQuiet() {
  const llvm::Instruction *site = machine.point.site;
  if (model.barriers.empty() || model.accesses.empty() ||
      model.accesses.back().point.site != site || doubts.disturbed.contains(site))
    return false;
  const size_t load = model.accesses.size() - 1;
  if (!claimedQuiet.contains(load) && mayBeDisturbed(model, footprints, load))
    return false;
  claimedQuiet.insert(load);
  return true;
}

bool SharedLoads::confirm() {
  const size_t before = doubts.disturbed.size();
  for (const size_t load : claimedQuiet) {
    bool isDisturbed = true;
    try {
      isDisturbed = mayBeDisturbed(model, footprints, load);
    } catch (const IntOverflow &) { // NOLINT(bugprone-empty-catch): nothing is proved.
    }
    if (isDisturbed)
      doubts.disturbed.insert(model.accesses[load].point.site);
  }
  return doubts.disturbed.size() == before;
}

} // namespace kcheck::model

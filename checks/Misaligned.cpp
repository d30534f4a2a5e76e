#include "checks/Check.h"

namespace kcheck::checks {
namespace {

std::string describe(const Fault &fault) {
  if (effects::requirementOf(*fault.site))
    return describeRequirement(fault);
  const uint64_t alignment = effects::accessesOf(*fault.site)[fault.access].alignment;
  std::string message = nameAccess(fault) + " at byte " + toString(fault.byteOffset) +
                        " is not aligned to " + toString(alignment) + " bytes";
  if (fault.placedAt % alignment == 0)
    return message;
  const effects::Space space = effects::residenceOf(fault.variable).space;
  const std::string memory = space == effects::Local          ? "local"
                             : space == effects::ConstantBank ? "constant"
                                                              : "shared";
  return message + ", since it is declared without __align__(" + toString(alignment) +
         ") and ptxas puts it at byte " + toString(fault.placedAt) + " of " + memory + " memory";
}

/// For an access that needs more alignment than the variable has in every layout.
Obligation startsAligned(model::KernelModel &model, const model::Access &access) {
  const model::Object &object = model.objects[access.object];
  const std::string needed = toString(access.alignment);
  return {.point = access.point,
          .goal = model.store.truth(false),
          .claim = "the " + nameAccess(model, access) + " needs " + needed +
                   "-byte alignment, but the compiler may put it at any multiple of " +
                   toString(object.placement.alignment),
          .object = access.object,
          .hint = "declare '" + object.displayName + "' with __align__(" + needed + ")",
          .reason = reason::unknownLayout};
}

void collect(model::KernelModel &model, Obligations &obligations) {
  for (const model::Access &access : model.accesses) {
    const model::Object &object = model.objects[access.object];
    const frontend::Placement &placement = object.placement;
    const Int alignment = access.alignment;
    // Code that rounds an address up needs nothing of the variable's start.
    const Term address = model.objects.addressOf(access.object, access.offset);
    const Term goal = isZero(
        floorMod(address ? address : access.offset + Int(placement.offset.value_or(0)), alignment));
    if (access.alignment > placement.alignment) {
      if (object.variable && !address && !goal.isFalse())
        obligations.open.push_back(startsAligned(model, access));
    } else if (access.alignment > placement.declared && object.variable) {
      obligations.assumptions.push_back(
          "'" + object.displayName + "' starts on a " + toString(alignment) +
          "-byte boundary, where nvcc puts it, although its declaration does not promise that");
    }
    if (goal.isTrue()) {
      ++obligations.plainlyTrue;
      continue;
    }
    obligations.open.push_back({
        .evidence = Obligation::Evidence::Replay,
        .point = access.point,
        .goal = goal,
        .claim =
            "the " + nameAccess(model, access) + " is aligned to " + toString(alignment) + " bytes",
        .object = access.object,
        .access = &access,
    });
  }
  collectRequirements(model, FaultKind::Misaligned, obligations);
  obligations.assumptions.emplace_back("each buffer's storage starts on a 256-byte boundary");
}

} // namespace

extern const Check checkMisaligned{
    .name = "misaligned",
    .summary = "An address is not a multiple of what the access needs.",
    .advice = R"(A buffer's storage is taken to start at a multiple of 256 bytes; its offset counts.

    float4 v = *(const float4 *)(in + row * width);    // needs width % 4 == 0

Pad the rows, keep a scalar path for odd sizes, or state the rule with --assume. A variable starts
where the compiler puts it: declare one that is accessed as vectors with __align__(16).)",
    .collect = collect,
    .kind = FaultKind::Misaligned,
    .describe = describe,
    .onByDefault = true,
    .rank = 3,
};

} // namespace kcheck::checks

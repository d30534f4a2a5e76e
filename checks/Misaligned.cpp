#include "checks/Check.h"

namespace kcheck::checks {
namespace {

std::string describe(const Fault &fault) {
  return nameAccess(fault) + " at byte " + toString(fault.byteOffset) + " is not aligned to " +
         toString(effects::accessesOf(*fault.site)[fault.access].alignment) + " bytes";
}

void collect(model::KernelModel &model, Obligations &obligations) {
  for (const model::Access &access : model.accesses) {
    const model::Object &object = model.objects[access.object];
    const Int alignment = access.alignment;
    const std::string what = nameAccess(model, access);
    const Term goal = isZero(floorMod(access.offset, alignment));
    // What the optimiser derived from a variable's alignment, or a wide instruction needs of it.
    if (access.alignment > object.declaredAlignment && object.kind != model::Object::Kind::Local)
      obligations.assumptions.push_back("'" + object.displayName + "' starts on a " +
                                        toString(alignment) +
                                        "-byte boundary, which its declaration does not promise");
    if (goal.isTrue()) {
      ++obligations.plainlyTrue;
      continue;
    }
    obligations.open.push_back({
        .evidence = Obligation::Evidence::Replay,
        .point = access.point,
        .goal = goal,
        .claim = "the " + what + " is aligned to " + toString(alignment) + " bytes",
        .object = access.object,
        .access = &access,
    });
  }
  obligations.assumptions.emplace_back("each buffer's storage starts on a 256-byte boundary");
}

} // namespace

extern const Check checkMisaligned{
    .name = "misaligned",
    .summary = "An address is not a multiple of what the access needs.",
    .advice = R"(A buffer's storage is taken to start at a multiple of 256 bytes; its offset counts.

    float4 v = *(const float4 *)(in + row * width);    // needs width % 4 == 0

Pad the rows, keep a scalar path for odd sizes, or state the rule with --assume.)",
    .collect = collect,
    .kind = FaultKind::Misaligned,
    .describe = describe,
    .onByDefault = true,
    .rank = 3,
};

} // namespace kcheck::checks

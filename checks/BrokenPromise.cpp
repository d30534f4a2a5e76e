#include "analyzer/effects/Promises.h"
#include "analyzer/model/LoweredKernel.h"
#include "checks/Check.h"

#include <llvm/ADT/StringExtras.h>

namespace kcheck::checks {
namespace {

/// "'add nuw'".
std::string nameFlags(const llvm::Instruction &instruction) {
  return "'" + std::string(instruction.getOpcodeName()) + " " +
         llvm::join(llvm::map_range(effects::flagsOf(instruction), effects::nameOf), " ") + "'";
}

std::string describe(const Fault &fault) {
  return "a promise to the compiler is broken: " +
         (effects::requirementOf(*fault.site)
              ? describeRequirement(fault)
              : nameFlags(*fault.site) + " does not hold of its operands, and decides an access");
}

/// The compiler may read the bytes of a `dereferenceable` parameter ahead of any guard.
void collectSizes(model::KernelModel &model, Obligations &obligations) {
  for (const auto [index, parameter] : llvm::enumerate(model.launch.signature.parameters)) {
    const llvm::Argument &argument = *model.kernel.function.getArg(parameter.position);
    if (parameter.kind != launch::Parameter::Kind::Pointer || argument.hasByValAttr())
      continue;
    const model::Object &object = model.objects[model.objects.ofArgument(index)];
    const Int promised = std::max(
        argument.getDereferenceableBytes(),
        object.kind == model::Object::Kind::Null ? 0 : argument.getDereferenceableOrNullBytes());
    if (promised == 0 || object.kind != model::Object::Kind::Buffer)
      continue;
    const std::string promise = "'" + object.displayName + "' has the " + toString(promised) +
                                " bytes that its 'dereferenceable' promises";
    const Term room = object.bytes - object.start;
    obligations.open.push_back(launchObligation(
        model, nonNegative(room - promised), promise,
        [name = object.displayName, promised, room](const Example &example) {
          return "a promise to the compiler is broken: 'dereferenceable(" + toString(promised) +
                 ")' is said of '" + name + "', which has " + show(example, room) + " bytes";
        }));
  }
}

void collect(model::KernelModel &model, Obligations &obligations) {
  collectRequirements(model, FaultKind::BrokenPromise, obligations);
  collectSizes(model, obligations);
  collectNonZero(
      model, model::Hazard::Kind::BrokenFlag, obligations,
      [](const llvm::Instruction &site) { return nameFlags(site) + " holds of its operands"; });
}

} // namespace

extern const Check checkBrokenPromise{
    .name = "broken-promise",
    .summary = "What the code tells the compiler to rely on can be false.",
    .advice =
        R"(The compiler removes the checks that a promise makes needless, so the guard here is gone.

    __builtin_assume(i < n);
    if (i < n) out[i] = 0;

Drop the promise, or state what makes it true with --assume or --values. A broken promise
of alignment is reported as misaligned.)",
    .collect = collect,
    .kind = FaultKind::BrokenPromise,
    .describe = describe,
    .onByDefault = true,
    .rank = 6,
};

} // namespace kcheck::checks

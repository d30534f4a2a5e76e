#include "checks/Check.h"

#include <llvm/IR/Instruction.h>
#include <llvm/IR/Type.h>

namespace kcheck::checks {
namespace {

std::string nameOperation(const llvm::Instruction &instruction) {
  switch (instruction.getOpcode()) {
  case llvm::Instruction::Add: return "addition";
  case llvm::Instruction::Sub: return "subtraction";
  case llvm::Instruction::Mul: return "multiplication";
  case llvm::Instruction::Shl: return "shift";
  case llvm::Instruction::SDiv:
  case llvm::Instruction::SRem: return "division";
  default: return "operation";
  }
}

std::string describe(const Fault &fault) {
  return "signed " + std::to_string(fault.site->getType()->getScalarSizeInBits()) + "-bit " +
         nameOperation(*fault.site) + " overflows" +
         (fault.value ? " at " + toString(*fault.value) + "," : "") + " and decides an access";
}

void collectParameters(model::KernelModel &model, Obligations &obligations) {
  const model::LaunchTerms &launch = model.launch;
  for (const auto &[parameter, argument, value] :
       llvm::zip_equal(launch.signature.parameters, launch.launch.arguments, launch.scalars)) {
    if (parameter.kind != launch::Parameter::Kind::Integer ||
        argument.kind != launch::Argument::Kind::Integer)
      continue;
    const Interval range =
        model.wide && parameter.bits == 32 ? Interval::ofSigned(64) : model::rangeOf(parameter);
    const std::string type = (range.lo == 0 ? "unsigned " : "signed ") +
                             std::to_string(parameter.bits) + "-bit parameter '" +
                             argument.displayName + "'";
    obligations.open.push_back(
        launchObligation(model, inRange(value, range), "the launch's value fits the " + type,
                         [type, value = value](const Example &example) {
                           return "the value " + show(example, value) + " does not fit the " + type;
                         }));
  }
}

void collect(model::KernelModel &model, Obligations &obligations) {
  collectParameters(model, obligations);
  obligations.plainlyTrue += model.plainlySafe[static_cast<size_t>(model::Hazard::Kind::Overflow)];
  for (const model::Hazard &hazard : model.hazards) {
    if (hazard.kind != model::Hazard::Kind::Overflow)
      continue;
    const std::string what =
        std::to_string(hazard.bits) + "-bit " + nameOperation(*hazard.point.site);
    obligations.open.push_back({
        .evidence = Obligation::Evidence::Replay,
        .point = hazard.point,
        .goal = inRange(hazard.value, Interval::ofSigned(hazard.bits)),
        .claim = "this " + what + " does not overflow",
        .narrower = hazard.used,
        .subject = hazard.value,
    });
  }
}

} // namespace

extern const Check checkIndexOverflow{
    .name = "index-overflow",
    .summary = "Signed arithmetic overflows on its way to an address or a guard.",
    .advice = R"(Also reported when a value of the launch does not fit its parameter. Unsigned
wrap-around is defined, so it is reported only through the access that it misleads.

    int at = row * width + col;    // overflows once the tensor has 2^31 elements

Widen an operand before multiplying, or limit the sizes. --max-safe finds the limit.)",
    .collect = collect,
    .kind = FaultKind::Overflow,
    .describe = describe,
    .onByDefault = true,
    .rank = 2,
};

} // namespace kcheck::checks

#include "analyzer/frontend/SignedShift.h"
#include "analyzer/model/LoweredKernel.h"
#include "checks/Check.h"

#include <llvm/IR/IntrinsicInst.h>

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
  case llvm::Instruction::Call: return "absolute value";
  default: return "operation";
  }
}

std::string describe(const Fault &fault) {
  return "signed " + std::to_string(fault.site->getType()->getScalarSizeInBits()) + "-bit " +
         nameOperation(*fault.site) + " overflows" +
         (fault.value ? " at " + toString(*fault.value) + "," : "") + " and decides an access";
}

bool readsSign(const llvm::Instruction &user) {
  if (const auto *compare = llvm::dyn_cast<llvm::ICmpInst>(&user))
    return compare->isSigned();
  if (const auto *pick = llvm::dyn_cast<llvm::MinMaxIntrinsic>(&user))
    return pick->isSigned();
  return effects::isSignedArithmetic(user) ||
         llvm::isa<llvm::SExtInst, llvm::SIToFPInst, llvm::GetElementPtrInst>(user) ||
         llvm::is_contained(
             {llvm::Instruction::SDiv, llvm::Instruction::SRem, llvm::Instruction::AShr},
             user.getOpcode());
}

/// Whether the user's result has a sign for the same reason as its operand.
bool passesSign(const llvm::Instruction &user) {
  using llvm::Instruction;
  return llvm::is_contained<unsigned>({Instruction::Add, Instruction::Sub, Instruction::Mul,
                                       Instruction::Shl, Instruction::PHI, Instruction::Select,
                                       Instruction::Freeze, Instruction::InsertElement,
                                       Instruction::ExtractElement, Instruction::ShuffleVector},
                                      user.getOpcode());
}

/// IR's integers have no sign. One counts as signed if an address or a guard reads it so.
bool isUsedAsSigned(const model::LoweredKernel &kernel, const launch::Parameter &parameter) {
  const llvm::Argument *argument = kernel.function.getArg(parameter.position);
  if (argument->hasByValAttr() || argument->hasSExtAttr())
    return true;
  llvm::SmallVector<const llvm::Value *> pending{argument};
  llvm::SmallPtrSet<const llvm::Value *, 16> seen;
  while (!pending.empty())
    for (const llvm::User *each : pending.pop_back_val()->users()) {
      const auto &user = *llvm::cast<llvm::Instruction>(each);
      if (!kernel.flow.feeds(user) || !seen.insert(&user).second)
        continue;
      if (readsSign(user))
        return true;
      if (passesSign(user))
        pending.push_back(&user);
    }
  return false;
}

Interval signedOrUnsigned(unsigned bits) { return {-pow2(bits - 1), pow2(bits) - 1}; }

void collectParameters(model::KernelModel &model, Obligations &obligations) {
  const model::LaunchTerms &launch = model.launch;
  for (const auto &[parameter, argument, value] :
       llvm::zip_first(launch.signature.parameters, launch.launch.arguments, launch.scalars)) {
    if (parameter.kind != launch::Parameter::Kind::Integer ||
        argument.kind != launch::Argument::Kind::Integer)
      continue;
    Interval range =
        model.wide && parameter.bits == 32 ? Interval::ofSigned(64) : model::rangeOf(parameter);
    const bool eitherSign = parameter.sign == launch::Parameter::Sign::Unknown && range.lo < 0 &&
                            parameter.bits <= 64 && !value->range.within(range) &&
                            !isUsedAsSigned(model.kernel, parameter);
    if (eitherSign)
      range = hull(range, signedOrUnsigned(parameter.bits));
    const std::string type = (eitherSign      ? ""
                              : range.lo == 0 ? "unsigned "
                                              : "signed ") +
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
        .goal = inRange(hazard.value, frontend::isSignedShift(*hazard.point.site)
                                          ? signedOrUnsigned(hazard.bits)
                                          : Interval::ofSigned(hazard.bits)),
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

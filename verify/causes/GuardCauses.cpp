#include "verify/causes/Guesses.h"
#include "verify/causes/Work.h"

#include <llvm/IR/Instructions.h>

namespace kcheck::verify {

Guess blameComparison(Suspect &suspect) {
  constexpr unsigned mostTries = 8;
  unsigned tries = 0;
  // Innermost first: a comparison that only just let the witness through.
  for (const llvm::Instruction *instruction : llvm::reverse(suspect.trace.slice)) {
    const auto *compare = llvm::dyn_cast<llvm::ICmpInst>(instruction);
    if (!compare || compare->isEquality())
      continue;
    const auto a = suspect.trace.signedValue(*compare->getOperand(0));
    const auto b = suspect.trace.signedValue(*compare->getOperand(1));
    const auto holds = [&](Int left) {
      return llvm::ICmpInst::compare(llvm::APInt(64, static_cast<uint64_t>(left)),
                                     llvm::APInt(64, static_cast<uint64_t>(*b)),
                                     compare->getPredicate());
    };
    for (const int shift : {1, -1}) {
      // Without values, only <= and >= are suspect.
      const bool isAtLimit = a && b
                                 ? holds(*a + shift) != holds(*a)
                                 : !suspect.trace.hasValues && compare->isTrueWhenEqual() &&
                                       llvm::ICmpInst::isLE(compare->getPredicate()) == (shift > 0);
      if (!isAtLimit || ++tries > mostTries)
        continue;
      if (suspect.proves(suspect.analysis.launch, {.shifted = {{compare, shift}}}, keepsItsWork))
        return suspect.because("off-by-one",
                               "this comparison" +
                                   (a && b ? " of " + toString(*a) + " with " + toString(*b) : "") +
                                   " lets the fault through; in range if it is stricter by one",
                               compare);
    }
  }
  return std::nullopt;
}

Guess blameLimit(Suspect &suspect) {
  if (!suspect.overrun())
    return std::nullopt;
  const model::LaunchTerms &terms = suspect.analysis.model->launch;
  const std::vector<launch::Argument> &arguments = suspect.analysis.launch.arguments;
  const auto isStated = [&](size_t index) {
    return arguments[index].kind == launch::Argument::Kind::Integer;
  };
  const auto show = [&](size_t index) {
    return "'" + arguments[index].displayName + "' = " + toString(arguments[index].integer);
  };
  const auto keepsAll = [](Suspect &suspect, Analysis &repaired) {
    return reachesTheEdge(suspect, repaired) && keepsItsWork(suspect, repaired);
  };
  unsigned triesLeft = 6;
  for (const llvm::Instruction *compare : llvm::reverse(suspect.trace.slice))
    for (const llvm::Use &limit : compare->operands()) {
      const auto own = frontend::parameterOf(terms.signature, *limit);
      if (!llvm::isa<llvm::ICmpInst>(compare) || !own || !isStated(*own))
        continue;
      for (size_t other = 0; other < arguments.size() && triesLeft > 0; ++other) {
        if (!isStated(other) || suspect.atFault(terms.scalars[*own] - terms.scalars[other]) <= 0)
          continue;
        --triesLeft;
        if (suspect.proves(suspect.analysis.launch,
                           {.operands = {{&limit, arguments[other].integer}}}, keepsAll))
          return suspect.because("bound",
                                 "this limit of " + show(*own) + " is too high for '" +
                                     suspect.overrun()->displayName + "'; in range with " +
                                     show(other),
                                 compare);
      }
    }
  return std::nullopt;
}

Guess blameNull(Suspect &suspect) {
  if (!suspect.item.isAbout(effects::FaultKind::OutOfBounds) || suspect.object())
    return std::nullopt;
  const model::KernelModel &model = *suspect.analysis.model;
  const unsigned null = *suspect.item.obligation.object;
  // A kernel with no other output has nothing to do without it.
  const bool writesElsewhere = llvm::any_of(model.accesses, [&](const model::Access &access) {
    return access.kind != effects::AccessKind::Read &&
           model.objects[access.object].kind == model::Object::Kind::Buffer;
  });
  const auto skip = [&](Analysis &, Item &item) {
    if (item.obligation.access && item.obligation.object == null)
      item.verdict = report::Verdict::Proved;
  };
  if (!model.objects[null].argument || !writesElsewhere || !suspect.provesEdited(skip))
    return std::nullopt;
  return suspect.because("null-pointer", "the launch passes no '" +
                                             model.objects[null].displayName +
                                             "', and nothing on the way here tests for that; in "
                                             "range if its accesses are skipped when it is null");
}

} // namespace kcheck::verify

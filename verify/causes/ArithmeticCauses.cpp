#include "analyzer/frontend/SignedShift.h"
#include "verify/MaxSafe.h"
#include "verify/causes/Guesses.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>

namespace kcheck::verify {
namespace {

using llvm::Instruction;

bool isSignedDivision(const Instruction &instruction) {
  return instruction.getOpcode() == Instruction::SDiv ||
         instruction.getOpcode() == Instruction::SRem;
}

/// The first 32-bit operation behind the fault whose exact result the machine cannot hold.
const Instruction *firstWrap(Suspect &suspect) {
  const bool fromSource = suspect.analysis.session.kernel.source.fromSource;
  for (const Instruction *instruction : suspect.trace.slice) {
    const unsigned opcode = instruction->getOpcode();
    const bool arithmetic = opcode == Instruction::Add || opcode == Instruction::Sub ||
                            opcode == Instruction::Mul || opcode == Instruction::Shl;
    if (!instruction->getType()->isIntegerTy(32) ||
        (!arithmetic && !llvm::isa<llvm::TruncInst, llvm::PHINode>(instruction)))
      continue;
    const bool isUnsigned = arithmetic && fromSource && !effects::isSignedArithmetic(*instruction);
    const auto exact = suspect.trace.exactValue(*instruction);
    if (exact && !(isUnsigned ? term::Interval::ofUnsigned(32) : term::Interval::ofSigned(32))
                      .contains(*exact))
      return instruction;
  }
  return nullptr;
}

/// The values that an instruction takes its integer operands to have, if it tells.
std::optional<term::Interval> readsAs(const Instruction &reader, unsigned width) {
  const auto *compare = llvm::dyn_cast<llvm::ICmpInst>(&reader);
  if (llvm::isa<llvm::SExtInst>(reader))
    return term::Interval::ofSigned(width);
  if ((compare && compare->isUnsigned()) ||
      llvm::is_contained<unsigned>(
          {Instruction::ZExt, Instruction::UDiv, Instruction::URem, Instruction::LShr},
          reader.getOpcode()))
    return term::Interval::ofUnsigned(width);
  return std::nullopt;
}

/// "; safe up to N = 2674, fails from 2675" if there is one dim to speak of.
std::string safeLimit(const Analysis &analysis) {
  auto symbolic = llvm::to_vector(llvm::make_filter_range(
      analysis.launch.dims, [](const launch::Dim &dim) { return dim.range.min != dim.range.max; }));
  if (symbolic.size() != 1)
    return "";
  const std::string &name = symbolic.front().name;
  const std::optional<Int> limit = findMaxSafe(analysis, name);
  if (!limit)
    return "";
  const std::optional<Int> failing = leastFailing(analysis, name);
  return "; safe up to " + name + " = " + toString(*limit) +
         (failing == *limit + 1 ? ", fails from " + toString(*failing) : "");
}

} // namespace

Guess blameTruncation(Suspect &suspect) {
  for (const Instruction *division : suspect.trace.slice) {
    if (!isSignedDivision(*division))
      continue;
    const auto a = suspect.trace.signedValue(*division->getOperand(0));
    const auto b = suspect.trace.signedValue(*division->getOperand(1));
    if (!a || !b || *b == 0 || *a / *b == floorDiv(*a, *b) ||
        suspect.trace.exactValue(*division->getOperand(0)) != a)
      continue;
    model::Repairs repairs;
    for (const Instruction &instruction :
         llvm::instructions(suspect.analysis.session.kernel.function))
      if (isSignedDivision(instruction))
        repairs.floored.insert(&instruction);
    if (!suspect.proves(suspect.analysis.launch, repairs))
      return std::nullopt;
    const bool quotient = division->getOpcode() == Instruction::SDiv;
    return suspect.because(
        "truncating-division",
        toString(*a) + (quotient ? " / " : " % ") + toString(*b) + " gives " +
            toString(quotient ? *a / *b : *a % *b) + ", not " +
            toString(quotient ? floorDiv(*a, *b) : floorMod(*a, *b)) +
            ", because C rounds towards zero; with floor division this is in range",
        division);
  }
  return std::nullopt;
}

Guess blameNarrowArithmetic(Suspect &suspect) {
  const bool inThread = suspect.item.isAbout(effects::FaultKind::Overflow);
  const Instruction *wrap = firstWrap(suspect);
  const bool overflows = suspect.item.check->kind == effects::FaultKind::Overflow;
  if ((!wrap && !overflows) || !suspect.proves(suspect.analysis.launch, {.wide = true}))
    return std::nullopt;
  const bool defined =
      wrap && !inThread && (!effects::isSignedArithmetic(*wrap) || frontend::isSignedShift(*wrap));
  std::string what = "32 bits are too few";
  if (defined)
    what = llvm::isa<llvm::TruncInst>(wrap) ? "narrowing to 32 bits cuts off "
                                            : "32-bit arithmetic wraps round at ";
  if (defined)
    what += toString(*suspect.trace.exactValue(*wrap));
  return suspect.because(defined ? "wrap" : "overflow",
                         what + "; in range with 64-bit arithmetic" + safeLimit(suspect.analysis),
                         inThread ? nullptr : wrap);
}

Guess blameWrap(Suspect &suspect) {
  for (const Instruction *reader : suspect.trace.slice)
    for (const llvm::Value *operand : reader->operands()) {
      const auto *source = llvm::dyn_cast<Instruction>(operand);
      const auto exact = source ? suspect.trace.exactValue(*source) : std::nullopt;
      const unsigned width = operand->getType()->getScalarSizeInBits();
      const auto range = exact && width > 1 ? readsAs(*reader, width) : std::nullopt;
      // A hash wraps at the top on purpose.
      if (!range || range->contains(*exact) || (*exact >= 0 && width >= 32) ||
          llvm::isa<llvm::PHINode, llvm::LoadInst>(source))
        continue;
      if (!suspect.proves(suspect.analysis.launch, {.unwrapped = {{source, *range}}}))
        return std::nullopt;
      const Int held = range->lo + floorMod(*exact - range->lo, pow2(width));
      return suspect.because("wrap",
                             toString(*exact) + " wraps round to " + toString(held) + " as " +
                                 (range->lo == 0 ? "an unsigned " : "a signed ") +
                                 std::to_string(width) +
                                 "-bit integer; in range wherever it does not wrap",
                             source);
    }
  return std::nullopt;
}

} // namespace kcheck::verify

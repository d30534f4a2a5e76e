#include "analyzer/effects/Elementary.h"

#include "analyzer/effects/Effects.h"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/IR/InstrTypes.h>

using namespace llvm;

namespace kcheck::effects {

std::optional<Elementary> elementaryOf(const Instruction &instruction) {
  using Function = Elementary::Function;
  const auto *call = dyn_cast<CallBase>(&instruction);
  const Type *type = instruction.getType();
  if (!call || !(type->isFloatTy() || type->isDoubleTy()) || call->arg_size() != 1 ||
      call->getArgOperand(0)->getType() != type || classify(*call) != CallKind::Opaque)
    return std::nullopt;
  const std::string text = describe(instruction);
  StringRef name = text;
  const bool isFast = !name.consume_front("__nv_") || name.consume_front("fast_");
  const bool isPtx = name.consume_back(".approx.f32") || name.consume_back(".approx.ftz.f32");
  if (!isPtx && (!text.starts_with("__nv_") || name.consume_back("f") != type->isFloatTy()))
    return std::nullopt;
  const auto function = StringSwitch<std::optional<Function>>(name)
                            .Case("exp", Function::Exp)
                            .Cases({"exp2", "ex2"}, Function::Exp2)
                            .Case("exp10", Function::Exp10)
                            .Case("log", Function::Log)
                            .Cases({"log2", "lg2"}, Function::Log2)
                            .Case("log10", Function::Log10)
                            .Case("tanh", Function::Tanh)
                            .Default(std::nullopt);
  if (!function || (isPtx && !type->isFloatTy()))
    return std::nullopt;
  // At least eight units in the last place, of which the documented error takes at most three.
  const double error = type->isFloatTy() ? 0x1p-20 : 0x1p-49;
  Elementary result{*function, error, 0, isFast};
  if (result.isExponential())
    result.absoluteError = 2 * error;
  else if (*function == Function::Tanh && type->isFloatTy())
    // Fast math turns it into tanh.approx, which is good to 2^-11.
    result = {*function, 0x1p-10, 0x1p-126, true};
  else if (isFast)
    result.absoluteError = error;
  return result;
}

} // namespace kcheck::effects

#include "replay/cpu/ElementaryFunctions.h"

#include "analyzer/effects/Elementary.h"
#include "analyzer/effects/IndexFlow.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

using namespace llvm;

namespace kcheck::replay::cpu {
namespace {

using effects::Elementary;

Value *exactly(IRBuilder<> &builder, Elementary::Function function, Value *operand) {
  // In the order of Elementary::Function.
  constexpr Intrinsic::ID ids[] = {Intrinsic::exp, Intrinsic::exp2, Intrinsic::exp10,
                                   Intrinsic::log, Intrinsic::log2, Intrinsic::log10,
                                   Intrinsic::tanh};
  return builder.CreateUnaryIntrinsic(ids[static_cast<size_t>(function)], operand);
}

/// `direction` is -1 for the least result that a GPU may give, 1 for the greatest, or 0.
Value *computed(Instruction &call, int direction) {
  const Elementary elementary = *effects::elementaryOf(call);
  IRBuilder<> builder(&call);
  const auto real = [&](double value) { return ConstantFP::get(builder.getDoubleTy(), value); };
  const auto moved = [&](Value *value) {
    const double error = direction * elementary.relativeError;
    Value *scale = builder.CreateSelect(builder.CreateFCmpOLT(value, real(0)), real(1 - error),
                                        real(1 + error));
    return builder.CreateFAdd(builder.CreateFMul(value, scale),
                              real(direction * elementary.absoluteError));
  };
  const auto flushedIfLow = [&](Value *value) {
    Value *size = builder.CreateUnaryIntrinsic(Intrinsic::fabs, value);
    Value *isTiny = builder.CreateFCmpOLT(size, real(call.getType()->isFloatTy() ? 0x1p-126 : 0));
    return direction < 0 ? builder.CreateSelect(isTiny, real(0), value) : value;
  };
  Value *operand = builder.CreateFPExt(call.getOperand(0), builder.getDoubleTy());
  Value *result = elementary.isExponential()
                      ? flushedIfLow(exactly(builder, elementary.function, moved(operand)))
                      : moved(exactly(builder, elementary.function,
                                      elementary.mayFlush ? flushedIfLow(operand) : operand));
  return builder.CreateFPTrunc(result, call.getType());
}

} // namespace

std::vector<const Instruction *> feedingFunctions(const Function &lowered) {
  std::optional<effects::IndexFlow> flow;
  std::vector<const Instruction *> calls;
  for (const Instruction &instruction : instructions(lowered))
    if (effects::elementaryOf(instruction) &&
        (flow ? *flow : flow.emplace(lowered)).feeds(instruction))
      calls.push_back(&instruction);
  return calls;
}

void computeElementaryFunctions(Function &copy, FloatReading reading) {
  using enum FloatReading;
  int direction =
      reading == Low || reading == LowFirst ? -1 : reading == High || reading == HighFirst;
  for (const Instruction *found : feedingFunctions(copy)) {
    auto &call = const_cast<Instruction &>(*found);
    call.replaceAllUsesWith(computed(call, direction));
    if (reading == LowFirst || reading == HighFirst)
      direction = -direction;
  }
}

} // namespace kcheck::replay::cpu

// exp, log and their kin, as any float between two terms that rise with the operand.

#include "analyzer/effects/Elementary.h"
#include "analyzer/model/Operations.h"

#include <llvm/IR/Instruction.h>

namespace kcheck::model {
namespace {

using Code = term::FloatOp::Code;
using Function = effects::Elementary::Function;

Code codeOf(Function function) {
  switch (function) {
  case Function::Exp: return Code::Exp;
  case Function::Exp2: return Code::Exp2;
  case Function::Exp10: return Code::Exp10;
  case Function::Log: return Code::Log;
  case Function::Log2: return Code::Log2;
  case Function::Log10: return Code::Log10;
  case Function::Tanh: break;
  }
  return Code::Tanh;
}

} // namespace

Term elementaryFunction(Machine &machine, const llvm::Instruction &call, Term operand) {
  const std::optional<effects::Elementary> elementary = effects::elementaryOf(call);
  if (!elementary)
    return {};
  const term::FloatFormat format = *floatFormatOf(call.getType());
  // Of data that nothing bounds, the limits would only burden the solver.
  if ((operand->roles & (term::Contents | term::Approximation | term::Arbitrary)) != 0 &&
      !machine.surely(~floatCompare(term::FloatOrder::Unordered, format, operand, operand)))
    return {};
  const auto apply = [&](Code code, llvm::ArrayRef<Term> operands) {
    return term::floatOperation({code, format}, operands);
  };
  const auto real = [&](double value) { return operand.number(fromDouble(format, value)); };
  const auto moved = [&](Term value, int direction) {
    const Term scaled = apply(direction < 0 ? Code::Min : Code::Max,
                              {apply(Code::Mul, {value, real(1 - elementary->relativeError)}),
                               apply(Code::Mul, {value, real(1 + elementary->relativeError)})});
    return apply(Code::Add, {scaled, real(direction * elementary->absoluteError)});
  };
  const Code code = codeOf(elementary->function);
  Term least, greatest;
  if (elementary->isExponential()) {
    const Term leastNormal = operand.number(pow2(precision(format) - 1));
    least = apply(Code::Flush, apply(code, moved(operand, -1)));
    greatest = apply(Code::Add, {apply(code, moved(operand, 1)), leastNormal});
  } else {
    const Term flushed = elementary->mayFlush ? apply(Code::Flush, operand) : operand;
    least = moved(apply(code, flushed), -1);
    greatest = moved(apply(code, operand), 1);
  }
  // A limit that is NaN limits nothing, so the result may then be NaN too.
  const Term any =
      machine.approximate(call.getType(), "the error of '" + effects::describe(call) + "'").bits;
  return apply(Code::Min, {apply(Code::Max, {any, least}), greatest});
}

} // namespace kcheck::model

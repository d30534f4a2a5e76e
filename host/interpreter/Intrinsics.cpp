#include "host/interpreter/Arithmetic.h"
#include "host/interpreter/Interpreter.h"

namespace kcheck::host {

using namespace llvm;

namespace {

/// The name in <math.h>, if it has one.
StringRef mathName(const IntrinsicInst &call) {
  const StringRef name = Intrinsic::getBaseName(call.getIntrinsicID()).drop_front(strlen("llvm."));
  return name == "minnum" ? "fmin" : name == "maxnum" ? "fmax" : name;
}

/// Splits the path by the place of the highest bit.
Value leadingZeros(Paths &paths, const Value &word, unsigned width) {
  if (!word.isExact() || word.object != 0)
    return unknownFrom(word);
  const Term value = paths.asUnsigned(word, width);
  for (unsigned bits = 1; bits <= width; ++bits)
    if (paths.decide(inRange(value, {pow2(bits - 1), pow2(bits) - 1})))
      return Value::of(width - bits);
  return Value::unknown();
}

} // namespace

Value Interpreter::withOverflow(const WithOverflowInst &call, Values arguments) {
  const unsigned width = widthOf(call.getLHS()->getType());
  const Instruction::BinaryOps code = call.getBinaryOp();
  const auto isPlain = [](const Value &value) { return value.isExact() && value.object == 0; };
  // Two factors may have a product that no Int holds.
  const bool isHuge = arguments[0].bits >> 62 != 0 && arguments[1].bits >> 62 != 0;
  if (width < 8 || !all_of(arguments, isPlain) || (isHuge && code == Instruction::Mul))
    return Value::unknown(here());
  const auto read = [&](const Value &word) {
    return call.isSigned() ? paths.asSigned(word, width) : paths.asUnsigned(word, width);
  };
  const Term a = read(arguments[0]), b = read(arguments[1]);
  const Term exact = code == Instruction::Add ? a + b : code == Instruction::Sub ? a - b : a * b;
  const bool fits = paths.decide(
      inRange(exact, call.isSigned() ? Interval::ofSigned(width) : Interval::ofUnsigned(width)));
  Cells pair = Cells::of(Value::of(exact, width), width / 8);
  pair.write(width / 8, 1, Value::of(fits ? 0 : 1));
  return pair.read(0, sizeOf(call.getType()));
}

Value Interpreter::intrinsic(const IntrinsicInst &call, Values arguments) {
  const Type *type = call.getType();
  const unsigned width = widthOf(type);
  const auto choose = [&](const Value &condition, const Value &a, const Value &b) {
    return condition.isNumber() ? (condition.bits != 0 ? a : b) : join(a, b, here());
  };
  if (const auto *block = dyn_cast<MemIntrinsic>(&call)) {
    const Value bytes =
        resize(paths, arguments[2], widthOf(block->getLength()->getType()), 64, false);
    if (bytes.isNull())
      return {};
    memory.requireWritable(arguments[0], bytes);
    if (isa<MemSetInst>(block)) {
      memory.fill(arguments[0], bytes, arguments[1]);
      return {};
    }
    if (arguments[1].object != 0)
      memory.requireOnHost(arguments[1], bytes);
    memory.copy(arguments[0], arguments[1], bytes);
    return {};
  }
  if (const auto *checked = dyn_cast<WithOverflowInst>(&call))
    return withOverflow(*checked, arguments);
  if (const auto *extreme = dyn_cast<MinMaxIntrinsic>(&call))
    return choose(
        compareIntegers(paths, extreme->getPredicate(), arguments[0], arguments[1], width),
        arguments[0], arguments[1]);
  if (isMathFunction(mathName(call)))
    return mathFunction(paths, mathName(call), arguments, type);

  switch (call.getIntrinsicID()) {
  case Intrinsic::expect:
  case Intrinsic::threadlocal_address:
  case Intrinsic::launder_invariant_group: return arguments[0];
  case Intrinsic::is_constant: return Value::of(0);
  case Intrinsic::fmuladd:
    return floatOperation(
        paths, Instruction::FAdd,
        floatOperation(paths, Instruction::FMul, arguments[0], arguments[1], type), arguments[2],
        type);
  case Intrinsic::abs:
    return choose(compareIntegers(paths, CmpInst::ICMP_SGE, arguments[0], Value::of(0), width),
                  arguments[0],
                  integerOperation(paths, Instruction::Sub, Value::of(0), arguments[0], width));
  case Intrinsic::ctlz:
    return width == 0 ? Value::unknown() : leadingZeros(paths, arguments[0], width);
  case Intrinsic::cttz:
    return arguments[0].isNumber() && arguments[0].bits != 0
               ? Value::of(std::countr_zero(arguments[0].bits))
               : unknownFrom(arguments[0]);
  case Intrinsic::ctpop:
    return arguments[0].isNumber() ? Value::of(std::popcount(arguments[0].bits))
                                   : unknownFrom(arguments[0]);
  case Intrinsic::trap: throw Refusal{"the host code traps"};
  case Intrinsic::stacksave:
  case Intrinsic::stackrestore:
  case Intrinsic::vastart:
  case Intrinsic::vaend:
  case Intrinsic::prefetch: break;
  default:
    if (!call.doesNotAccessMemory() && !call.isAssumeLikeIntrinsic())
      throw Stuck{reason::unmodelledHostCode,
                  "the host code calls " + call.getCalledOperand()->getName().str()};
  }
  return Value::unknown(here());
}

} // namespace kcheck::host

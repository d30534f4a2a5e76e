#include "analyzer/model/Operations.h"

#include <llvm/IR/IntrinsicInst.h>

#include <cmath>

namespace kcheck::model {
namespace {

using llvm::Instruction;
using term::FloatFormat;
using term::FloatOp;
using term::floatOperation;
using Code = FloatOp::Code;

std::optional<Code> codeOf(const Instruction &instruction) {
  namespace Id = llvm::Intrinsic;
  switch (instruction.getOpcode()) {
  case Instruction::FAdd: return Code::Add;
  case Instruction::FSub: return Code::Sub;
  case Instruction::FMul: return Code::Mul;
  case Instruction::FDiv: return Code::Div;
  case Instruction::FNeg: return Code::Negate;
  case Instruction::Call: break;
  default: return std::nullopt;
  }
  switch (llvm::cast<llvm::CallBase>(instruction).getIntrinsicID()) {
  case Id::fma:
  case Id::fmuladd: return Code::Fma;
  case Id::sqrt: return Code::Sqrt;
  case Id::fabs: return Code::Abs;
  case Id::minnum:
  case Id::minimum:
  case Id::minimumnum: return Code::Min;
  case Id::maxnum:
  case Id::maximum:
  case Id::maximumnum: return Code::Max;
  case Id::floor: return Code::Floor;
  case Id::ceil: return Code::Ceil;
  case Id::trunc: return Code::Trunc;
  case Id::rint:
  case Id::nearbyint:
  case Id::roundeven: return Code::RoundEven;
  case Id::round: return Code::RoundAway;
  default: return std::nullopt;
  }
}

Term eitherOf(Machine &machine, Term a, Term b, const std::string &what) {
  if (a == b)
    return a;
  // The compiler chooses once, for all threads.
  const Term choice = machine.approximate({0, 1}, what);
  machine.markUniform(choice);
  return select(nonNegative(choice - 1), a, b);
}

Term isNan(FloatFormat format, Term value) {
  return floatCompare(term::FloatOrder::Unordered, format, value, value);
}

/// Scaling by a power of two is exact unless it leaves the normal numbers. A sum with a moderate
/// number is then that number, or infinite, whether or not the product was rounded.
bool fusesInVain(FloatFormat format, const Fusion::Product &product, Term addend) {
  const auto isPowerOfTwo = [&](Term factor) {
    int exponent = 0;
    return factor.isNumber() &&
           std::abs(std::frexp(toDouble(format, factor->constant), &exponent)) == 0.5;
  };
  const double size = addend.isNumber() ? std::abs(toDouble(format, addend->constant)) : 0;
  return bitWidth(format) >= 32 && 0x1p-60 <= size && size <= 0x1p60 &&
         (isPowerOfTwo(product.left) || isPowerOfTwo(product.right));
}

/// `a + b` or `a - b`, of which the operand on one side may be a product that is not rounded.
/// `plain` is the result otherwise.
Term maybeFused(Machine &machine, const FloatOp &op, Term a, Term b, bool first, Term plain,
                unsigned depth = 0) {
  constexpr unsigned deepest = 2;
  // The compiler may copy the sum into the branches that compute its operand.
  Term choice = first ? a : b;
  if (choice.is(term::Kind::Float) && FloatOp::of(choice).code == Code::Flush)
    choice = choice[0];
  if (choice.is(term::Kind::Select) && depth < deepest) {
    const auto inArm = [&](Term arm) {
      return maybeFused(machine, op, first ? arm : a, first ? b : arm, first, plain, depth + 1);
    };
    const Term ifTrue = inArm(choice[1]);
    return select(choice[0], ifTrue, inArm(choice[2]));
  }
  for (auto [factor, other] : machine.fusion.productsIn(first ? a : b, op.format)) {
    Term addend = first ? b : a;
    if (fusesInVain(op.format, {factor, other}, addend))
      continue;
    if (Term &subtracted = first ? addend : factor; op.code == Code::Sub)
      subtracted = floatOperation({Code::Negate, op.format}, subtracted);
    plain = eitherOf(machine, floatOperation({Code::Fma, op.format}, {factor, other, addend}),
                     plain, "whether the compiler fuses a multiplication and an addition");
  }
  return plain;
}

Term computed(Machine &machine, const FloatOp &op, llvm::ArrayRef<Term> operands) {
  const Term result = floatOperation(op, operands);
  machine.fusion.note(op, operands, result);
  return result;
}

} // namespace

Term floatArithmetic(Machine &machine, const Instruction &instruction,
                     llvm::ArrayRef<Term> operands) {
  namespace Id = llvm::Intrinsic;
  const auto code = codeOf(instruction);
  const auto format = floatFormatOf(instruction.getType());
  if (!code || !format)
    return operands.size() == 1 ? elementaryFunction(machine, instruction, operands[0]) : Term();
  const FloatOp op{*code, *format};
  const auto *call = llvm::dyn_cast<llvm::CallBase>(&instruction);
  const Id::ID id = call ? call->getIntrinsicID() : Id::not_intrinsic;

  if (id == Id::fmuladd) {
    const FloatOp add{Code::Add, *format};
    const Term product = computed(machine, {Code::Mul, *format}, operands.take_front(2));
    return maybeFused(machine, add, product, operands[2], true,
                      floatOperation(add, {product, operands[2]}));
  }
  Term result = computed(machine, op, operands);
  if ((*code == Code::Add || *code == Code::Sub) && instruction.hasAllowContract())
    for (const unsigned side : {0, 1})
      if (Fusion::mayBeProduct(*instruction.getOperand(side)))
        result = maybeFused(machine, op, operands[0], operands[1], side == 0, result);
  if (id == Id::minimum || id == Id::maximum)
    return select(isNan(*format, operands[0]), operands[0],
                  select(isNan(*format, operands[1]), operands[1], result));
  if ((*code == Code::Div || *code == Code::Sqrt) && instruction.hasApproxFunc()) {
    // PTX bounds the error of its approximate division, reciprocal and root by two units.
    const Term error = machine.approximate({-2, 2}, "the error of an approximate float operation");
    return floatOperation({Code::Nudge, *format}, {result, error});
  }
  return result;
}

Term asFlushToZero(Term condition, Term ifTiny, Term otherwise) {
  if (!condition.is(term::Kind::FloatCompare) ||
      comparedOrders(condition) != term::FloatOrder::Less)
    return {};
  const FloatFormat format = comparedFormat(condition);
  const bool matches =
      condition[1].isNumber(pow2(precision(format) - 1)) &&
      condition[0] == floatOperation({Code::Abs, format}, otherwise) &&
      ifTiny == floatOperation({Code::Mul, format}, {otherwise, otherwise.number(0)});
  return matches ? floatOperation({Code::Flush, format}, otherwise) : Term();
}

Term floatToInteger(Machine &machine, Term value, const llvm::Type *from, unsigned width,
                    bool isSigned) {
  const auto format = floatFormatOf(from);
  if (!format || width == 1)
    return {};
  const auto convert = [&](unsigned bits) {
    return floatOperation({isSigned ? Code::ToSigned : Code::ToUnsigned, *format, *format,
                           static_cast<uint8_t>(bits)},
                          value);
  };
  // A narrow result may be saturated, or cut from a wider one.
  const std::string outside = "a float that its integer type cannot hold";
  Term result = convert(width);
  for (unsigned wider = 2 * width; wider <= 32; wider *= 2)
    if (!machine.range(convert(wider)).within(result->range))
      result = eitherOf(machine, result, convert(wider), outside);
  if (*format != FloatFormat::Double && width < 64)
    return result;
  // For doubles and for 64-bit results, the hardware turns NaN into the sign bit.
  if (machine.surely(~isNan(*format, value)))
    return result;
  const Term signBit = value.number(isSigned ? -pow2(width - 1) : pow2(width - 1));
  // No compiler can fold what comes from a buffer, so one instruction converts it everywhere.
  Term own;
  Term &ofNan = (value->roles & term::Contents) != 0 ? machine.convertedNans[result] : own;
  if (!ofNan)
    ofNan = eitherOf(machine, signBit, value.number(0), outside);
  return select(isNan(*format, value), ofNan, result);
}

} // namespace kcheck::model

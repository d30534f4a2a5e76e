// Symbolic floats are followed as far as `ceil(float(n) / 256)` needs.

#include "host/interpreter/Arithmetic.h"

#include <llvm/ADT/APFloat.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/Instructions.h>

#include <cmath>

namespace kcheck::host {
namespace {

using Kind = Value::Kind;
using llvm::Instruction;

bool isModelled(const llvm::Type *type) { return type->isFloatTy() || type->isDoubleTy(); }

Int exactUpTo(const llvm::Type *type) { return pow2(type->isFloatTy() ? 24 : 53); }

Value ratio(Term dividend, Term divisor) {
  return {.kind = Kind::Ratio, .term = dividend, .divisor = divisor};
}

/// The float nearest to an integer.
Value rounded(Paths &paths, Term integer, const llvm::Type *type) {
  const Int limit = exactUpTo(type);
  if (integer.isNumber())
    return ofReal(type->isFloatTy() ? static_cast<float>(integer->constant)
                                    : static_cast<double>(integer->constant),
                  type);
  if (paths.decide(inRange(integer, {-limit, limit})))
    return ratio(integer, integer.number(1));
  for (Int unit = 2; unit * limit <= pow2(64); unit *= 2)
    if (paths.decide(inRange(integer, {0, unit * limit}))) {
      const Term odd = floorMod(floorDiv(integer, unit), 2);
      return ratio(floorDiv(integer + odd + (unit / 2 - 1), unit) * unit, integer.number(1));
    }
  return Value::unknown();
}

/// Null unless the float is known to be that integer.
Term integerIn(Paths &paths, const Value &value, const llvm::Type *type) {
  if (value.is(Kind::Ratio))
    return value.divisor.isNumber(1) ? value.term : Term();
  const std::optional<double> real = realOf(value, type);
  return real && std::abs(*real) < 0x1p62 && std::trunc(*real) == *real
             ? paths.number(static_cast<Int>(*real))
             : Term();
}

Value quotient(Paths &paths, Term dividend, Term divisor, const llvm::Type *type) {
  const bool isExact = divisor.isNumber() && divisor->constant > 0 &&
                       (divisor->constant & (divisor->constant - 1)) == 0;
  // Rounding then moves the quotient by less than 1 / divisor, so not onto an integer.
  const Int limit = exactUpTo(type) - 1;
  return isExact || paths.decide(both(nonNegative(divisor - 1), inRange(dividend, {-limit, limit})))
             ? ratio(dividend, divisor)
             : Value::unknown();
}

Term roundedUp(const Value &value) {
  return floorDiv(value.term + value.divisor - 1, value.divisor);
}

Term truncated(Paths &paths, const Value &value) {
  return paths.decide(nonNegative(value.term)) ? floorDiv(value.term, value.divisor)
                                               : roundedUp(value);
}

Value toInteger(Paths &paths, const Value &value, const llvm::Type *from, const Interval &range,
                unsigned width) {
  if (value.is(Kind::Ratio)) {
    const Term integer = truncated(paths, value);
    return paths.decide(inRange(integer, range)) ? Value::of(integer, width) : Value::unknown();
  }
  const std::optional<double> real = realOf(value, from);
  return real && std::abs(*real) < 0x1p65 && range.contains(static_cast<Int>(*real))
             ? Value::of(static_cast<Int>(*real), width)
             : unknownFrom(value);
}

struct MathFunction {
  llvm::StringLiteral name;
  double (*onDoubles)(double, double);
  float (*onFloats)(float, float);
};

// NOLINTBEGIN(bugprone-macro-parentheses)
#define UNARY(NAME)                                                                                \
  {#NAME, [](double x, double) { return std::NAME(x); },                                           \
   [](float x, float) { return std::NAME(x); }}
#define BINARY(NAME)                                                                               \
  {#NAME, [](double x, double y) { return std::NAME(x, y); },                                      \
   [](float x, float y) { return std::NAME(x, y); }}
// NOLINTEND(bugprone-macro-parentheses)
constexpr MathFunction mathFunctions[] = {
    UNARY(ceil),      UNARY(floor),  UNARY(trunc),  UNARY(round),     UNARY(rint),
    UNARY(nearbyint), UNARY(fabs),   UNARY(sqrt),   UNARY(cbrt),      UNARY(exp),
    UNARY(exp2),      UNARY(expm1),  UNARY(log),    UNARY(log2),      UNARY(log10),
    UNARY(log1p),     UNARY(sin),    UNARY(cos),    UNARY(tan),       UNARY(asin),
    UNARY(acos),      UNARY(atan),   UNARY(sinh),   UNARY(cosh),      UNARY(tanh),
    UNARY(erf),       UNARY(erfc),   BINARY(pow),   BINARY(fmod),     BINARY(fmin),
    BINARY(fmax),     BINARY(atan2), BINARY(hypot), BINARY(copysign), BINARY(nextafter)};
#undef UNARY
#undef BINARY

const MathFunction *findMathFunction(llvm::StringRef name) {
  const auto *found = std::ranges::find(mathFunctions, name, &MathFunction::name);
  return found == std::end(mathFunctions) ? nullptr : found;
}

} // namespace

std::optional<double> realOf(const Value &value, const llvm::Type *type) {
  if (!value.isNumber() || !isModelled(type))
    return std::nullopt;
  return type->isFloatTy() ? std::bit_cast<float>(static_cast<uint32_t>(value.bits))
                           : std::bit_cast<double>(value.bits);
}

Value ofReal(double real, const llvm::Type *type) {
  if (type->isFloatTy())
    return Value::of(std::bit_cast<uint32_t>(static_cast<float>(real)));
  return type->isDoubleTy() ? Value::of(std::bit_cast<uint64_t>(real)) : Value::unknown();
}

Value floatOperation(Paths &paths, Instruction::BinaryOps code, const Value &a, const Value &b,
                     const llvm::Type *type) {
  // A double has more than twice the digits of a float, so rounding twice changes nothing.
  if (const auto left = realOf(a, type), right = realOf(b, type); left && right)
    return ofReal(code == Instruction::FAdd   ? *left + *right
                  : code == Instruction::FSub ? *left - *right
                  : code == Instruction::FMul ? *left * *right
                  : code == Instruction::FDiv ? *left / *right
                                              : std::fmod(*left, *right),
                  type);
  if (!a.is(Kind::Ratio) && !b.is(Kind::Ratio))
    return unknownFrom(a, b);
  const Term left = integerIn(paths, a, type), right = integerIn(paths, b, type);
  if (!left || !right || code == Instruction::FRem)
    return unknownFrom(a, b);
  if (code == Instruction::FDiv)
    return quotient(paths, left, right, type);
  return rounded(paths,
                 code == Instruction::FAdd   ? left + right
                 : code == Instruction::FSub ? left - right
                                             : left * right,
                 type);
}

Value compareFloats(llvm::CmpInst::Predicate predicate, const Value &a, const Value &b,
                    const llvm::Type *type) {
  const auto left = realOf(a, type), right = realOf(b, type);
  if (!left || !right)
    return unknownFrom(a, b);
  return Value::of(
      llvm::FCmpInst::compare(llvm::APFloat(*left), llvm::APFloat(*right), predicate) ? 1 : 0);
}

Value convert(Paths &paths, Instruction::CastOps code, const Value &value, const llvm::Type *from,
              const llvm::Type *to) {
  if (code == Instruction::SIToFP || code == Instruction::UIToFP) {
    const unsigned width = widthOf(from);
    if (width == 0 || !isModelled(to) || !value.isExact() || value.object != 0)
      return unknownFrom(value);
    const bool isSigned = code == Instruction::SIToFP;
    // Numbers stay out of the store of terms, which a long loop would fill.
    if (const Int number = isSigned ? Int(value.signedBits(width)) : Int(value.bits);
        value.isNumber())
      return ofReal(to->isFloatTy() ? static_cast<float>(number) : static_cast<double>(number), to);
    return rounded(paths, isSigned ? paths.asSigned(value, width) : paths.asUnsigned(value, width),
                   to);
  }
  if (code == Instruction::FPToSI || code == Instruction::FPToUI) {
    const unsigned width = widthOf(to);
    if (width == 0)
      return unknownFrom(value);
    return toInteger(paths, value, from,
                     code == Instruction::FPToSI ? Interval::ofSigned(width)
                                                 : Interval::ofUnsigned(width),
                     width);
  }
  if (const std::optional<double> real = realOf(value, from))
    return ofReal(*real, to);
  if (!value.is(Kind::Ratio) || !isModelled(to))
    return unknownFrom(value);
  if (code == Instruction::FPExt)
    return value;
  return value.divisor.isNumber(1) ? rounded(paths, value.term, to) : Value::unknown();
}

bool isMathFunction(llvm::StringRef name) { return findMathFunction(name) != nullptr; }

Value mathFunction(Paths &paths, llvm::StringRef name, llvm::ArrayRef<Value> operands,
                   const llvm::Type *type) {
  const Value &first = operands.front();
  if (first.is(Kind::Ratio) && (name == "ceil" || name == "floor" || name == "trunc"))
    return ratio(name == "ceil"    ? roundedUp(first)
                 : name == "floor" ? floorDiv(first.term, first.divisor)
                                   : truncated(paths, first),
                 paths.number(1));
  const auto x = realOf(first, type), y = realOf(operands.back(), type);
  if (!x || !y)
    return unknownFrom(first, operands.back());
  const MathFunction &function = *findMathFunction(name);
  return ofReal(type->isFloatTy()
                    ? function.onFloats(static_cast<float>(*x), static_cast<float>(*y))
                    : function.onDoubles(*x, *y),
                type);
}

} // namespace kcheck::host

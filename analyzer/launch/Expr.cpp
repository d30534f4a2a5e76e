#include "analyzer/launch/Expr.h"

#include "analyzer/support/Assert.h"
#include "analyzer/support/InputError.h"

#include <algorithm>

namespace kcheck::launch {
namespace {

using Op = Expr::Op;

Int power(Int base, Int exponent) {
  if (exponent < 0)
    throw InputError("the exponent " + kcheck::toString(exponent) + " is negative");
  if (magnitude(base) <= 1 && exponent > 2)
    exponent = 2 - exponent % 2;
  Int result = 1;
  // Any larger base overflows within 126 steps.
  for (; exponent > 0; --exponent)
    result = checkedMul(result, base);
  return result;
}

Int nonZero(Int divisor) {
  if (divisor == 0)
    throw InputError("division by zero");
  return divisor;
}

Int shiftCount(Int count) {
  if (count < 0)
    throw InputError("the shift count " + kcheck::toString(count) + " is negative");
  return std::min<Int>(count, 126);
}

Int apply(Op op, Int a, Int b) try {
  switch (op) {
  case Op::Add: return checkedAdd(a, b);
  case Op::Sub: return checkedAdd(a, -b);
  case Op::Mul: return checkedMul(a, b);
  case Op::Div: return floorDiv(a, nonZero(b));
  case Op::Mod: return floorMod(a, nonZero(b));
  case Op::CeilDiv: return ceilDiv(a, nonZero(b));
  case Op::Pow: return power(a, b);
  case Op::Shl: return checkedMul(a, pow2(shiftCount(b)));
  case Op::Shr: return a >> shiftCount(b);
  case Op::Min: return std::min(a, b);
  case Op::Max: return std::max(a, b);
  case Op::Less: return a < b;
  case Op::LessEqual: return a <= b;
  case Op::Greater: return a > b;
  case Op::GreaterEqual: return a >= b;
  case Op::Equal: return a == b;
  case Op::NotEqual: return a != b;
  case Op::And: return a != 0 && b != 0;
  case Op::Or: return a != 0 || b != 0;
  default: KCHECK_UNREACHABLE("not a binary operator");
  }
} catch (const IntOverflow &overflow) {
  throw InputError(overflow.what());
}

bool isNumber(const Expr &expr, Int value) { return expr.op == Op::Number && expr.number == value; }

bool isNeutralOnTheRight(Op op, const Expr &operand) {
  switch (op) {
  case Op::Add:
  case Op::Sub:
  case Op::Shl:
  case Op::Shr: return isNumber(operand, 0);
  case Op::Mul:
  case Op::Div:
  case Op::CeilDiv:
  case Op::Pow: return isNumber(operand, 1);
  default: return false;
  }
}

enum Precedence { OrLevel, AndLevel, Comparison, Shift, Sum, Product, Prefix, Power, Atom };

struct Notation {
  const char *text;
  Precedence precedence;
};

Notation notation(const Expr &expr) {
  switch (expr.op) {
  case Op::Number: return {"", expr.number < 0 ? Prefix : Atom};
  case Op::Name: return {"", Atom};
  case Op::Negate: return {"-", Prefix};
  case Op::Not: return {"!", Prefix};
  case Op::Add: return {" + ", Sum};
  case Op::Sub: return {" - ", Sum};
  case Op::Mul: return {" * ", Product};
  case Op::Div: return {" // ", Product};
  case Op::Mod: return {" % ", Product};
  case Op::Pow: return {"**", Power};
  case Op::Shl: return {" << ", Shift};
  case Op::Shr: return {" >> ", Shift};
  case Op::CeilDiv: return {"ceildiv", Atom};
  case Op::Min: return {"min", Atom};
  case Op::Max: return {"max", Atom};
  case Op::Less: return {" < ", Comparison};
  case Op::LessEqual: return {" <= ", Comparison};
  case Op::Greater: return {" > ", Comparison};
  case Op::GreaterEqual: return {" >= ", Comparison};
  case Op::Equal: return {" == ", Comparison};
  case Op::NotEqual: return {" != ", Comparison};
  case Op::And: return {" && ", AndLevel};
  case Op::Or: return {" || ", OrLevel};
  }
  KCHECK_UNREACHABLE("unknown operator");
}

std::string operandText(const Expr &operand, int leastPrecedence) {
  const std::string text = toString(operand);
  return notation(operand).precedence >= leastPrecedence ? text : "(" + text + ")";
}

void collectNames(const Expr &expr, std::vector<std::string> &names) {
  if (expr.op == Op::Name && std::ranges::find(names, expr.name) == names.end())
    names.push_back(expr.name);
  for (const Expr &operand : expr.operands)
    collectNames(operand, names);
}

} // namespace

Expr Expr::binary(Op op, Expr left, Expr right) {
  if (left.op == Op::Number && right.op == Op::Number)
    return of(apply(op, left.number, right.number));
  if (isNeutralOnTheRight(op, right))
    return left;
  if ((op == Op::Add || op == Op::Mul) && isNeutralOnTheRight(op, left))
    return right;
  Expr result{op, 0, {}, {}};
  result.operands.push_back(std::move(left));
  result.operands.push_back(std::move(right));
  return result;
}

std::string toString(const Expr &expr) {
  if (expr.op == Op::Number)
    return kcheck::toString(expr.number);
  if (expr.op == Op::Name)
    return expr.name;
  const auto [text, precedence] = notation(expr);
  const Expr &left = expr.operands.front(), &right = expr.operands.back();
  switch (precedence) {
  case Atom: return text + ("(" + toString(left)) + ", " + toString(right) + ")";
  case Prefix: return text + operandText(left, Power);
  case Power:
  case Comparison:
    return operandText(left, precedence + 1) + text + operandText(right, precedence + 1);
  default: return operandText(left, precedence) + text + operandText(right, precedence + 1);
  }
}

Int evaluate(const Expr &expr, const Bindings &bindings) {
  if (expr.op == Op::Number)
    return expr.number;
  if (expr.op == Op::Name) {
    const auto found = bindings.find(expr.name);
    if (found == bindings.end())
      throw InputError("'" + expr.name + "' has no value");
    return found->second;
  }
  const Int left = evaluate(expr.operands[0], bindings);
  if (expr.op == Op::Negate)
    return -left;
  if (expr.op == Op::Not)
    return left == 0;
  // Short-circuit, so that `K != 0 && N % K == 0` has a value for every K.
  if ((expr.op == Op::And && left == 0) || (expr.op == Op::Or && left != 0))
    return left != 0;
  return apply(expr.op, left, evaluate(expr.operands[1], bindings));
}

std::vector<std::string> namesIn(const Expr &expr) {
  std::vector<std::string> names;
  collectNames(expr, names);
  return names;
}

Expr substitute(const Expr &expr, const std::map<std::string, Expr, std::less<>> &replacements) {
  if (expr.operands.empty()) {
    const auto found = expr.op == Op::Name ? replacements.find(expr.name) : replacements.end();
    return found == replacements.end() ? expr : found->second;
  }
  Expr left = substitute(expr.operands[0], replacements);
  if (expr.operands.size() == 2)
    return Expr::binary(expr.op, std::move(left), substitute(expr.operands[1], replacements));
  const Expr result{expr.op, 0, {}, {left}};
  return left.op == Op::Number ? Expr::of(evaluate(result, {})) : result;
}

} // namespace kcheck::launch

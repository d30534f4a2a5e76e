#include "analyzer/model/Fusion.h"

#include "analyzer/effects/PlainFloats.h"

#include <cmath>

namespace kcheck::model {
namespace {

using term::FloatFormat;
using term::FloatOp;
using term::floatOperation;
using term::Term;
using Code = FloatOp::Code;

Term negated(FloatFormat format, Term value) {
  return floatOperation({Code::Negate, format}, value);
}

/// Whether a product of numbers loses nothing, so that fusing it changes nothing.
bool isExact(FloatFormat format, Term left, Term right, Term product) {
  const auto valueOf = [&](Term number) { return toDouble(format, number->constant); };
  if (valueOf(left) == 0 || valueOf(right) == 0)
    return true;
  // Closer to zero, the error itself may be too small to show.
  const double least = toDouble(format, Int(precision(format) + 2) << (precision(format) - 1));
  return std::abs(valueOf(product)) >= least &&
         valueOf(floatOperation({Code::Fma, format}, {left, right, negated(format, product)})) == 0;
}

/// A division by a power of two becomes a multiplication.
Term reciprocalOf(FloatFormat format, Term divisor) {
  int exponent = 0;
  if (!divisor.isNumber() ||
      std::abs(std::frexp(toDouble(format, divisor->constant), &exponent)) != 0.5)
    return {};
  return divisor.number(fromDouble(format, 1 / toDouble(format, divisor->constant)));
}

} // namespace

void Fusion::note(const FloatOp &op, llvm::ArrayRef<Term> operands, Term result) {
  if (!result.isNumber())
    return;
  Products found;
  if (op.code == Code::Negate) {
    found = productsIn(operands[0], op.format);
    for (Product &product : found)
      product.left = negated(op.format, product.left);
  } else if (op.code == Code::Mul && !isExact(op.format, operands[0], operands[1], result)) {
    found.push_back({operands[0], operands[1]});
  }
  if (found.empty())
    return;
  for (const Term form : {result, floatOperation({Code::Flush, op.format}, result)}) {
    Products &known = folded[{form, static_cast<unsigned>(op.format)}];
    for (const Product &product : found)
      if (!llvm::is_contained(known, product))
        known.push_back(product);
  }
}

Fusion::Products Fusion::productsIn(Term term, FloatFormat format) const {
  if (term.isNumber())
    return folded.lookup({term, static_cast<unsigned>(format)});
  if (!term.is(term::Kind::Float) || FloatOp::of(term).format != format)
    return {};
  const Code code = FloatOp::of(term).code;
  if (code == Code::Mul)
    return {{term[0], term[1]}};
  if (code == Code::Div) {
    // It is exact unless it leaves the normal numbers, as an integer's does not.
    const bool ofInteger = term[0].is(term::Kind::Float) &&
                           FloatOp::of(term[0]).code == Code::FromInt &&
                           format != FloatFormat::Half;
    const Term reciprocal = ofInteger ? Term() : reciprocalOf(format, term[1]);
    return reciprocal ? Products{{term[0], reciprocal}} : Products{};
  }
  if (code != Code::Negate && code != Code::Flush)
    return {};
  Products products = productsIn(term[0], format);
  if (code == Code::Negate)
    for (Product &product : products)
      product.left = negated(format, product.left);
  return products;
}

bool Fusion::mayBeProduct(const llvm::Value &value) {
  const llvm::Value *bare = effects::bareFloat(value).value;
  if (const auto *operation = llvm::dyn_cast<llvm::BinaryOperator>(bare))
    return operation->hasAllowContract();
  return !llvm::isa<llvm::Constant, llvm::Argument>(bare);
}

} // namespace kcheck::model

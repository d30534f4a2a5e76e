#include "analyzer/term/Evaluator.h"

#include "analyzer/term/Floats.h"
#include "analyzer/term/Store.h"

namespace kcheck::term {
namespace {

/// Division of 128-bit numbers is several times slower than that of words.
Int truncatedQuotient(Int a, Int b) {
  if (b == 0)
    return 0;
  if (magnitude(a) < pow2(63) && magnitude(b) < pow2(63))
    return static_cast<int64_t>(a) / static_cast<int64_t>(b);
  return a / b;
}

Int flooredQuotient(Int a, Int b) {
  const Int quotient = truncatedQuotient(a, b);
  return b != 0 && quotient * b != a && (a < 0) != (b < 0) ? quotient - 1 : quotient;
}

Int binary(Term term, Int a, Int b) {
  switch (term->kind) {
  case Kind::FloorDiv: return flooredQuotient(a, b);
  case Kind::FloorMod: return a - flooredQuotient(a, b) * b;
  case Kind::TruncDiv: return truncatedQuotient(a, b);
  case Kind::TruncMod: return a - truncatedQuotient(a, b) * b;
  case Kind::Min: return std::min(a, b);
  case Kind::Max: return std::max(a, b);
  case Kind::BitAnd: return a & b;
  case Kind::BitOr: return a | b;
  case Kind::BitXor: return a ^ b;
  default: return (orderOf(comparedFormat(term), a, b) & comparedOrders(term)) != 0;
  }
}

} // namespace

void Evaluator::reset(const Assignment &point) {
  leaves = point;
  ++epoch;
}

void Evaluator::set(Term leaf, Int value) {
  leaves[leaf] = value;
  ++epoch;
}

Int Evaluator::operator()(Term term) {
  if (term->id >= slots.size())
    slots.resize(term->store->nodeCount());
  if (slots[term->id].epoch != epoch) {
    const Int value = compute(term);
    slots[term->id] = {value, epoch};
    computed += term.is(Kind::Float) || term.is(Kind::FloatCompare) ? 4 : 1;
  }
  return slots[term->id].value;
}

bool Evaluator::holds(Term condition) {
  try {
    return (*this)(condition) != 0;
  } catch (const IntOverflow &) {
    return false;
  }
}

Int Evaluator::compute(Term term) {
  Evaluator &value = *this;
  switch (term->kind) {
  case Kind::Sum: {
    Int sum = term->constant;
    for (size_t i = 0; i < term->operands.size(); ++i)
      sum = checkedAdd(sum, checkedMul(term->coefficients[i], value(term[i])));
    return sum;
  }
  case Kind::Product: {
    Int product = 1;
    for (const Term factor : term->operands)
      product = checkedMul(product, value(factor));
    return product;
  }
  case Kind::Variable:
  case Kind::Load: return leaves.lookup_or(term, term->range.nearestZero());
  case Kind::Select: return value(value(term[0]) != 0 ? term[1] : term[2]);
  case Kind::Pow2: return pow2(std::clamp<Int>(value(term[0]), 0, 64));
  case Kind::Group: return value(term[0]);
  case Kind::Float: {
    llvm::SmallVector<Int, 3> operands;
    for (const Term operand : term->operands)
      operands.push_back(value(operand));
    return FloatOp::of(term).apply(operands);
  }
  case Kind::NonNegative: return value(term[0]) >= 0;
  case Kind::Zero: return value(term[0]) == 0;
  case Kind::NonZero: return value(term[0]) != 0;
  case Kind::And: return std::ranges::all_of(term->operands, [&](Term t) { return value(t) != 0; });
  case Kind::Or: return std::ranges::any_of(term->operands, [&](Term t) { return value(t) != 0; });
  default: return binary(term, value(term[0]), value(term[1]));
  }
}

} // namespace kcheck::term

#include "analyzer/term/Bounds.h"

#include "analyzer/term/Floats.h"

#include <bit>

namespace kcheck::term {
namespace {

/// Larger moduli are dropped, so that products of two stay in range.
constexpr Int largestModulus = pow2(62);

Int lowestBit(Int value) { return value & -value; }

Interval productRange(Term product, llvm::function_ref<Interval(Term)> rangeOf) {
  Interval result = Interval::point(1);
  const auto factors = product->operands;
  for (size_t i = 0; i < factors.size(); ++i) {
    Interval factor = rangeOf(factors[i]);
    if (i + 1 < factors.size() && factors[i] == factors[i + 1]) {
      factor = intersect(factor * factor, Interval::atLeast(0));
      ++i;
    }
    result = result * factor;
  }
  return result;
}

/// The range of one arm of a Select, narrowed if the condition compares that same polynomial.
Interval armRange(Term arm, Term condition, bool holds,
                  llvm::function_ref<Interval(Term)> rangeOf) {
  const Interval range = rangeOf(arm);
  if (!condition.is(Kind::NonNegative))
    return range;
  const auto monomials = [](const Term &p) {
    return p.is(Kind::Sum) ? p->operands : llvm::ArrayRef(p);
  };
  const auto coefficient = [](Term p, size_t i) {
    return p.is(Kind::Sum) ? p->coefficients[i] : 1;
  };
  const auto constant = [](Term p) { return p.is(Kind::Sum) ? p->constant : 0; };

  const Term tested = condition[0];
  if (monomials(arm) != monomials(tested))
    return range;
  const Int sign = coefficient(arm, 0) == coefficient(tested, 0) ? 1 : -1;
  for (size_t i = 0; i < monomials(arm).size(); ++i)
    if (coefficient(arm, i) != sign * coefficient(tested, i))
      return range;
  const Interval linear =
      (holds ? Interval::atLeast(0) : Interval::atMost(-1)) + Interval::point(-constant(tested));
  return intersect(range, linear * Interval::point(sign) + Interval::point(constant(arm)));
}

Interval bitwiseRange(Term term, const Interval &a, const Interval &b) {
  if (!a.bounded() || !b.bounded())
    return {};
  const auto bitsOf = [](Term operand, const Interval &range) {
    return range.lo >= 0 ? operand->possibleBits & fillLowBits(range.hi) : operand->possibleBits;
  };
  const Int bitsA = bitsOf(term[0], a), bitsB = bitsOf(term[1], b);
  if (term.is(Kind::BitAnd) && (a.lo >= 0 || b.lo >= 0))
    return {0, std::min({bitsA & bitsB, a.lo >= 0 ? a.hi : intLimit, b.lo >= 0 ? b.hi : intLimit})};
  if (a.lo >= 0 && b.lo >= 0)
    return {term.is(Kind::BitOr) ? std::max(a.lo, b.lo) : 0, std::min(bitsA | bitsB, a.hi + b.hi)};
  const Int top = fillLowBits(std::max({a.hi, b.hi, ~a.lo, ~b.lo}));
  return {~top, top};
}

/// Modulus 0 means exactly the residue.
Congruence normalise(Int modulus, Int residue) {
  if (modulus == 1)
    return {};
  if (modulus == 0 && magnitude(residue) <= largestModulus)
    return {0, residue};
  if (modulus == 0 || modulus > largestModulus)
    modulus = modulus == 0 ? largestModulus : std::min(lowestBit(modulus), largestModulus);
  return {modulus, kcheck::floorMod(residue, modulus)};
}

Congruence add(const Congruence &a, const Congruence &b) {
  return normalise(gcd(a.modulus, b.modulus), a.residue + b.residue);
}

Congruence multiply(const Congruence &a, const Congruence &b) {
  return normalise(gcd(a.modulus * b.modulus, gcd(a.modulus * b.residue, b.modulus * a.residue)),
                   a.residue * b.residue);
}

Congruence join(const Congruence &a, const Congruence &b) {
  return normalise(gcd(gcd(a.modulus, b.modulus), a.residue - b.residue), a.residue);
}

Int bitwisePossibleBits(Term term) {
  return term.is(Kind::BitAnd) ? term[0]->possibleBits & term[1]->possibleBits
                               : term[0]->possibleBits | term[1]->possibleBits;
}

/// Summands that share no bit cannot carry.
Int sumPossibleBits(Term sum) {
  Int bits = sum->constant;
  for (size_t i = 0; i < sum->operands.size(); ++i) {
    const Int coefficient = sum->coefficients[i], own = sum[i]->possibleBits;
    if (coefficient <= 0 || coefficient > largestModulus || magnitude(own) > largestModulus)
      return -1;
    if (coefficient != lowestBit(coefficient) && own != 1)
      return -1;
    if ((bits & (own * coefficient)) != 0)
      return -1;
    bits |= own * coefficient;
  }
  return bits;
}

} // namespace

Int fillLowBits(Int value) {
  const auto high = static_cast<uint64_t>(value >> 64);
  const unsigned width =
      high != 0 ? 64 + std::bit_width(high) : std::bit_width(static_cast<uint64_t>(value));
  return width == 0 ? 0 : (pow2(width - 1) - 1) * 2 + 1;
}

Interval rangeFromOperands(Term term, llvm::function_ref<Interval(Term)> rangeOf) {
  switch (term->kind) {
  case Kind::Sum: {
    Interval sum = Interval::point(term->constant);
    for (size_t i = 0; i < term->operands.size(); ++i)
      sum = sum + rangeOf(term[i]) * Interval::point(term->coefficients[i]);
    return sum;
  }
  case Kind::Product: return productRange(term, rangeOf);
  case Kind::FloorDiv: return floorDiv(rangeOf(term[0]), rangeOf(term[1]));
  case Kind::FloorMod: return floorMod(rangeOf(term[0]), rangeOf(term[1]));
  case Kind::TruncDiv: return truncDiv(rangeOf(term[0]), rangeOf(term[1]));
  case Kind::TruncMod: return truncMod(rangeOf(term[0]), rangeOf(term[1]));
  case Kind::Min:
  case Kind::Max: {
    const Interval a = rangeOf(term[0]), b = rangeOf(term[1]);
    return term.is(Kind::Min) ? Interval{std::min(a.lo, b.lo), std::min(a.hi, b.hi)}
                              : Interval{std::max(a.lo, b.lo), std::max(a.hi, b.hi)};
  }
  case Kind::Select:
    return hull(armRange(term[1], term[0], true, rangeOf),
                armRange(term[2], term[0], false, rangeOf));
  case Kind::BitAnd:
  case Kind::BitOr:
  case Kind::BitXor: return bitwiseRange(term, rangeOf(term[0]), rangeOf(term[1]));
  case Kind::Pow2: {
    const Interval exponent = rangeOf(term[0]);
    return {pow2(std::clamp<Int>(exponent.lo, 0, 64)), pow2(std::clamp<Int>(exponent.hi, 0, 64))};
  }
  case Kind::Group: return rangeOf(term[0]);
  case Kind::Float: return FloatOp::of(term).resultRange();
  default: return term->range;
  }
}

Congruence congruenceOf(Term term) {
  switch (term->kind) {
  case Kind::Sum: {
    Congruence sum = normalise(0, term->constant);
    for (size_t i = 0; i < term->operands.size() && sum.modulus != 1; ++i)
      sum = add(sum, multiply(normalise(0, term->coefficients[i]), term[i]->congruence));
    return sum;
  }
  case Kind::Product: {
    Congruence product{0, 1};
    for (const Term factor : term->operands)
      product = multiply(product, factor->congruence);
    return product;
  }
  case Kind::FloorMod:
  case Kind::TruncMod: return add(term[0]->congruence, multiply(term[1]->congruence, Congruence{}));
  case Kind::Min:
  case Kind::Max: return join(term[0]->congruence, term[1]->congruence);
  case Kind::Select: return join(term[1]->congruence, term[2]->congruence);
  case Kind::BitAnd:
  case Kind::BitOr:
  case Kind::BitXor: return normalise(lowestBit(bitwisePossibleBits(term)), 0);
  case Kind::Group: return term[0]->congruence;
  default: return {};
  }
}

Int possibleBitsOf(Term term) {
  if (term.isNumber())
    return term->constant;
  Int bits = -1;
  if (term->range.lo >= 0 && term->range.boundedAbove())
    bits = fillLowBits(term->range.hi);
  const auto [modulus, residue] = term->congruence;
  bits &= modulus == 0 ? residue : residue | -lowestBit(modulus);

  switch (term->kind) {
  case Kind::Sum: return bits & sumPossibleBits(term);
  case Kind::Select: return bits & (term[1]->possibleBits | term[2]->possibleBits);
  case Kind::BitAnd:
  case Kind::BitOr:
  case Kind::BitXor: return bits & bitwisePossibleBits(term);
  default: return bits;
  }
}

Interval tighten(const Interval &range, const Congruence &congruence) {
  const auto [modulus, residue] = congruence;
  if (modulus == 0)
    return intersect(range, Interval::point(residue));
  if (modulus == 1 || range.greatestMagnitude() > intLimit / 2)
    return range;
  return {range.lo + kcheck::floorMod(residue - range.lo, modulus),
          range.hi - kcheck::floorMod(range.hi - residue, modulus)};
}

} // namespace kcheck::term

#include "analyzer/term/Context.h"

#include "analyzer/term/Bounds.h"
#include "analyzer/term/Polynomial.h"

namespace kcheck::term {
namespace {

/// Whether a term is `x % m - r`, and x too short of a whole period to have the remainder r.
bool skipsResidue(Context &context, Term term) {
  if (!term.is(Kind::Sum) || term->operands.size() != 1 || term->coefficients[0] != 1 ||
      !term[0].is(Kind::FloorMod) || !term[0][1].isNumber() || term[0][1]->constant <= 0)
    return false;
  const Interval dividend = context.range(term[0][0]);
  return dividend.bounded() && kcheck::floorMod(-term->constant - dividend.lo,
                                                term[0][1]->constant) > dividend.hi - dividend.lo;
}

/// The product of the factors that two monomials share, if there are so many that the product of
/// their own ranges says little. Else null.
Term manySharedFactors(Term a, Term b) {
  constexpr size_t fewest = 4;
  Terms shared;
  std::ranges::set_intersection(factors(a), factors(b), std::back_inserter(shared), olderThan);
  return shared.size() < fewest ? Term() : a->store->make(Kind::Product, shared);
}

} // namespace

Context::Context(Context &outer, Term condition)
    : store(outer.store), impossible(outer.impossible), known(outer.known), bounds(outer.bounds),
      boundedProducts(outer.boundedProducts), floatBounds(outer.floatBounds), inequalities(*this) {
  assume(condition);
  propagate();
  // A fact about a wrapped value says more once other facts have shown that it does not wrap.
  constexpr unsigned mostRounds = 2;
  for (unsigned round = 0; round < mostRounds && !impossible; ++round) {
    const size_t before = known.size();
    for (size_t i = 0; i < before; ++i)
      restate(known[i]);
    if (known.size() == before)
      break;
    propagate();
  }
}

void Context::assume(Term condition) {
  for (const Term fact : conjuncts(condition)) {
    if (fact.isFalse() || (fact->negation && known.contains(fact->negation)))
      impossible = true;
    known.insert(fact);
  }
}

void Context::restate(Term fact) {
  if (fact.is(Kind::Or)) {
    Terms open;
    for (const Term option : fact->operands)
      if (const Term simpler = simplify(option); !simpler.isFalse())
        open.push_back(simpler);
    if (open.size() < fact->operands.size())
      assume(anyOf(store, open));
    return;
  }
  if (fact.is(Kind::FloatCompare))
    return;
  // Simplified whole, a fact would only turn out true.
  const Term value = simplify(fact[0]);
  assume(rebuild(fact, value));
  if (fact.is(Kind::NonZero) && surelyNonNegative(value))
    assume(nonNegative(value - 1));
  else if (fact.is(Kind::NonZero) && surelyNonNegative(-value))
    assume(nonNegative(-value - 1));
}

void Context::propagate() {
  constexpr unsigned mostRounds = 3;
  narrowed = true;
  for (unsigned round = 0; round < mostRounds && narrowed && !impossible; ++round) {
    narrowed = false;
    for (const Term fact : known)
      applyFact(fact);
    // What was computed before stays true, but may now be improved on.
    if (narrowed) {
      ranges.clear();
      floatRanges.clear();
    }
  }
  simplified.clear();
  exactValues.clear();
  inequalities.forget();
}

void Context::applyFact(Term fact) {
  switch (fact->kind) {
  case Kind::NonNegative: return narrow(fact[0], Interval::atLeast(0));
  case Kind::Zero: return narrow(fact[0], Interval::point(0));
  case Kind::NonZero:
    if (const Interval now = range(fact[0]); now.lo == 0 || now.hi == 0)
      narrow(fact[0], now.lo == 0 ? Interval::atLeast(1) : Interval::atMost(-1));
    return;
  case Kind::FloatCompare: return applyFloatFact(fact);
  default: return;
  }
}

void Context::narrow(Term term, const Interval &wanted) {
  if (term.isNumber() || wanted.empty()) {
    impossible |= !wanted.contains(term->constant);
    return;
  }
  const auto [linear, scale, offset] = linearPart(term);
  const Interval before = range(linear);
  const Interval after = tighten(
      intersect(before, solveScaled(wanted + Interval::point(-offset), scale)), linear->congruence);
  if (after.empty()) {
    impossible = true;
    return;
  }
  if (after != before) {
    if (linear.is(Kind::Product) && !bounds.contains(linear))
      boundedProducts.push_back(linear);
    bounds[linear] = ranges[linear] = after;
    narrowed = true;
  }
  // The other summands of a sum, or what a remainder is taken of, may have narrowed since.
  const bool mayGain = linear.is(Kind::Sum) || linear.is(Kind::FloorMod);
  if (after != before || (mayGain && bounds.contains(linear)))
    narrowOperands(linear, after);
}

void Context::narrowOperands(Term term, const Interval &wanted) {
  switch (term->kind) {
  case Kind::Sum:
    for (size_t i = 0; i < term->operands.size(); ++i) {
      Interval own = wanted;
      for (size_t j = 0; j < term->operands.size(); ++j)
        if (j != i)
          own = own + range(term[j]) * Interval::point(-term->coefficients[j]);
      narrow(term[i], solveScaled(own, term->coefficients[i]));
    }
    return;
  case Kind::Product:
    if (!std::ranges::all_of(term->operands, [&](Term factor) { return range(factor).lo >= 0; }))
      return;
    for (const Term factor : term->operands) {
      const Int rest = range(divideMonomial(term, factor)).lo;
      narrow(factor, {wanted.lo > 0 ? 1 : 0,
                      rest > 0 && wanted.boundedAbove() ? wanted.hi / rest : intLimit});
    }
    return;
  case Kind::FloorDiv:
    if (term[1].isNumber() && term[1]->constant > 0)
      narrow(term[0], wanted * term[1]->range + Interval{0, term[1]->constant - 1});
    return;
  case Kind::FloorMod: {
    // An unsigned comparison of a signed value also tells its sign.
    const Interval dividend = range(term[0]);
    if (!term[1].isNumber() || term[1]->constant <= 0 || !dividend.bounded())
      return;
    const Int period = term[1]->constant;
    const Int first = kcheck::floorDiv(dividend.lo, period) * period;
    if (dividend.hi - first < 2 * period)
      narrow(term[0], hull(intersect(dividend, wanted + Interval::point(first)),
                           intersect(dividend, wanted + Interval::point(first + period))));
    return;
  }
  case Kind::Min:
  case Kind::Max:
    for (const Term operand : term->operands)
      narrow(operand,
             term.is(Kind::Min) ? Interval::atLeast(wanted.lo) : Interval::atMost(wanted.hi));
    return;
  case Kind::Group: return narrow(term[0], wanted);
  default: return;
  }
}

Interval Context::range(Term term) {
  if (term.isNumber())
    return term->range;
  if (const auto found = ranges.find(term); found != ranges.end())
    return found->second;
  Interval result = tighten(intersect(computeRange(term), term->range), term->congruence);
  if (const auto found = bounds.find(term); found != bounds.end())
    result = intersect(result, found->second);
  if (result.empty()) {
    impossible = true;
    result = term->range;
  }
  return ranges[term] = result;
}

Interval Context::computeRange(Term term) {
  if (term.is(Kind::Select))
    if (const auto taken = truth(term[0]))
      return range(term[*taken ? 1 : 2]);
  if (term.is(Kind::Float) && FloatOp::of(term).yieldsInteger())
    return integerResultRange(FloatOp::of(term), floatRange(term[0], FloatOp::of(term).format));

  const Interval result = rangeFromOperands(term, [&](Term operand) { return range(operand); });
  if (term.is(Kind::Product))
    return intersect(result, relatedProductRange(term));
  // A field of a float's bits, such as its exponent, is a quotient of its magnitude.
  if (!floatBounds.empty() && term.is(Kind::FloorMod) && term[0].is(Kind::FloorDiv) &&
      term[1].isNumber() && term[0][1].isNumber() && term[1]->constant > 0 &&
      term[0][1]->constant > 0)
    if (const auto found = bounds.find(floorMod(term[0][0], term[0][1] * term[1]));
        found != bounds.end())
      return intersect(result, floorDiv(found->second, term[0][1]->range));
  if (term.is(Kind::Sum) && term->operands.size() > 1) {
    const auto [linear, scale, offset] = linearPart(term);
    if (const auto found = bounds.find(linear); found != bounds.end())
      return intersect(result, found->second * Interval::point(scale) + Interval::point(offset));
  }
  return result;
}

/// A bound on N*C*H*W also bounds H*W and i*C*H*W, and one on H*W also bounds N*H*W.
Interval Context::relatedProductRange(Term product) {
  // A cofactor may contain this very product.
  ranges[product] = product->range;
  const auto cofactorRange = [&](Term cofactor) {
    Interval result = Interval::point(1);
    for (const Term factor : factors(cofactor))
      result = result * range(factor);
    return result;
  };
  Interval result;
  for (const Term other : boundedProducts) {
    const Interval bound = bounds.lookup(other);
    if (other == product)
      continue;
    if (const Term cofactor = divideMonomial(other, product)) {
      if (const Int least = cofactorRange(cofactor).lo; least > 0 && bound.boundedAbove())
        result = intersect(result, Interval::atMost(std::max<Int>(bound.hi, 0) / least));
    } else if (const Term rest = divideMonomial(product, other)) {
      result = intersect(result, bound * cofactorRange(rest));
    } else if (const Term stride = manySharedFactors(product, other)) {
      result = intersect(result, range(stride) * cofactorRange(divideMonomial(product, stride)));
    }
  }
  return result;
}

std::optional<bool> Context::truth(Term condition) {
  if (known.contains(condition))
    return true;
  if (condition->negation && known.contains(condition->negation))
    return false;
  switch (condition->kind) {
  case Kind::NonNegative: {
    const Interval value = range(condition[0]);
    return value.lo >= 0 || value.hi < 0 ? std::optional(value.lo >= 0) : std::nullopt;
  }
  case Kind::Zero:
  case Kind::NonZero: {
    const Interval value = range(condition[0]);
    const bool mayBeZero = value.contains(0) && !skipsResidue(*this, condition[0]);
    if (mayBeZero && !value.isPoint())
      return std::nullopt;
    return mayBeZero == condition.is(Kind::Zero);
  }
  case Kind::FloatCompare: {
    const FloatFormat format = comparedFormat(condition);
    const unsigned possible =
        possibleOrders(floatRange(condition[0], format), floatRange(condition[1], format));
    const unsigned accepted = possible & comparedOrders(condition);
    return accepted == 0 || accepted == possible ? std::optional(accepted != 0) : std::nullopt;
  }
  default: {
    // Junctions nest as a graph, so their answers are kept, as the range of 0 or 1.
    auto found = ranges.find(condition);
    if (found == ranges.end()) {
      const bool decisive = condition.is(Kind::Or);
      Interval value = Interval::point(!decisive);
      for (const Term part : condition->operands) {
        const auto own = truth(part);
        if (own == decisive) {
          value = Interval::point(decisive);
          break;
        }
        if (!own)
          value = {0, 1};
      }
      found = ranges.insert({condition, value}).first;
    }
    return found->second.isPoint() ? std::optional(found->second.lo != 0) : std::nullopt;
  }
  }
}

} // namespace kcheck::term

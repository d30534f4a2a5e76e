#include "analyzer/term/Floats.h"
#include "analyzer/term/Polynomial.h"
#include "analyzer/term/Store.h"

namespace kcheck::term {
namespace {

Kind dual(Kind kind) { return kind == Kind::And ? Kind::Or : Kind::And; }

Terms flatten(Kind kind, Term term) { return term.is(kind) ? Terms(term->operands) : Terms{term}; }

bool containsSorted(llvm::ArrayRef<Term> terms, Term term) {
  return std::ranges::binary_search(terms, term, olderThan);
}

Term junction(Store &store, Kind kind, llvm::ArrayRef<Term> parts) {
  const Term absorbing = store.truth(kind == Kind::Or);
  Terms flat;
  for (const Term part : parts) {
    if (part == absorbing)
      return absorbing;
    flat.append(flatten(kind, part));
  }
  std::ranges::sort(flat, olderThan);
  flat.erase(std::unique(flat.begin(), flat.end()), flat.end());

  const auto opposed = [&](Term part) {
    return part->negation && containsSorted(flat, part->negation);
  };
  for (const Term part : flat)
    if (opposed(part) || (part.is(dual(kind)) && std::ranges::all_of(part->operands, opposed)))
      return absorbing;
  return flat.size() == 1 ? flat.front() : store.make(kind, flat);
}

/// Comparing a choice whose arms each settle the comparison asks which was chosen: `int(c) != 0` is
/// `c`, and so is `(c ? positive : 0) != 0`.
Term compareChoice(Term a, Term (*compare)(Term)) {
  const auto [linear, scale, offset] = linearPart(a);
  const auto settles = [&](Term arm) {
    const Interval value = arm->range * Interval::point(scale) + Interval::point(offset);
    return value.isPoint() || !value.contains(0) || (compare == nonNegative && value.lo == 0);
  };
  if (!linear.is(Kind::Select) || !settles(linear[1]) || !settles(linear[2]))
    return {};
  return select(linear[0], compare(linear[1] * scale + offset),
                compare(linear[2] * scale + offset));
}

/// The condition under which `a` is 1, if it is 0 otherwise.
Term asFlag(Term a) {
  const bool isFlag = a.is(Kind::Select) && a[1].isNumber(1) && a[2].isNumber(0);
  return isFlag ? a[0] : Term();
}

/// The sign of a bit operation is that operation on its operands' signs.
Term compareSignBit(Term a) {
  const auto [linear, scale, offset] = linearPart(a);
  if ((!linear.is(Kind::BitAnd) && !linear.is(Kind::BitOr) && !linear.is(Kind::BitXor)) ||
      (scale > 0 ? offset != 0 : offset != scale))
    return {};
  const Term x = nonNegative(linear[0]), y = nonNegative(linear[1]);
  const Term isClear = linear.is(Kind::BitAnd)  ? either(x, y)
                       : linear.is(Kind::BitOr) ? both(x, y)
                                                : select(x, y, ~y);
  return scale > 0 ? isClear : ~isClear;
}

Term extremum(Kind kind, Term a, Term b) {
  const Interval difference = (a - b)->range;
  if (difference.hi <= 0 || difference.lo >= 0)
    return (difference.hi <= 0) == (kind == Kind::Min) ? a : b;
  if (olderThan(b, a))
    std::swap(a, b);
  return a->store->make(kind, {a, b});
}

} // namespace

Term nonNegative(Term a) {
  if (a->range.lo >= 0 || a->range.hi < 0)
    return a->store->truth(a->range.lo >= 0);
  if (const Term choice = compareChoice(a, nonNegative))
    return choice;
  if (const Term sign = compareSignBit(a))
    return sign;
  Polynomial polynomial(a);
  if (const Int content = polynomial.content(); content > 1) {
    polynomial.divide(content);
    a = polynomial.term();
  }
  return a->store->make(Kind::NonNegative, a);
}

Term isZero(Term a) {
  Store &store = *a->store;
  if (a->range.isPoint() || !a->range.contains(0) || a->congruence.residue != 0)
    return store.truth(a->range == Interval::point(0));
  if (const Term choice = compareChoice(a, isZero))
    return choice;
  const auto [linear, scale, offset] = linearPart(a);
  if (offset % scale != 0)
    return store.truth(false);
  if (offset == 0 && linear.is(Kind::TruncMod) && linear[1].isNumber())
    return isZero(floorMod(linear[0], linear[1]));
  // Flags that C promotes to int and then combines.
  if (offset == 0 && (linear.is(Kind::BitAnd) || linear.is(Kind::BitOr)))
    if (const Term x = asFlag(linear[0]), y = asFlag(linear[1]); x && y)
      return linear.is(Kind::BitAnd) ? ~both(x, y) : ~either(x, y);
  return store.make(Kind::Zero, linear + offset / scale);
}

Term operator~(Term a) {
  if (a->negation)
    return a->negation;
  Store &store = *a->store;
  Term result;
  if (a.is(Kind::NonNegative)) {
    result = store.make(Kind::NonNegative, -a[0] - 1);
  } else if (a.is(Kind::Zero) || a.is(Kind::NonZero)) {
    result = store.make(a.is(Kind::Zero) ? Kind::NonZero : Kind::Zero, a[0]);
  } else if (a.is(Kind::FloatCompare)) {
    result = store.make(Kind::FloatCompare, a->operands, a->constant ^ FloatOrder::Any);
  } else {
    Terms parts;
    for (const Term part : a->operands)
      parts.push_back(~part);
    result = junction(store, dual(a->kind), parts);
  }
  a->negation = result;
  if (!result->negation)
    result->negation = a;
  return result;
}

Term allOf(Store &store, llvm::ArrayRef<Term> parts) { return junction(store, Kind::And, parts); }

Term anyOf(Store &store, llvm::ArrayRef<Term> parts) {
  const Term whole = junction(store, Kind::Or, parts);
  if (!whole.is(Kind::Or) || whole.isFalse())
    return whole;
  // Where paths join, what they share comes out in front and the rest often cancels.
  Terms shared = conjuncts(whole[0]);
  for (const Term part : whole->operands.drop_front()) {
    const Terms own = conjuncts(part);
    llvm::erase_if(shared, [&](Term conjunct) { return !containsSorted(own, conjunct); });
    if (shared.empty())
      return whole;
  }
  Terms rests;
  for (const Term part : whole->operands) {
    Terms own = conjuncts(part);
    llvm::erase_if(own, [&](Term conjunct) { return containsSorted(shared, conjunct); });
    rests.push_back(allOf(store, own));
  }
  shared.push_back(anyOf(store, rests));
  return allOf(store, shared);
}

Term both(Term a, Term b) { return allOf(*a->store, {a, b}); }

Term either(Term a, Term b) {
  // `a || (!a && c)` is `a || c`: the shape that short-circuit operators leave behind.
  const auto without = [](Term whole, Term other) {
    if (!whole.is(Kind::And) || !other->negation)
      return whole;
    Terms own = conjuncts(whole);
    const Terms opposite = conjuncts(other->negation);
    if (!std::ranges::includes(own, opposite, olderThan))
      return whole;
    llvm::erase_if(own, [&](Term conjunct) { return containsSorted(opposite, conjunct); });
    return allOf(*whole->store, own);
  };
  const Term simplerB = without(b, a);
  return anyOf(*a->store, {simplerB == b ? without(a, b) : a, simplerB});
}

Term select(Term condition, Term a, Term b) {
  if (condition.isTrue() || a == b)
    return a;
  if (condition.isFalse())
    return b;
  if (a.isTruthValue())
    return either(both(condition, a), both(~condition, b));
  if (a.is(Kind::Select) && a[0] == condition)
    return select(condition, a[1], b);
  if (b.is(Kind::Select) && b[0] == condition)
    return select(condition, a, b[2]);
  if (condition.is(Kind::NonNegative)) {
    const Term difference = a - b;
    if (difference == condition[0] || difference == condition[0] + 1)
      return maximum(a, b);
    if (-difference == condition[0] || -difference == condition[0] + 1)
      return minimum(a, b);
  }
  return a->store->make(Kind::Select, {condition, a, b});
}

Term minimum(Term a, Term b) { return extremum(Kind::Min, a, b); }
Term maximum(Term a, Term b) { return extremum(Kind::Max, a, b); }

Term inRange(Term a, const Interval &range) {
  if (a->range.within(range))
    return a->store->truth(true);
  const Term always = a->store->truth(true);
  return both(range.boundedBelow() ? nonNegative(a - range.lo) : always,
              range.boundedAbove() ? nonNegative(-a + range.hi) : always);
}

Terms conjuncts(Term a) { return flatten(Kind::And, a); }

} // namespace kcheck::term

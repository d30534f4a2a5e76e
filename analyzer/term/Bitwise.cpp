#include "analyzer/term/Bounds.h"
#include "analyzer/term/Polynomial.h"
#include "analyzer/term/Store.h"

namespace kcheck::term {
namespace {

Term atom(Kind kind, Term a, Term b) {
  if (olderThan(b, a))
    std::swap(a, b);
  return a->store->make(kind, {a, b});
}

/// `a & mask` as a sum of bit fields, or null if the mask has too many.
Term maskedFields(Term a, Int mask) {
  // A gap where `a` has no bits does not part two fields.
  const Int wanted = mask & a->possibleBits, allowed = mask | ~a->possibleBits;
  constexpr unsigned mostFields = 4;
  Term sum = a.number(0);
  Int rest = wanted;
  for (unsigned fields = 0; rest != 0; ++fields) {
    if (fields == mostFields)
      return {};
    const Int low = rest & -rest;
    const Int blocked = ~allowed & -low;
    if (blocked == 0)
      return sum + floorDiv(a, low) * low;
    const Int high = blocked & -blocked;
    sum = sum + floorMod(floorDiv(a, low), high / low) * low;
    rest &= -high;
  }
  return sum;
}

/// For `|` and `^`, the part of `a` above all bits of `b` passes through unchanged.
Term passHighPart(Term a, Term b, Term (*combine)(Term, Term)) {
  if (b->possibleBits < 0)
    return {};
  const Int unit = fillLowBits(b->possibleBits) + 1;
  const auto [high, low] = longDivision(a, a.number(unit));
  return high.isNumber(0) ? Term() : high * unit + combine(low, b);
}

Term combineOverlapping(Kind kind, Term a, Term b, Term (*combine)(Term, Term)) {
  if (const Term split = passHighPart(a, b, combine))
    return split;
  if (const Term split = passHighPart(b, a, combine))
    return split;
  return atom(kind, a, b);
}

} // namespace

Term bitAnd(Term a, Term b) {
  if (a.isNumber())
    std::swap(a, b);
  if (a.isNumber())
    return a.number(a->constant & b->constant);
  if (a == b || (b.isNumber() && (a->possibleBits & ~b->constant) == 0))
    return a;
  if ((a->possibleBits & b->possibleBits) == 0)
    return a.number(0);
  if (b.isNumber())
    if (const Term fields = maskedFields(a, b->constant))
      return fields;
  return atom(Kind::BitAnd, a, b);
}

Term bitOr(Term a, Term b) {
  if (a.isNumber())
    std::swap(a, b);
  if (a == b)
    return a;
  if ((a->possibleBits & b->possibleBits) == 0)
    return a + b;
  if (b.isNumber())
    return bitAnd(a, a.number(~b->constant)) + b;
  return combineOverlapping(Kind::BitOr, a, b, bitOr);
}

Term bitXor(Term a, Term b) {
  if (a.isNumber())
    std::swap(a, b);
  if (a == b)
    return a.number(0);
  if (a.isNumber())
    return a.number(a->constant ^ b->constant);
  if ((a->possibleBits & b->possibleBits) == 0)
    return a + b;
  if (b.isNumber() && (a->possibleBits & ~b->constant) == 0)
    return b - a;
  return combineOverlapping(Kind::BitXor, a, b, bitXor);
}

Term powerOfTwo(Term exponent) {
  const Term power = exponent->store->make(Kind::Pow2, exponent);
  return power->range.isPoint() ? power.number(power->range.lo) : power;
}

} // namespace kcheck::term

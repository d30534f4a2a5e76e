#include "analyzer/term/Rewrite.h"

#include "analyzer/term/Floats.h"
#include "analyzer/term/Polynomial.h"
#include "analyzer/term/Store.h"

#include <llvm/ADT/DenseSet.h>

#include <numeric>

namespace kcheck::term {

Term rebuild(Term original, llvm::ArrayRef<Term> operands) {
  if (operands == original->operands)
    return original;
  Store &store = *original->store;
  const Term a = operands.front(), b = operands.back();
  switch (original->kind) {
  case Kind::Sum: {
    Polynomial sum(store);
    sum.constant = original->constant;
    for (size_t i = 0; i < operands.size(); ++i)
      sum.add(operands[i], original->coefficients[i]);
    return sum.term();
  }
  case Kind::Product:
    return std::accumulate(operands.begin() + 1, operands.end(), a, std::multiplies<>());
  case Kind::Variable: break;
  case Kind::Load: return store.load(original->constant, a, original->range);
  case Kind::FloorDiv: return floorDiv(a, b);
  case Kind::FloorMod: return floorMod(a, b);
  case Kind::TruncDiv: return truncDiv(a, b);
  case Kind::TruncMod: return truncMod(a, b);
  case Kind::Min: return minimum(a, b);
  case Kind::Max: return maximum(a, b);
  case Kind::Select: return select(a, operands[1], b);
  case Kind::BitAnd: return bitAnd(a, b);
  case Kind::BitOr: return bitOr(a, b);
  case Kind::BitXor: return bitXor(a, b);
  case Kind::Pow2: return powerOfTwo(a);
  case Kind::Group: return a;
  case Kind::Float: return floatOperation(FloatOp::of(original), operands);
  case Kind::NonNegative: return nonNegative(a);
  case Kind::Zero: return isZero(a);
  case Kind::NonZero: return ~isZero(a);
  case Kind::FloatCompare:
    return floatCompare(comparedOrders(original), comparedFormat(original), a, b);
  case Kind::And: return allOf(store, operands);
  case Kind::Or: return anyOf(store, operands);
  }
  return original;
}

void Substitution::set(Term leaf, Term replacement) {
  results[leaf] = replacement;
  lowestLevel = std::min(lowestLevel, leaf->level);
}

Term Substitution::operator()(Term term) {
  if (term->level < lowestLevel)
    return term;
  if (const Term known = results.lookup(term))
    return known;
  Terms operands;
  for (const Term operand : term->operands)
    operands.push_back((*this)(operand));
  const Term result = rebuild(term, operands);
  results[term] = result;
  return result;
}

Term ignoringWraps(Term root) {
  llvm::DenseMap<Term, Term> results;
  const auto strip = [&](auto &self, Term term) -> Term {
    if (const Term known = results.lookup(term))
      return known;
    Terms operands;
    for (const Term operand : term->operands)
      operands.push_back(self(self, operand));
    // The normal form takes common factors out of 2^32, so much less may be left of it.
    constexpr Int leastWrap = 1 << 18;
    const Int period = term.is(Kind::FloorMod) && term[1].isNumber() ? term[1]->constant : 0;
    Term result;
    if (period >= leastWrap && (period & (period - 1)) == 0)
      result = operands[0] - (Polynomial(operands[0]).constant > period / 4 * 3 ? period : 0);
    else
      result = rebuild(term, operands);
    return results[term] = result;
  };
  return strip(strip, root);
}

void visit(llvm::ArrayRef<Term> roots, llvm::function_ref<bool(Term)> enter) {
  llvm::SmallDenseSet<Term, 64> seen;
  llvm::SmallVector<Term, 32> pending(roots.rbegin(), roots.rend());
  while (!pending.empty()) {
    const Term term = pending.pop_back_val();
    if (seen.insert(term).second && enter(term))
      pending.append(term->operands.rbegin(), term->operands.rend());
  }
}

Terms leavesOf(llvm::ArrayRef<Term> roots, bool withinLoads) {
  Terms leaves;
  visit(roots, [&](Term term) {
    if (term.isLeaf())
      leaves.push_back(term);
    return withinLoads || !term.isLeaf();
  });
  std::ranges::sort(leaves, olderThan);
  return leaves;
}

} // namespace kcheck::term

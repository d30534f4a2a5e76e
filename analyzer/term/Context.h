#pragma once

#include "analyzer/term/FloatRange.h"
#include "analyzer/term/Inequalities.h"
#include "analyzer/term/Store.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SetVector.h>

namespace kcheck::term {

/// What follows cheaply from a set of conditions: narrower ranges, and simpler terms. Every answer
/// is valid only where the conditions hold.
class Context {
public:
  explicit Context(Store &store) : store(store), inequalities(*this) {}
  /// All that `outer` knows, and `condition`.
  Context(Context &outer, Term condition);
  Context(const Context &) = delete;
  Context &operator=(const Context &) = delete;

  /// Whether the conditions were seen to exclude each other.
  bool contradictory() const { return impossible; }
  /// The conditions, and simpler forms and consequences of them. None is an And.
  llvm::ArrayRef<Term> facts() const { return known.getArrayRef(); }

  Interval range(Term term);
  FloatRange floatRange(Term term, FloatFormat format);
  /// Decides a condition by ranges alone.
  std::optional<bool> truth(Term condition);
  /// An equal term without the wraps, choices and signs that cannot matter here.
  Term simplify(Term term);
  /// Uses symbolic bounds, for at most `steps` steps.
  bool provesNonNegative(Term term, unsigned steps) { return inequalities.prove(term, steps); }
  /// Upper bounds that depend on the launch alone, the likeliest first.
  Terms upperBounds(Term term) { return inequalities.upperBounds(term); }

private:
  // Context.cpp
  void assume(Term condition);
  void propagate();
  void applyFact(Term fact);
  void narrow(Term term, const Interval &range);
  void narrowOperands(Term term, const Interval &range);
  void restate(Term fact);
  Interval computeRange(Term term);
  Interval relatedProductRange(Term product);

  // ContextFloats.cpp
  /// numerator / 2^shift.
  struct Dyadic {
    Term numerator;
    unsigned shift = 0;
  };
  void applyFloatFact(Term compare);
  void narrowFloat(Term term, FloatFormat format, const FloatRange &allowed);
  FloatRange computeFloatRange(Term term, FloatFormat format);
  /// The value of a float, if no step towards it can have rounded.
  std::optional<Dyadic> exactValue(Term term, FloatFormat format);
  std::optional<Dyadic> exactResult(Term term);
  Term simplifyFloat(Term term);

  // Simplify.cpp
  Term rewrite(Term term);
  Term simplifyAtom(Term term);
  Term simplifyComparison(Term term);
  Term simplifyFloorDivision(Term term);
  Term simplifyTruncatingDivision(Term term);
  Term useResidues(Term remainder);
  bool surelyNonNegative(Term term);

  Store &store;
  bool impossible = false;
  llvm::SmallSetVector<Term, 16> known;
  /// For atoms, products and linear parts.
  llvm::DenseMap<Term, Interval> bounds;
  Terms boundedProducts;
  llvm::DenseMap<std::pair<Term, unsigned>, FloatRange> floatBounds;
  bool narrowed = false;

  llvm::DenseMap<Term, Interval> ranges;
  llvm::DenseMap<std::pair<Term, unsigned>, FloatRange> floatRanges;
  llvm::DenseMap<Term, std::optional<Dyadic>> exactValues;
  llvm::DenseMap<Term, Term> simplified;
  Inequalities inequalities;
};

} // namespace kcheck::term

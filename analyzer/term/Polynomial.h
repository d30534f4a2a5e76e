#pragma once

#include "analyzer/term/Term.h"

namespace kcheck::term {

struct Summand {
  Int coefficient;
  /// An atom or a Product.
  Term monomial;
};

/// An integer term taken apart, to be edited and put together again.
struct Polynomial {
  Store *store;
  Int constant = 0;
  llvm::SmallVector<Summand, 8> summands;

  explicit Polynomial(Store &store) : store(&store) {}
  explicit Polynomial(Term term) : store(term->store) { add(term, 1); }

  void add(Term term, Int scale);
  /// Collects like summands.
  Term term();
  /// The greatest common divisor of the coefficients, without the constant; 0 for a number.
  Int content() const;
  /// Divides the coefficients exactly and rounds the constant down.
  void divide(Int divisor);
};

/// The atoms of a monomial. The result refers to the argument.
inline llvm::ArrayRef<Term> factors(const Term &monomial) {
  return monomial.is(Kind::Product) ? monomial->operands : llvm::ArrayRef(monomial);
}

/// `monomial / divisor` if every factor of the divisor is one of the monomial's; else null.
Term divideMonomial(Term monomial, Term divisor);

/// dividend = quotient * divisor + remainder, with as much in the quotient as long division finds.
struct LongDivision {
  Term quotient, remainder;
};
LongDivision longDivision(Term dividend, Term divisor);

/// term = scale * linear + offset, where `linear` has no constant, coprime coefficients and a
/// positive first one. Bounds on polynomials are filed under their linear part.
struct LinearPart {
  Term linear;
  Int scale, offset;
};
/// The term is not a number.
LinearPart linearPart(Term term);

} // namespace kcheck::term

#include "analyzer/term/Polynomial.h"

#include "analyzer/term/Store.h"

namespace kcheck::term {
namespace {

constexpr size_t mostSummands = 512;
constexpr size_t highestDegree = 12;

Term productOf(Store &store, llvm::ArrayRef<Term> atoms) {
  if (atoms.size() <= 1)
    return atoms.empty() ? store.number(1) : atoms.front();
  return store.make(Kind::Product, atoms);
}

Term multiplyMonomials(Term a, Term b) {
  Terms atoms;
  std::ranges::merge(factors(a), factors(b), std::back_inserter(atoms), olderThan);
  return productOf(*a->store, atoms);
}

/// Powers make coefficients explode, and so the limit. A tensor's size, which is a product of as
/// many dims as it has axes, does not: a dim counts only where it repeats.
size_t degree(Term monomial) {
  size_t count = 0;
  Term previous;
  for (const Term atom : factors(monomial))
    count += std::exchange(previous, atom) == atom || !atom.isLaunchConstant();
  return count;
}

size_t degree(const Polynomial &polynomial) {
  size_t most = 0;
  for (const Summand &summand : polynomial.summands)
    most = std::max(most, degree(summand.monomial));
  return most;
}

Term group(Term term) {
  return term.is(Kind::Sum) || term.is(Kind::Product) ? term->store->make(Kind::Group, term) : term;
}

/// A graded order, so that long division makes progress.
bool monomialBefore(const Summand &a, const Summand &b) {
  const auto left = factors(a.monomial), right = factors(b.monomial);
  if (left.size() != right.size())
    return left.size() < right.size();
  return std::ranges::lexicographical_compare(left, right, olderThan);
}

} // namespace

void Polynomial::add(Term term, Int scale) {
  if (!term.is(Kind::Sum)) {
    summands.push_back({scale, term});
    return;
  }
  const auto scaled = [&](Int value) { return scale == 1 ? value : checkedMul(value, scale); };
  constant = checkedAdd(constant, scaled(term->constant));
  for (size_t i = 0; i < term->operands.size(); ++i)
    summands.push_back({scaled(term->coefficients[i]), term[i]});
}

Term Polynomial::term() {
  std::ranges::sort(summands, olderThan, &Summand::monomial);
  Terms monomials;
  llvm::SmallVector<Int, 8> coefficients;
  for (size_t i = 0; i < summands.size();) {
    const Term monomial = summands[i].monomial;
    Int coefficient = 0;
    for (; i < summands.size() && summands[i].monomial == monomial; ++i)
      coefficient = checkedAdd(coefficient, summands[i].coefficient);
    if (coefficient != 0) {
      monomials.push_back(monomial);
      coefficients.push_back(coefficient);
    }
  }
  if (constant == 0 && monomials.size() == 1 && coefficients.front() == 1)
    return monomials.front();
  return store->make(Kind::Sum, monomials, constant, coefficients);
}

Int Polynomial::content() const {
  Int divisor = 0;
  for (size_t i = 0; i < summands.size() && divisor != 1; ++i)
    divisor = gcd(summands[i].coefficient, divisor);
  return divisor;
}

void Polynomial::divide(Int divisor) {
  constant = kcheck::floorDiv(constant, divisor);
  for (Summand &summand : summands)
    summand.coefficient /= divisor;
}

Term operator+(Term a, Term b) {
  Polynomial sum(a);
  sum.add(b, 1);
  return sum.term();
}

Term operator-(Term a, Term b) {
  Polynomial difference(a);
  difference.add(b, -1);
  return difference.term();
}

Term operator+(Term a, Int b) {
  if (b == 0)
    return a;
  Polynomial sum(a);
  sum.constant = checkedAdd(sum.constant, b);
  return sum.term();
}

Term operator*(Term a, Int b) {
  if (b == 1)
    return a;
  Polynomial product(*a->store);
  product.add(a, b);
  return product.term();
}

Term operator*(Term a, Term b) {
  if (a.isNumber() || b.isNumber())
    return a.isNumber() ? b * a->constant : a * b->constant;
  const Polynomial left(a), right(b);
  if (left.summands.size() * right.summands.size() > mostSummands ||
      degree(left) + degree(right) > highestDegree)
    return multiplyMonomials(group(a), group(b));

  Polynomial product(*a->store);
  product.add(b, left.constant);
  for (const Summand &x : left.summands) {
    product.add(x.monomial, checkedMul(x.coefficient, right.constant));
    for (const Summand &y : right.summands)
      product.add(multiplyMonomials(x.monomial, y.monomial),
                  checkedMul(x.coefficient, y.coefficient));
  }
  return product.term();
}

Term divideMonomial(Term monomial, Term divisor) {
  if (!std::ranges::includes(factors(monomial), factors(divisor), olderThan))
    return {};
  Terms rest;
  std::ranges::set_difference(factors(monomial), factors(divisor), std::back_inserter(rest),
                              olderThan);
  return productOf(*monomial->store, rest);
}

LongDivision longDivision(Term dividend, Term divisor) {
  if (divisor.isNumber(0))
    return {divisor, dividend};
  if (divisor.isNumber()) {
    const Polynomial whole(dividend);
    Polynomial quotient(*whole.store), remainder(*whole.store);
    quotient.constant = kcheck::floorDiv(whole.constant, divisor->constant);
    remainder.constant = kcheck::floorMod(whole.constant, divisor->constant);
    for (const auto &[coefficient, monomial] : whole.summands) {
      if (coefficient % divisor->constant == 0)
        quotient.add(monomial, coefficient / divisor->constant);
      else
        remainder.add(monomial, coefficient);
    }
    return {quotient.term(), remainder.term()};
  }

  const Summand lead = std::ranges::max(Polynomial(divisor).summands, monomialBefore);
  LongDivision result{dividend.number(0), dividend};
  constexpr unsigned mostSteps = 8;
  for (unsigned step = 0; step < mostSteps; ++step) {
    Polynomial part(*dividend->store);
    for (const auto &[coefficient, monomial] : Polynomial(result.remainder).summands)
      if (coefficient % lead.coefficient == 0)
        if (const Term cofactor = divideMonomial(monomial, lead.monomial))
          part.add(cofactor, coefficient / lead.coefficient);
    const Term quotient = part.term();
    if (quotient.isNumber(0))
      break;
    result = {result.quotient + quotient, result.remainder - quotient * divisor};
  }
  return result;
}

LinearPart linearPart(Term term) {
  if (!term.is(Kind::Sum))
    return {term, 1, 0};
  if (!term->linear) {
    Polynomial polynomial(term);
    polynomial.constant = 0;
    polynomial.divide(term->coefficients[0] < 0 ? -polynomial.content() : polynomial.content());
    term->linear = polynomial.term();
  }
  const Term linear = term->linear;
  const Int first = linear.is(Kind::Sum) ? linear->coefficients[0] : 1;
  return {linear, term->coefficients[0] / first, term->constant};
}

} // namespace kcheck::term

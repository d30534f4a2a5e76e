#pragma once

#include "analyzer/term/Evaluator.h"
#include "analyzer/term/Store.h"

#include <functional>
#include <random>

namespace kcheck::term {

/// Random terms over a few small variables, each with its values at every point, computed with
/// plain arithmetic and none of the folding under test.
class RandomTerms {
public:
  struct Sample {
    Term term;
    std::vector<Int> values;
  };

  explicit RandomTerms(unsigned seed) : random(seed), points(1) {
    for (const Role role : {Dim, BlockIndex, ThreadIndex}) {
      const Int lo = pick(3) == 0 ? pick(9) - 5 : pick(2);
      const Interval range{lo, lo + 1 + pick(7)};
      variables.push_back(store.variable(std::string(1, 'a' + variables.size()), role, range));
      std::vector<Assignment> extended;
      for (Assignment point : points)
        for (Int value = range.lo; value <= range.hi; ++value) {
          point[variables.back()] = value;
          extended.push_back(point);
        }
      points = std::move(extended);
    }
  }

  int pick(int count) { return static_cast<int>(random() % count); }

  Sample integer(int depth) {
    if (depth == 0 || pick(8) == 0)
      return pick(3) == 0 ? number() : variable();
    const Sample a = integer(depth - 1), b = pick(2) ? number() : integer(depth - 1);
    const auto guarded = [](auto op) {
      return [op](Int x, Int y) { return y == 0 ? 0 : op(x, y); };
    };
    const auto down = guarded([](Int x, Int y) { return kcheck::floorDiv(x, y); });
    const auto inwards = guarded(std::divides<Int>());
    switch (pick(18)) {
    case 0: return zip(a.term - b.term, a, b, std::minus<>());
    case 1:
    case 2: return zip(a.term * b.term, a, b, std::multiplies<>());
    case 3: return zip(floorDiv(a.term, b.term), a, b, down);
    case 4:
      return zip(floorMod(a.term, b.term), a, b, [&](Int x, Int y) { return x - down(x, y) * y; });
    case 5: return zip(truncDiv(a.term, b.term), a, b, inwards);
    case 6:
      return zip(truncMod(a.term, b.term), a, b,
                 [&](Int x, Int y) { return x - inwards(x, y) * y; });
    case 7: return zip(minimum(a.term, b.term), a, b, [](Int x, Int y) { return std::min(x, y); });
    case 8: return zip(maximum(a.term, b.term), a, b, [](Int x, Int y) { return std::max(x, y); });
    case 9: return zip(bitAnd(a.term, b.term), a, b, std::bit_and<>());
    case 10: return zip(bitOr(a.term, b.term), a, b, std::bit_or<>());
    case 11: return zip(bitXor(a.term, b.term), a, b, std::bit_xor<>());
    case 12:
      return zip(wrapInto(a.term, Interval::ofSigned(4)), a, a,
                 [](Int x, Int) { return ((x + 8) & 15) - 8; });
    case 13:
      return zip(powerOfTwo(floorMod(a.term, 4)), a, a, [](Int x, Int) { return pow2(x & 3); });
    case 14: {
      Sample result =
          pick(2) ? condition(depth - 1) : zip(lessThan(a.term, b.term), a, b, std::less<>());
      result.term = select(result.term, a.term, b.term);
      for (size_t i = 0; i < points.size(); ++i)
        result.values[i] = result.values[i] ? a.values[i] : b.values[i];
      return result;
    }
    default: return zip(a.term + b.term, a, b, std::plus<>());
    }
  }

  Sample condition(int depth) {
    if (depth > 0 && pick(3) == 0) {
      const Sample a = condition(depth - 1), b = condition(depth - 1);
      switch (pick(4)) {
      case 0: return zip(either(a.term, b.term), a, b, std::logical_or<>());
      case 1: return zip(~a.term, a, a, [](Int x, Int) { return x == 0; });
      case 2: return zip(either(a.term, both(~a.term, b.term)), a, b, std::logical_or<>());
      default: return zip(both(a.term, b.term), a, b, std::logical_and<>());
      }
    }
    const Sample a = integer(depth), b = integer(depth / 2);
    switch (pick(6)) {
    case 0: return zip(equal(a.term, b.term), a, b, std::equal_to<>());
    case 1: return zip(~equal(a.term, b.term), a, b, std::not_equal_to<>());
    case 2: return zip(lessEqual(b.term, a.term), a, b, std::greater_equal<>());
    default: return zip(lessThan(a.term, b.term), a, b, std::less<>());
    }
  }

  Store store;
  std::mt19937 random;
  std::vector<Term> variables;
  std::vector<Assignment> points;

private:
  Sample number() {
    const Int value = pick(3) == 0 ? pow2(pick(5)) : pick(20) - 5;
    return {store.number(value), std::vector<Int>(points.size(), value)};
  }

  Sample variable() {
    Sample result{variables[pick(3)], {}};
    for (const Assignment &point : points)
      result.values.push_back(point.lookup(result.term));
    return result;
  }

  template <typename Op>
  Sample zip(Term term, const Sample &a, const Sample &b, Op op) {
    Sample result{term, {}};
    for (size_t i = 0; i < points.size(); ++i)
      result.values.push_back(op(a.values[i], b.values[i]));
    return result;
  }
};

} // namespace kcheck::term

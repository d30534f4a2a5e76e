#include "analyzer/solver/SmtEncodings.h"

namespace kcheck::solver {
namespace {

using term::Interval;
using term::Kind;
using term::Term;

class IntegerEncoding final : public Encoding {
public:
  using Encoding::Encoding;

  z3::expr within(Term term, const Interval &range) override {
    return between(encode(term), range);
  }

  Int valueIn(const z3::model &model, Term leaf) override {
    return parseInt(model.eval(encode(leaf), true).get_decimal_string(0)).value_or(0);
  }

private:
  z3::expr number(Int value) { return context.int_val(toString(value).c_str()); }

  z3::expr between(const z3::expr &value, const Interval &range) {
    const z3::expr always = context.bool_val(true);
    return (range.boundedBelow() ? value >= number(range.lo) : always) &&
           (range.boundedAbove() ? value <= number(range.hi) : always);
  }

  z3::expr freeConstant(Term term) {
    z3::expr value = context.int_const(nameOf(term).c_str());
    definitions.push_back(between(value, term->range));
    return value;
  }

  /// One quotient and remainder for each pair of operands, with the sign rule of the kind.
  z3::expr division(Term term) {
    const bool floored = term.is(Kind::FloorDiv) || term.is(Kind::FloorMod);
    const std::string name = (floored ? "floor!" : "trunc!") + std::to_string(term[0]->id) + "!" +
                             std::to_string(term[1]->id);
    const z3::expr a = encode(term[0]), b = encode(term[1]);
    z3::expr quotient = context.int_const(("q!" + name).c_str());
    z3::expr remainder = context.int_const(("r!" + name).c_str());
    const bool positive = term[1]->range.lo > 0;
    const z3::expr size = positive ? b : z3::abs(b);
    const z3::expr up = remainder >= 0 && remainder < size,
                   down = remainder <= 0 && remainder > -size;
    const z3::expr bounded = floored && positive ? up : z3::ite(floored ? b > 0 : a >= 0, up, down);
    definitions.push_back(a == b * quotient + remainder);
    definitions.push_back(term[1]->range.contains(0) ? z3::ite(b == 0, quotient == 0, bounded)
                                                     : bounded);
    return term.is(Kind::FloorDiv) || term.is(Kind::TruncDiv) ? quotient : remainder;
  }

  /// The bits that both operands can have, one truth value each.
  z3::expr commonBits(Term term, unsigned width) {
    const auto bitsOf = [&](Term operand) {
      const std::string name = nameOf(operand) + "!" + std::to_string(width);
      z3::expr_vector bits(context);
      z3::expr sum = context.int_const(("high!" + name).c_str()) * number(pow2(width));
      for (unsigned i = 0; i < width; ++i) {
        bits.push_back((operand->possibleBits >> i & 1) == 0
                           ? context.bool_val(false)
                           : context.bool_const(("bit" + std::to_string(i) + "!" + name).c_str()));
        sum = sum + z3::ite(bits.back(), number(pow2(i)), number(0));
      }
      definitions.push_back(encode(operand) == sum);
      return bits;
    };
    const z3::expr_vector a = bitsOf(term[0]), b = bitsOf(term[1]);
    z3::expr sum = number(0);
    for (int i = 0; i < static_cast<int>(width); ++i)
      sum = sum + z3::ite(a[i] && b[i], number(pow2(i)), number(0));
    return sum;
  }

  z3::expr bitwise(Term term) {
    constexpr unsigned widest = 12;
    const Int common = term[0]->possibleBits & term[1]->possibleBits;
    if (common < 0 || common >= pow2(widest))
      return freeConstant(term);
    z3::expr shared = commonBits(term, std::bit_width(static_cast<uint64_t>(common)));
    if (term.is(Kind::BitAnd))
      return shared;
    return encode(term[0]) + encode(term[1]) - (term.is(Kind::BitOr) ? 1 : 2) * shared;
  }

  z3::expr translate(Term term) override {
    const auto operand = [&](size_t i) { return encode(term[i]); };
    switch (term->kind) {
    case Kind::Sum: {
      z3::expr_vector summands(context);
      summands.push_back(number(term->constant));
      for (size_t i = 0; i < term->operands.size(); ++i)
        summands.push_back(number(term->coefficients[i]) * operand(i));
      return summands.size() == 1 ? summands[0] : z3::sum(summands);
    }
    case Kind::Product: {
      z3::expr product = operand(0);
      for (size_t i = 1; i < term->operands.size(); ++i)
        product = product * operand(i);
      return product;
    }
    case Kind::FloorDiv:
    case Kind::FloorMod:
    case Kind::TruncDiv:
    case Kind::TruncMod: return division(term);
    case Kind::Min: return z3::min(operand(0), operand(1));
    case Kind::Max: return z3::max(operand(0), operand(1));
    case Kind::Select: return z3::ite(operand(0), operand(1), operand(2));
    case Kind::BitAnd:
    case Kind::BitOr:
    case Kind::BitXor: return bitwise(term);
    case Kind::Pow2: {
      z3::expr power = number(term->range.hi);
      for (int exponent = 63; exponent >= 0; --exponent)
        if (term->range.contains(pow2(exponent)))
          power = z3::ite(operand(0) <= exponent, number(pow2(exponent)), power);
      return power;
    }
    case Kind::Group: return operand(0);
    case Kind::NonNegative: return operand(0) >= 0;
    case Kind::Zero: return operand(0) == 0;
    case Kind::NonZero: return operand(0) != 0;
    case Kind::FloatCompare: {
      const Term opposite = ~term;
      return olderThan(opposite, term) ? !encode(opposite)
                                       : context.bool_const(nameOf(term).c_str());
    }
    default: return freeConstant(term);
    }
  }
};

} // namespace

std::unique_ptr<Encoding> integerEncoding(z3::context &context) {
  return std::make_unique<IntegerEncoding>(context);
}

} // namespace kcheck::solver

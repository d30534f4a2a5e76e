#include "host/interpreter/TermExprs.h"

#include "analyzer/term/Store.h"
#include "host/interpreter/Value.h"

namespace kcheck::host {
namespace {

using launch::Expr;
using Op = Expr::Op;
using term::Kind;

class Converter {
public:
  Expr convert(Term term) {
    constexpr unsigned mostNodes = 300;
    if (++nodes > mostNodes)
      throw Stuck{reason::tooLarge, "a size is too long an expression of the dims"};
    switch (term->kind) {
    case Kind::Sum: return Expr::binary(Op::Sub, side(term, 1), side(term, -1));
    case Kind::Product: return chain(Op::Mul, term);
    case Kind::Variable: return launch::parseExpr(term->store->name(term));
    case Kind::FloorDiv: return chain(Op::Div, term);
    case Kind::FloorMod: return chain(Op::Mod, term);
    case Kind::Min: return chain(Op::Min, term);
    case Kind::Max: return chain(Op::Max, term);
    case Kind::Group: return convert(term[0]);
    case Kind::Select:
      return Expr::binary(Op::Add, Expr::binary(Op::Mul, convert(term[0]), convert(term[1])),
                          Expr::binary(Op::Mul, convert(~term[0]), convert(term[2])));
    case Kind::NonNegative: return comparison(term[0], Op::GreaterEqual, Op::LessEqual);
    case Kind::Zero: return comparison(term[0], Op::Equal, Op::Equal);
    case Kind::NonZero: return comparison(term[0], Op::NotEqual, Op::NotEqual);
    case Kind::And: return term.isTrue() ? Expr::of(1) : chain(Op::And, term);
    case Kind::Or: return term.isFalse() ? Expr::of(0) : chain(Op::Or, term);
    default:
      throw Stuck{reason::unknownHostValue, "a launch cannot state the size " + toString(term)};
    }
  }

private:
  Expr chain(Op op, Term term) {
    Expr result = convert(term[0]);
    for (const Term operand : term->operands.drop_front())
      result = Expr::binary(op, std::move(result), convert(operand));
    return result;
  }

  /// The summands of one sign, without it.
  Expr side(Term sum, int sign) {
    if (!sum.is(Kind::Sum))
      return sign > 0 ? convert(sum) : Expr::of(0);
    Expr result = Expr::of(0);
    for (const auto &[operand, coefficient] : llvm::zip_equal(sum->operands, sum->coefficients))
      if (coefficient * sign > 0)
        result =
            Expr::binary(Op::Add, std::move(result),
                         Expr::binary(Op::Mul, Expr::of(coefficient * sign), convert(operand)));
    return Expr::binary(Op::Add, std::move(result),
                        Expr::of(std::max<Int>(sum->constant * sign, 0)));
  }

  Expr comparison(Term difference, Op op, Op mirrored) {
    Expr left = side(difference, 1), right = side(difference, -1);
    return left.op == Op::Number ? Expr::binary(mirrored, std::move(right), std::move(left))
                                 : Expr::binary(op, std::move(left), std::move(right));
  }

  unsigned nodes = 0;
};

} // namespace

Expr asExpr(Term term) { return Converter().convert(term); }

} // namespace kcheck::host

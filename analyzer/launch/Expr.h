#pragma once

#include "analyzer/support/Int.h"

#include <map>
#include <string>
#include <vector>

namespace kcheck::launch {

/// A size expression over mathematical integers. Division rounds down; truth is 0 or 1.
struct Expr {
  enum class Op {
    Number,
    Name,
    Negate,
    Not,
    Add,
    Sub,
    Mul,
    Div,
    Mod,
    Pow,
    Shl,
    Shr,
    CeilDiv,
    Min,
    Max,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    Equal,
    NotEqual,
    And,
    Or,
  };

  Op op = Op::Number;
  Int number = 0;
  std::string name;
  /// One for Negate and Not, two for every other operator.
  std::vector<Expr> operands;

  static Expr of(Int value) { return {Op::Number, value, {}, {}}; }
  static Expr named(std::string name) { return {Op::Name, 0, std::move(name), {}}; }
  /// Folds numbers and neutral operands. Throws InputError where folding two numbers fails.
  static Expr binary(Op op, Expr left, Expr right);

  bool operator==(const Expr &) const = default;
};

using Bindings = std::map<std::string, Int, std::less<>>;

/// Throws InputError.
Expr parseExpr(std::string_view text);
/// Text that parseExpr reads back.
std::string toString(const Expr &expr);
/// Throws InputError for an unbound name, a zero divisor or a number that is too large.
Int evaluate(const Expr &expr, const Bindings &bindings);
/// Each name once, in order of appearance.
std::vector<std::string> namesIn(const Expr &expr);
/// Replaces the names that have an entry, and folds.
Expr substitute(const Expr &expr, const std::map<std::string, Expr, std::less<>> &replacements);

} // namespace kcheck::launch

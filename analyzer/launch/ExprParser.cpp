#include "analyzer/launch/Expr.h"
#include "analyzer/launch/Launch.h"
#include "analyzer/support/InputError.h"
#include "analyzer/support/Spelling.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include <cctype>
#include <charconv>
#include <initializer_list>
#include <utility>

namespace kcheck::launch {
namespace {

using Op = Expr::Op;

// Everything that walks an expression recurses, so its size is bounded here.
constexpr size_t maxLength = 4096;
constexpr unsigned maxNesting = 1000;

bool isDigit(char c) { return c >= '0' && c <= '9'; }
bool isWordCharacter(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return std::isalnum(byte) != 0 || c == '_' || c == '$';
}

Expr unary(Op op, Expr operand) { return substitute({op, 0, {}, {std::move(operand)}}, {}); }

/// "ceildiv" for `at::ceil_div` and `CEIL_DIV`.
std::string plainName(llvm::StringRef function) {
  std::string name = function.substr(function.find_last_of(".:") + 1).lower();
  std::erase(name, '_');
  return name;
}

std::optional<Op> operatorCalled(llvm::StringRef plain) {
  if (llvm::is_contained({"ceildiv", "cdiv", "divup", "divceil", "divroundup", "atenceildiv"},
                         plain))
    return Op::CeilDiv;
  if (plain == "floordiv")
    return Op::Div;
  if (plain == "min" || plain == "minimum")
    return Op::Min;
  return plain == "max" || plain == "maximum" ? std::optional(Op::Max) : std::nullopt;
}

/// Python's precedence, with C's spellings of the logical operators as well.
class Parser {
public:
  explicit Parser(std::string_view text) : rest(text) {}

  Expr parseAll() {
    Expr expr = disjunction();
    if (peek() != '\0' || !rest.empty())
      fail(peek() == '^'   ? "a power is written '**', not '^'"
           : peek() == '=' ? "equality is written '=='"
                           : "expected an operator");
    return expr;
  }

private:
  using Operators = std::initializer_list<std::pair<std::string_view, Op>>;

  std::string_view rest;
  unsigned nesting = 0;
  /// How many `/` were read, which in Python keep the fraction, and how many values that C holds in
  /// a double or a float.
  unsigned slashes = 0, doubles = 0, floats = 0;
  bool isRounded = false;

  [[noreturn]] void fail(const std::string &problem) const {
    throw InputError(
        problem + (rest.empty() ? " at the end" : " at '" + std::string(rest.substr(0, 20)) + "'"));
  }

  char at(size_t index) const { return index < rest.size() ? rest[index] : '\0'; }

  char peek() {
    constexpr std::string_view noBreakSpace = "\u00a0";
    while (std::isspace(static_cast<unsigned char>(at(0))) != 0 || rest.starts_with(noBreakSpace))
      rest.remove_prefix(rest.starts_with(noBreakSpace) ? noBreakSpace.size() : 1);
    return at(0);
  }

  bool take(std::string_view token) {
    peek();
    if (!rest.starts_with(token) ||
        (isWordCharacter(token.back()) && isWordCharacter(at(token.size()))))
      return false;
    rest.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!take(token))
      fail("expected '" + std::string(token) + "'");
  }

  std::optional<Op> takeOperator(Operators operators) {
    for (const auto &[token, op] : operators)
      if (take(token)) {
        slashes += token == "/";
        return op;
      }
    return std::nullopt;
  }

  Expr leftAssociative(Expr (Parser::*operand)(), Operators operators) {
    Expr left = (this->*operand)();
    while (const auto op = takeOperator(operators))
      left = Expr::binary(*op, std::move(left), (this->*operand)());
    return left;
  }

  Expr nested(Expr (Parser::*rule)()) {
    if (++nesting > maxNesting)
      fail("nested too deeply");
    Expr expr = (this->*rule)();
    --nesting;
    return expr;
  }

  Expr disjunction() {
    return leftAssociative(&Parser::conjunction, {{"||", Op::Or}, {"or", Op::Or}});
  }
  Expr conjunction() {
    return leftAssociative(&Parser::negation, {{"&&", Op::And}, {"and", Op::And}});
  }
  Expr negation() { return take("not") ? unary(Op::Not, nested(&Parser::negation)) : comparison(); }

  /// `1 <= N < 8` means both comparisons.
  Expr comparison() {
    Expr left = shift();
    std::optional<Expr> chain;
    while (const auto op = takeOperator({{"<=", Op::LessEqual},
                                         {">=", Op::GreaterEqual},
                                         {"==", Op::Equal},
                                         {"!=", Op::NotEqual},
                                         {"<", Op::Less},
                                         {">", Op::Greater}})) {
      Expr right = shift();
      // The middle of a chain is copied, so nested chains would grow exponentially.
      if (chain && toString(left).size() > maxLength)
        fail("too large");
      Expr link = Expr::binary(*op, std::move(left), right);
      chain = chain ? Expr::binary(Op::And, std::move(*chain), std::move(link)) : std::move(link);
      left = std::move(right);
    }
    return chain ? std::move(*chain) : std::move(left);
  }

  Expr shift() { return leftAssociative(&Parser::sum, {{"<<", Op::Shl}, {">>", Op::Shr}}); }
  Expr sum() {
    return leftAssociative(&Parser::product, {{"+", Op::Add}, {"-", Op::Sub}, {"−", Op::Sub}});
  }
  Expr product() {
    return leftAssociative(
        &Parser::prefix,
        {{"*", Op::Mul}, {"×", Op::Mul}, {"//", Op::Div}, {"/", Op::Div}, {"%", Op::Mod}});
  }

  Expr prefix() {
    if (take("+") || takeCast("(", ')'))
      return nested(&Parser::prefix);
    if (const auto op = takeOperator({{"-", Op::Negate}, {"−", Op::Negate}, {"!", Op::Not}}))
      return unary(*op, nested(&Parser::prefix));
    Expr base = atom();
    return take("**") ? Expr::binary(Op::Pow, std::move(base), nested(&Parser::prefix)) : base;
  }

  /// Nothing wraps, so a cast to a wide type changes no value.
  bool takeCast(std::string_view opening, char closing) {
    const std::string_view start = rest;
    if (take(opening)) {
      const auto [type, after] = llvm::StringRef(rest).split(closing);
      const char next = after.ltrim().empty() ? '\0' : after.ltrim().front();
      if ((next == '(' || isWordCharacter(next)) && noteConversion(type.trim())) {
        rest = after;
        return true;
      }
    }
    rest = start;
    return false;
  }

  bool noteConversion(llvm::StringRef type) {
    doubles += type == "double";
    floats += type == "float";
    if (type == "double" || type == "float")
      return isRounded;
    type.consume_front("std::");
    return llvm::is_contained({"int", "unsigned", "unsigned int", "long", "unsigned long",
                               "long long", "unsigned long long", "size_t", "int32_t", "uint32_t",
                               "int64_t", "uint64_t"},
                              type);
  }

  Expr atom() {
    takeCast("static_cast<", '>');
    if (take("(")) {
      Expr inner = nested(&Parser::disjunction);
      expect(")");
      return inner;
    }
    if (isDigit(peek()))
      return Expr::of(literal());
    if (take("true") || take("True"))
      return Expr::of(1);
    if (take("false") || take("False"))
      return Expr::of(0);
    if (!isWordCharacter(peek()))
      fail("expected a number or a name");
    std::string word = name();
    return take("(") ? call(word) : Expr::named(std::move(word));
  }

  /// Includes the fields and elements of a struct parameter: `T0.size[1]`.
  std::string name() {
    size_t end = 0;
    while (true) {
      if (isWordCharacter(at(end)) || (at(end) == '.' && isWordCharacter(at(end + 1)))) {
        ++end;
        continue;
      }
      if (rest.substr(end).starts_with("::") && isWordCharacter(at(end + 2))) {
        end += 2;
        continue;
      }
      size_t close = end + 1;
      while (isDigit(at(close)))
        ++close;
      if (at(end) != '[' || close == end + 1 || at(close) != ']')
        break;
      end = close + 1;
    }
    const std::string word(rest.substr(0, end));
    rest.remove_prefix(end);
    return word;
  }

  Expr call(const std::string &function) {
    const std::string plain = plainName(function);
    if (plain == "sizeof")
      return sizeOfType();
    if (plain == "ceil" || plain == "ceilf")
      return rounded(function, Op::CeilDiv);
    if (plain == "floor" || plain == "floorf" || function == "int")
      return rounded(function, Op::Div);
    if (noteConversion(function)) {
      Expr inner = nested(&Parser::disjunction);
      expect(")");
      return inner;
    }
    const std::optional<Op> op = operatorCalled(plain);
    if (!op)
      throw InputError("there is no function '" + function + "'" +
                       spellingHint(function, {"ceildiv", "min", "max"}));
    Expr result = nested(&Parser::disjunction);
    expect(",");
    do
      result = Expr::binary(*op, std::move(result), nested(&Parser::disjunction));
    while ((op == Op::Min || op == Op::Max) && take(","));
    expect(")");
    return result;
  }

  Expr sizeOfType() {
    const std::string_view type = rest.substr(0, rest.find(')'));
    rest.remove_prefix(type.size());
    expect(")");
    constexpr Int pointerBytes = 8;
    const llvm::StringRef word = llvm::StringRef(type).trim();
    // In C these are the vectors.
    const bool isVector = word == "int4" || word == "uint4";
    return Expr::of(word.ends_with("*") ? pointerBytes
                                        : parseDtype(isVector ? "i32x4" : type).bytes);
  }

  Expr productWithoutSlash() {
    return leftAssociative(&Parser::prefix, {{"*", Op::Mul}, {"//", Op::Div}, {"%", Op::Mod}});
  }

  /// `math.ceil(a / b)`. The one quotient must come last, since the integers here have no
  /// fractions.
  Expr rounded(const std::string &function, Op division) {
    const auto outer =
        std::tuple(std::exchange(slashes, 0), std::exchange(doubles, 0), std::exchange(floats, 0));
    const llvm::SaveAndRestore inside(isRounded, true);
    Expr result = nested(&Parser::productWithoutSlash);
    const bool divides = take("/");
    while (const auto op = divides ? std::nullopt : takeOperator({{"+", Op::Add}, {"-", Op::Sub}}))
      result = Expr::binary(*op, std::move(result), nested(&Parser::product));
    if (divides)
      result = Expr::binary(division, std::move(result), nested(&Parser::prefix));
    const std::string instead = "; write ceildiv(a, b) to round up, or a // b to round down";
    if (slashes != 0 || !take(")"))
      throw InputError(function + "() must hold one quotient" + instead);
    const bool isPython = function.find('.') != std::string::npos || function == "int";
    if (divides && !isPython && (floats != 0 || function.ends_with('f')))
      throw InputError(function + "() of a float is not exact above 2^24" + instead);
    if (divides && !isPython && doubles == 0 && division == Op::CeilDiv)
      throw InputError(function + "(a / b) is ambiguous, since C rounds a / b down first" +
                       instead);
    std::tie(slashes, doubles, floats) = outer;
    return result;
  }

  static Int withDigit(Int value, int base, int digit) {
    return checkedAdd(checkedMul(value, base), digit);
  }

  /// Appends a run of digits to `value` and counts them.
  int digits(Int &value, int base) {
    int count = 0;
    while (!rest.empty()) {
      int digit = 0;
      const size_t skip = (at(0) == '_' || at(0) == '\'') && count > 0 && rest.size() > 1 ? 1 : 0;
      if (std::from_chars(&rest[skip], &rest[skip] + 1, digit, base).ec != std::errc())
        break;
      value = withDigit(value, base, digit);
      rest.remove_prefix(skip + 1);
      ++count;
    }
    return count;
  }

  /// A number with C's suffix, or with a unit of bytes.
  Int literal() {
    const std::string_view start = rest;
    const Int value = number();
    const llvm::StringRef text = start.substr(0, start.size() - rest.size());
    const bool isReal =
        !text.starts_with_insensitive("0x") && text.find_first_of(".eE") != text.npos;
    const llvm::StringRef suffix = llvm::StringRef(rest).take_while(isWordCharacter);
    const bool isFloat = isReal && suffix.equals_insensitive("f");
    floats += isFloat;
    doubles += isReal && !isFloat;
    if (isFloat ||
        llvm::is_contained({"u", "l", "ul", "lu", "ll", "ull", "llu", "uz"}, suffix.lower()))
      rest.remove_prefix(suffix.size());
    for (const auto &[unit, bits] : {std::pair("KiB", 10), {"MiB", 20}, {"GiB", 30}})
      if (take(unit))
        return checkedMul(value, pow2(bits));
    for (const char *unit : {"k", "K", "kB", "KB", "M", "MB", "G", "GB"})
      if (take(unit))
        throw InputError(std::string("'") + unit +
                         "' may count in 1000s or 1024s; write the number, or KiB, MiB or GiB");
    return value;
  }

  /// Also takes 0x400, 1_024, 1024.0 and 1.024e3, exactly.
  Int number() {
    const std::string_view start = rest;
    Int value = 0;
    if ((rest.starts_with("0x") || rest.starts_with("0X")) &&
        std::isxdigit(static_cast<unsigned char>(at(2))) != 0) {
      rest.remove_prefix(2);
      digits(value, 16);
      return value;
    }
    const int whole = digits(value, 10);
    if (whole > 1 && start.front() == '0')
      throw InputError("a leading zero is ambiguous; write decimal, without thousands separators");
    Int scale = 0;
    if (at(0) == '.' && at(1) != '.') {
      rest.remove_prefix(1);
      scale = -digits(value, 10);
      if (scale == -3 && whole <= 3 && value != 0 && at(0) != 'e' && at(0) != 'E')
        throw InputError("the point is ambiguous; write an integer, without thousands separators");
    }
    const bool hasSign = at(1) == '+' || at(1) == '-';
    if ((at(0) == 'e' || at(0) == 'E') && isDigit(at(hasSign ? 2 : 1))) {
      const int sign = at(1) == '-' ? -1 : 1;
      rest.remove_prefix(hasSign ? 2 : 1);
      Int exponent = 0;
      digits(exponent, 10);
      scale += sign * exponent;
    }
    for (; scale > 0 && value != 0; --scale)
      value = checkedMul(value, 10);
    for (; scale < 0 && value != 0; ++scale, value /= 10)
      if (value % 10 != 0)
        throw InputError(std::string(start.substr(0, start.size() - rest.size())) +
                         " is not an integer");
    return value;
  }
};

} // namespace

Expr parseExpr(std::string_view text) {
  if (text.size() > maxLength)
    throw InputError("an expression may have at most " + std::to_string(maxLength) + " characters");
  const auto invalid = [&](const std::exception &cause) {
    const std::string shown = std::string(text.substr(0, 80)) + (text.size() > 80 ? "..." : "");
    return InputError("invalid expression '" + shown + "': " + cause.what());
  };
  try {
    return Parser(text).parseAll();
  } catch (const InputError &error) {
    throw invalid(error);
  } catch (const IntOverflow &error) {
    throw invalid(error);
  }
}

} // namespace kcheck::launch

#include "analyzer/effects/PtxScanner.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/bit.h>

using llvm::StringRef;

namespace kcheck::effects::ptx {
namespace {

constexpr unsigned deepestExpression = 32;

struct Operator {
  llvm::StringLiteral token;
  unsigned binding;
};
constexpr Operator operators[] = {{"|", 1}, {"^", 2}, {"&", 3}, {"<<", 4}, {">>", 4},
                                  {"+", 5}, {"-", 5}, {"*", 6}, {"/", 6},  {"%", 6}};

/// Nothing where the result would depend on whether the operands are signed.
std::optional<uint64_t> apply(char operation, uint64_t a, uint64_t b) {
  const bool areNatural = (a | b) >> 63 == 0;
  switch (operation) {
  case '|': return a | b;
  case '^': return a ^ b;
  case '&': return a & b;
  case '+': return a + b;
  case '-': return a - b;
  case '*': return a * b;
  case '<': return b < 64 ? std::optional(a << b) : std::nullopt;
  case '>': return areNatural && b < 64 ? std::optional(a >> b) : std::nullopt;
  case '/': return areNatural && b != 0 ? std::optional(a / b) : std::nullopt;
  default: return areNatural && b != 0 ? std::optional(a % b) : std::nullopt;
  }
}

bool readInteger(StringRef digits, uint64_t &value) {
  digits.consume_back("U");
  return !digits.getAsInteger(0, value);
}

} // namespace

void Scanner::skipSpace() {
  for (;;) {
    rest = rest.drop_while(llvm::isSpace);
    if (rest.starts_with("//"))
      rest = rest.substr(rest.find('\n'));
    else if (rest.starts_with("/*") && rest.drop_front(2).contains("*/"))
      rest = rest.drop_front(2).split("*/").second;
    else
      return;
  }
}

bool Scanner::eat(StringRef token) {
  skipSpace();
  return rest.consume_front(token);
}

std::string Scanner::word() {
  skipSpace();
  std::string text;
  while (!rest.empty()) {
    const char next = rest.front();
    if (llvm::isAlnum(next) || next == '_' || next == '%' || next == '.' ||
        (next == '$' && !placeholders)) {
      text += next;
      rest = rest.drop_front();
    } else if (rest.consume_front("$$")) {
      text += '$';
    } else if (rest.consume_front("${:uid}")) {
      text += '0';
    } else if (rest.consume_front("::")) {
      text += "::";
    } else {
      break;
    }
  }
  return text;
}

void Scanner::completeOpcode(std::string &opcode) {
  for (skipSpace(); rest.size() > 1 && rest[0] == '.' && llvm::isAlpha(rest[1]); skipSpace())
    opcode += word();
}

bool Scanner::parseList(std::vector<Operand> &list, StringRef end, unsigned depth) {
  do {
    std::optional<Operand> operand = parseOperand(depth);
    if (!operand)
      return false;
    list.push_back(std::move(*operand));
  } while (eat(","));
  return eat(end);
}

std::optional<Operand> Scanner::parseOperand(unsigned depth) {
  if (depth == 0 && eat("["))
    return parseAddress();
  std::optional<Operand> operand;
  if (depth < 2 && eat("{")) {
    operand = Operand{Operand::Vector};
    if (!parseList(operand->parts, "}", 2))
      return std::nullopt;
  } else {
    operand = parseScalar();
  }
  if (!operand || depth != 0 || !eat("|"))
    return operand;
  std::optional<Operand> second = parseScalar();
  if (!second)
    return std::nullopt;
  return Operand{.kind = Operand::Pair, .parts = {*operand, *second}};
}

std::optional<Operand> Scanner::parseAddress() {
  std::optional<Operand> base = parseScalar();
  if (!base)
    return std::nullopt;
  Operand address{.kind = Operand::Address, .parts = {*base}};
  if (eat(",")) {
    address.kind = Operand::Coordinates;
    return parseList(address.parts, "]", 1) ? std::optional(address) : std::nullopt;
  }
  while (!eat("]")) {
    if (!eat("+") && !rest.starts_with("-"))
      return std::nullopt;
    std::optional<Operand> term = parseScalar();
    if (!term || term->kind != Operand::Integer || term->negated)
      return std::nullopt;
    address.value += term->value;
  }
  return address;
}

std::optional<Operand> Scanner::parseScalar() {
  Operand operand;
  operand.negated = eat("!");
  const bool minus = eat("-");
  skipSpace();
  if (placeholders && rest.starts_with("$") && !rest.starts_with("$$")) {
    rest = rest.drop_front();
    const bool braced = rest.consume_front("{");
    operand.kind = Operand::Register;
    if (minus || rest.consumeInteger(10, operand.value) || operand.value >= *placeholders ||
        (braced && !rest.consume_front("}")))
      return std::nullopt;
    return operand;
  }
  if (rest.starts_with("(") || rest.starts_with("~")) {
    const std::optional<uint64_t> factor = parseFactor(0);
    if (!factor)
      return std::nullopt;
    operand.kind = Operand::Integer;
    operand.value = minus ? -*factor : *factor;
  } else if (std::string text = word(); !text.empty() && llvm::isDigit(text.front())) {
    if (!parseNumber(text, minus, operand))
      return std::nullopt;
  } else if (text.empty() || minus) {
    return std::nullopt;
  } else if (text != "_") {
    operand.kind = Operand::Symbol;
    operand.name = std::move(text);
    resolve(operand);
  }
  if (operand.kind != Operand::Integer || operand.negated)
    return operand;
  const std::optional<uint64_t> value = continueExpression(operand.value, 1, 0);
  operand.value = value.value_or(0);
  return value ? std::optional(operand) : std::nullopt;
}

bool Scanner::parseNumber(StringRef text, bool minus, Operand &operand) {
  const bool single = text.starts_with_insensitive("0f");
  if (single || text.starts_with_insensitive("0d")) {
    operand.kind = single ? Operand::Float32 : Operand::Float64;
    if (text.size() != (single ? 10 : 18) || text.drop_front(2).getAsInteger(16, operand.value))
      return false;
    operand.value ^= static_cast<uint64_t>(minus) << (single ? 31 : 63);
    return true;
  }
  if (readInteger(text, operand.value)) {
    operand.kind = Operand::Integer;
    operand.value = minus ? -operand.value : operand.value;
    return true;
  }
  std::string decimal = text.str();
  if (text.ends_with_insensitive("e") && (rest.starts_with("-") || rest.starts_with("+"))) {
    decimal += rest.front();
    rest = rest.drop_front();
    decimal += word();
  }
  double number = 0;
  if (text.find_first_of(".eE") == StringRef::npos ||
      StringRef(decimal).find_first_not_of("0123456789.eE+-") != StringRef::npos ||
      !llvm::to_float(decimal, number))
    return false;
  operand.kind = Operand::Float64;
  operand.value = llvm::bit_cast<uint64_t>(minus ? -number : number);
  return true;
}

std::optional<uint64_t> Scanner::parseFactor(unsigned depth) {
  if (depth > deepestExpression)
    return std::nullopt;
  if (const bool negates = eat("-"); negates || eat("~")) {
    const std::optional<uint64_t> inner = parseFactor(depth + 1);
    return inner ? std::optional(negates ? -*inner : ~*inner) : std::nullopt;
  }
  if (eat("(")) {
    std::optional<uint64_t> inner = parseFactor(depth + 1);
    inner = inner ? continueExpression(*inner, 1, depth + 1) : std::nullopt;
    return eat(")") ? inner : std::nullopt;
  }
  uint64_t value = 0;
  return readInteger(word(), value) ? std::optional(value) : std::nullopt;
}

std::optional<uint64_t> Scanner::continueExpression(uint64_t left, unsigned binding,
                                                    unsigned depth) {
  for (;;) {
    skipSpace();
    const auto *next = llvm::find_if(
        operators, [&](const Operator &each) { return rest.starts_with(each.token); });
    if (next == std::end(operators) || next->binding < binding)
      return left;
    rest = rest.drop_front(next->token.size());
    std::optional<uint64_t> value = parseFactor(depth);
    value = value ? continueExpression(*value, next->binding + 1, depth) : std::nullopt;
    value = value ? apply(next->token.front(), left, *value) : std::nullopt;
    if (!value)
      return std::nullopt;
    left = *value;
  }
}

} // namespace kcheck::effects::ptx

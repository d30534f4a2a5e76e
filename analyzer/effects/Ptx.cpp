#include "analyzer/effects/Ptx.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/ADT/bit.h>

using llvm::StringRef;

namespace kcheck::effects::ptx {
namespace {

constexpr unsigned maxRegisters = 4096;
constexpr unsigned maxNesting = 32;

class Parser {
public:
  Parser(StringRef text, unsigned operands) : rest(text) { program.operands = operands; }

  std::optional<Program> run() {
    for (skipSpace(); !rest.empty(); skipSpace())
      if (!parseStatement())
        return std::nullopt;
    if (scope != 0)
      return std::nullopt;
    resolveLabels();
    return std::move(program);
  }

private:
  struct Scope {
    unsigned parent = 0, depth = 0;
    llvm::StringMap<unsigned> registers, labels;
  };

  void skipSpace() {
    for (;;) {
      rest = rest.ltrim();
      if (rest.starts_with("//"))
        rest = rest.split('\n').second;
      else if (rest.starts_with("/*") && rest.drop_front(2).contains("*/"))
        rest = rest.drop_front(2).split("*/").second;
      else
        return;
    }
  }

  bool eat(StringRef token) {
    skipSpace();
    return rest.consume_front(token);
  }

  /// A name, number or opcode. LLVM writes a dollar sign as `$$`.
  std::string word() {
    skipSpace();
    std::string text;
    while (!rest.empty()) {
      if (rest.consume_front("$$")) {
        text += '$';
      } else if (rest.consume_front("${:uid}")) {
        text += '0';
      } else if (rest.consume_front("::")) {
        text += "::";
      } else if (llvm::isAlnum(rest.front()) || StringRef("_%.").contains(rest.front())) {
        text += rest.front();
        rest = rest.drop_front();
      } else {
        break;
      }
    }
    return text;
  }

  std::optional<unsigned> lookUp(llvm::StringMap<unsigned> Scope::*names, StringRef name,
                                 unsigned from) const {
    for (unsigned at = from;; at = scopes[at].parent) {
      if (auto found = (scopes[at].*names).find(name); found != (scopes[at].*names).end())
        return found->second;
      if (at == 0)
        return std::nullopt;
    }
  }

  bool parseStatement() {
    if (eat(";"))
      return true;
    if (eat("{")) {
      scopes.push_back({scope, scopes[scope].depth + 1});
      scope = scopes.size() - 1;
      return scopes[scope].depth <= maxNesting;
    }
    if (eat("}")) {
      bool wasOpen = scope != 0;
      scope = scopes[scope].parent;
      return wasOpen;
    }
    Statement statement;
    if (eat("@")) {
      statement.guard = parseScalar();
      if (!statement.guard)
        return false;
    }
    std::string first = word();
    if (first.empty())
      return false;
    if (first.front() == '.')
      return !statement.guard && parseDirective(first);
    if (!statement.guard && eat(":")) {
      statement.label = program.labels++;
      if (!scopes[scope].labels.try_emplace(first, *statement.label).second)
        return false;
    } else {
      statement.opcode = std::move(first);
      // The assembler allows space in front of a modifier.
      for (skipSpace(); rest.size() > 1 && rest[0] == '.' && llvm::isAlpha(rest[1]); skipSpace())
        statement.opcode += word();
      if (!eat(";") && !parseList(statement.operands, ";", 0))
        return false;
    }
    program.statements.push_back(std::move(statement));
    statementScopes.push_back(scope);
    return true;
  }

  bool parseDirective(StringRef directive) {
    if (directive == ".pragma") {
      if (!eat("\""))
        return false;
      rest = rest.split('"').second;
      return eat(";");
    }
    if (!directive.consume_front(".reg"))
      return false;
    std::string typeName = directive.empty() ? word() : directive.str();
    std::optional<Type> type = parseType(StringRef(typeName).substr(1));
    if (!typeName.starts_with('.') || !type)
      return false;
    do {
      std::string name = word();
      if (!eat("<")) {
        if (!declare(name, *type))
          return false;
        continue;
      }
      unsigned count = 0;
      if (StringRef(word()).getAsInteger(10, count) || !eat(">"))
        return false;
      for (unsigned i = 0; i < count; ++i)
        if (!declare(name + std::to_string(i), *type))
          return false;
    } while (eat(","));
    return eat(";");
  }

  bool declare(StringRef name, Type type) {
    if (name.empty() || program.declared.size() >= maxRegisters)
      return false;
    unsigned number = program.operands + program.declared.size();
    program.declared.push_back(type);
    return scopes[scope].registers.try_emplace(name, number).second;
  }

  bool parseList(std::vector<Operand> &list, StringRef end, unsigned depth) {
    do {
      std::optional<Operand> operand = parseOperand(depth);
      if (!operand)
        return false;
      list.push_back(std::move(*operand));
    } while (eat(","));
    return eat(end);
  }

  std::optional<Operand> parseOperand(unsigned depth) {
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

  std::optional<Operand> parseAddress() {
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

  std::optional<Operand> parseScalar() {
    Operand operand;
    operand.negated = eat("!");
    bool minus = eat("-");
    skipSpace();
    if (rest.starts_with("$") && !rest.starts_with("$$")) {
      rest = rest.drop_front();
      bool braced = rest.consume_front("{");
      operand.kind = Operand::Register;
      if (minus || rest.consumeInteger(10, operand.value) || operand.value >= program.operands ||
          (braced && !rest.consume_front("}")))
        return std::nullopt;
      return operand;
    }
    std::string text = word();
    if (!text.empty() && llvm::isDigit(text.front()))
      return parseNumber(text, minus, operand) ? std::optional(operand) : std::nullopt;
    if (text.empty() || minus)
      return std::nullopt;
    if (std::optional<unsigned> number = lookUp(&Scope::registers, text, scope)) {
      operand.kind = Operand::Register;
      operand.value = *number;
    } else if (text != "_") {
      operand.kind = Operand::Symbol;
      operand.name = std::move(text);
    }
    return operand;
  }

  bool parseNumber(StringRef text, bool minus, Operand &operand) {
    bool single = text.starts_with_insensitive("0f");
    if (single || text.starts_with_insensitive("0d")) {
      operand.kind = single ? Operand::Float32 : Operand::Float64;
      if (text.size() != (single ? 10 : 18) || text.drop_front(2).getAsInteger(16, operand.value))
        return false;
      operand.value ^= static_cast<uint64_t>(minus) << (single ? 31 : 63);
      return true;
    }
    StringRef digits = text;
    digits.consume_back("U");
    if (!digits.getAsInteger(0, operand.value)) {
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

  void resolveLabels() {
    for (size_t i = 0; i < program.statements.size(); ++i)
      for (Operand &operand : program.statements[i].operands) {
        if (operand.kind != Operand::Symbol)
          continue;
        if (auto label = lookUp(&Scope::labels, operand.name, statementScopes[i])) {
          operand.kind = Operand::Label;
          operand.value = *label;
        }
      }
  }

  StringRef rest;
  Program program;
  std::vector<Scope> scopes{1};
  unsigned scope = 0;
  std::vector<unsigned> statementScopes;
};

} // namespace

std::optional<Type> parseType(StringRef name) {
  if (name == "pred")
    return pred;
  Type type;
  if (name.consume_front("bf"))
    type.kind = Type::BFloat;
  else if (name.consume_front("f"))
    type.kind = Type::Float;
  else if (name.consume_front("u"))
    type.kind = Type::Unsigned;
  else if (name.consume_front("s"))
    type.kind = Type::Signed;
  else if (!name.consume_front("b"))
    return std::nullopt;
  if (type.isFloat() && name.consume_back("x2"))
    type.lanes = 2;
  if (name.getAsInteger(10, type.bits) || !llvm::has_single_bit(type.bits))
    return std::nullopt;
  unsigned least = type.isFloat() ? 16 : 8;
  unsigned most = type.kind == Type::Bits ? 128 : type.kind == Type::BFloat ? 16 : 64 / type.lanes;
  if (type.bits < least || type.bits > most)
    return std::nullopt;
  return type;
}

std::optional<unsigned> Statement::target() const {
  if ((opcode != "bra" && opcode != "bra.uni") || operands.size() != 1 ||
      operands.front().kind != Operand::Label)
    return std::nullopt;
  return operands.front().value;
}

std::optional<Program> parse(StringRef text, unsigned operands) {
  return Parser(text, operands).run();
}

} // namespace kcheck::effects::ptx

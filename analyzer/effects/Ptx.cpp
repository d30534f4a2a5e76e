#include "analyzer/effects/Ptx.h"

#include "analyzer/effects/PtxScanner.h"

#include <llvm/ADT/StringMap.h>
#include <llvm/ADT/bit.h>

using llvm::StringRef;

namespace kcheck::effects::ptx {
namespace {

constexpr unsigned maxRegisters = 4096;
constexpr unsigned maxNesting = 32;

class Parser : Scanner {
public:
  Parser(StringRef text, unsigned operands) : Scanner(text, operands) {
    program.operands = operands;
  }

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

  std::optional<unsigned> lookUp(llvm::StringMap<unsigned> Scope::*names, StringRef name,
                                 unsigned from) const {
    for (unsigned at = from;; at = scopes[at].parent) {
      if (auto found = (scopes[at].*names).find(name); found != (scopes[at].*names).end())
        return found->second;
      if (at == 0)
        return std::nullopt;
    }
  }

  void resolve(Operand &operand) override {
    if (std::optional<unsigned> number = lookUp(&Scope::registers, operand.name, scope))
      operand = {.kind = Operand::Register, .value = *number, .negated = operand.negated};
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
      completeOpcode(statement.opcode);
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

#include "analyzer/frontend/ptx/Declarations.h"
#include "analyzer/frontend/ptx/Limits.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringExtras.h>

using llvm::StringRef;

namespace kcheck::frontend::ptx {
namespace {

class BodyParser : DeclarationParser {
public:
  BodyParser(const File &file, const Function &function)
      : DeclarationParser(file, function.body, function.bodyLine) {
    for (const auto *list : {&function.results, &function.parameters})
      for (const Variable &variable : *list) {
        if (variable.space == Variable::Space::Register)
          body.registerOfVariable[body.variables.size()] = declareRegister(variable);
        else
          declare(variable);
        body.variables.push_back(variable);
      }
  }

  Body run() {
    for (skipSpace(); !rest.empty(); skipSpace())
      parseStatement();
    for (const Jump &jump : jumps)
      resolveJump(jump);
    return std::move(body);
  }

private:
  /// `%r<100>`. Its registers get numbers as they are met.
  struct Family {
    ScalarType type;
    uint64_t count;
  };
  struct Scope {
    unsigned parent = 0, depth = 0;
    llvm::StringMap<Operand> names;
    llvm::StringMap<Family> families;
    llvm::StringMap<unsigned> labels;
    llvm::StringMap<std::vector<Operand>> tables;
  };
  struct Jump {
    size_t instruction;
    unsigned scope;
    StringRef place;
  };

  Operand newRegister(ScalarType type) {
    body.registers.push_back(type);
    return {Operand::Register, body.registers.size() - 1};
  }

  void bind(const std::string &name, Operand meaning) {
    if (!scopes[scope].names.try_emplace(name, std::move(meaning)).second)
      fail("'" + name + "' is declared twice");
  }

  unsigned declareRegister(const Variable &variable) {
    if (variable.shape.size() > 1 || (!variable.shape.empty() && variable.shape.front() > 4))
      fail("a register is a scalar, or a vector of at most four");
    Operand whole{Operand::Vector};
    for (uint64_t lane = 0; !variable.shape.empty() && lane < variable.shape.front(); ++lane)
      bind(variable.name + "." + "xyzw"[lane],
           whole.parts.emplace_back(newRegister(variable.type)));
    bind(variable.name, variable.shape.empty() ? newRegister(variable.type) : whole);
    return body.registers.size() - 1;
  }

  /// It must be the next in Body::variables.
  void declare(const Variable &variable) {
    bind(variable.name, {Operand::Symbol, body.variables.size() + 1, variable.name});
  }

  const Operand *lookUp(StringRef name) {
    for (unsigned at = scope;; at = scopes[at].parent) {
      Scope &each = scopes[at];
      if (const auto found = each.names.find(name); found != each.names.end())
        return &found->second;
      for (size_t stem = name.size(); stem > 1 && llvm::isDigit(name[stem - 1]);) {
        const auto family = each.families.find(name.take_front(--stem));
        if (uint64_t index = 0; family != each.families.end() &&
                                !name.substr(stem).getAsInteger(10, index) &&
                                index < family->second.count) {
          const auto [entry, isNew] =
              each.names.try_emplace(family->first().str() + llvm::utostr(index));
          return &(isNew ? entry->second = newRegister(family->second.type) : entry->second);
        }
      }
      if (at == 0)
        return nullptr;
    }
  }

  void resolve(Operand &operand) override {
    const std::string text = operand.name;
    const bool isNegated = operand.negated;
    if (const Operand *meaning = lookUp(text)) {
      operand = *meaning;
    } else if (const size_t dot = text.find('.'); dot != std::string::npos) {
      if (meaning = lookUp(text.substr(0, dot)); meaning && meaning->kind == Operand::Register)
        operand = {Operand::Register, meaning->value, text.substr(dot)};
    }
    operand.negated = isNegated;
  }

  void parseStatement() {
    if (eat(";"))
      return;
    if (eat("{")) {
      scopes.push_back({scope, scopes[scope].depth + 1});
      scope = scopes.size() - 1;
      if (scopes[scope].depth > limits::nesting)
        fail("scopes nest more than " + std::to_string(limits::nesting) +
             " deep, which is kcheck's limit");
    } else if (eat("}")) {
      scope = scopes[scope].parent;
    } else if (eatDirective("loc")) {
      parseLocation();
    } else if (eatDirective("pragma")) {
      skipTo(";");
    } else if (rest.starts_with(".")) {
      parseVariables();
    } else {
      parseInstruction();
    }
  }

  Place parsePlace() {
    Place place;
    for (uint64_t *field : {&place.file, &place.line, &place.column})
      *field = number();
    return place;
  }

  void parseLocation() {
    Location &location = body.locations.emplace_back(parsePlace());
    while (eat(",")) {
      if (word() == "inlined_at") {
        location.inlinedAt = parsePlace();
      } else {
        word();
        if (eat("+"))
          number();
      }
    }
  }

  void parseVariables() {
    const bool isExtern = eatDirective("extern");
    const std::optional<Variable> kind = parseKind();
    if (!kind)
      fail("'." + peekDirective().str() + "' is not a directive that kcheck knows");
    do {
      Variable variable = *kind;
      variable.name = name();
      variable.isDeclaration = isExtern;
      if (variable.space == Variable::Space::Register && variable.shape.empty() && eat("<")) {
        scopes[scope].families[variable.name] = {variable.type, number()};
        expect(">");
        continue;
      }
      parseExtents(variable);
      if (variable.space == Variable::Space::Register) {
        declareRegister(variable);
      } else {
        declare(variable);
        body.variables.push_back(std::move(variable));
      }
    } while (eat(","));
    expect(";");
  }

  Operand scalar() {
    std::optional<Operand> operand = parseScalar();
    if (!operand)
      fail("expected an operand");
    return std::move(*operand);
  }

  void parseInstruction() {
    Instruction instruction;
    instruction.line = currentLine();
    if (!body.locations.empty())
      instruction.location = body.locations.size() - 1;
    if (eat("@")) {
      instruction.guard = scalar();
      if (instruction.guard->kind != Operand::Register ||
          body.registers[instruction.guard->value] != effects::ptx::pred)
        fail("a guard must be a predicate");
    }
    std::string first = word();
    if (first.empty())
      fail("expected an instruction");
    if (!instruction.guard && eat(":")) {
      if (!parseLabel(first, instruction))
        return;
    } else {
      instruction.opcode = std::move(first);
      completeOpcode(instruction.opcode);
      parseOperands(instruction);
    }
    if (body.instructions.size() == limits::instructions)
      fail("the function has more than " + std::to_string(limits::instructions) +
           " instructions, which is kcheck's limit");
    body.instructions.push_back(std::move(instruction));
  }

  /// False if the label only names a list.
  bool parseLabel(const std::string &label, Instruction &instruction) {
    if (eatDirective("branchtargets")) {
      if (!parseList(scopes[scope].tables[label], ";", 2))
        fail("expected a list of labels");
      return false;
    }
    if (eatDirective("callprototype") || eatDirective("calltargets")) {
      skipTo(";");
      return false;
    }
    instruction.label = body.labels++;
    if (!scopes[scope].labels.try_emplace(label, *instruction.label).second)
      fail("the label '" + label + "' is defined twice");
    return true;
  }

  Operand parseParenthesised() {
    Operand list{Operand::Vector};
    if (eat("(") && !eat(")") && !parseList(list.parts, ")", 2))
      fail("expected a list of parameters");
    return list;
  }

  void parseOperands(Instruction &instruction) {
    const StringRef name = StringRef(instruction.opcode).split('.').first;
    if (name == "bra" || name == "brx")
      jumps.push_back({body.instructions.size(), scope, rest});
    if (name != "call") {
      if (!eat(";") && !parseList(instruction.operands, ";", 0))
        fail("expected an operand, ',' or ';'");
      return;
    }
    instruction.operands.push_back(parseParenthesised());
    eat(",");
    instruction.operands.push_back(scalar());
    eat(",");
    instruction.operands.push_back(parseParenthesised());
    // What an indirect call may reach.
    eat(",");
    word();
    expect(";");
  }

  template <typename Value>
  const Value &lookUpFrom(const Jump &jump, llvm::StringMap<Value> Scope::*names,
                          const Operand &operand) {
    for (unsigned at = jump.scope;; at = scopes[at].parent) {
      if (const auto found = (scopes[at].*names).find(operand.name);
          found != (scopes[at].*names).end())
        return found->second;
      if (at == 0)
        fail("there is no label '" + operand.name + "'");
    }
  }

  void resolveJump(const Jump &jump) {
    rest = jump.place;
    Instruction &instruction = body.instructions[jump.instruction];
    std::vector<Operand> &operands = instruction.operands;
    const size_t first = instruction.opcode.starts_with("brx") ? 1 : 0;
    if (operands.size() != first + 1)
      fail("the branch has the wrong number of operands");
    if (first == 1) {
      const std::vector<Operand> &table = lookUpFrom(jump, &Scope::tables, operands.back());
      operands.pop_back();
      llvm::append_range(operands, table);
    }
    for (Operand &operand : llvm::drop_begin(operands, first))
      operand = {Operand::Label, lookUpFrom(jump, &Scope::labels, operand)};
  }

  Body body;
  std::vector<Scope> scopes{1};
  unsigned scope = 0;
  std::vector<Jump> jumps;
};

} // namespace

Body parseBody(const File &file, const Function &function) {
  return BodyParser(file, function).run();
}

} // namespace kcheck::frontend::ptx

#include "analyzer/frontend/ptx/Declarations.h"
#include "analyzer/frontend/ptx/Limits.h"

#include <llvm/ADT/APFloat.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/bit.h>

using llvm::StringRef;

namespace kcheck::frontend::ptx {
namespace {

class FileParser : DeclarationParser {
public:
  explicit FileParser(File &result) : DeclarationParser(result, result.text, 1), result(result) {}

  void run() {
    if (!eatDirective("version"))
      fail("PTX starts with '.version'");
    word();
    for (skipSpace(); !rest.empty(); skipSpace())
      parseDirective();
    if (result.target.empty())
      fail("there is no '.target'");
    if (!hasWideAddresses)
      fail("there is no '.address_size 64'; kcheck reads only 64-bit PTX");
  }

private:
  void parseDirective() {
    if (eatDirective("target")) {
      parseTarget();
    } else if (eatDirective("address_size")) {
      hasWideAddresses = number() == 64;
    } else if (eatDirective("file")) {
      parseSourceFile();
    } else if (eatDirective("section")) {
      word();
      parseBraces();
    } else if (eatDirective("pragma")) {
      skipTo(";");
    } else if (eatDirective("alias")) {
      parseAlias();
    } else if (rest.starts_with("@@DWARF")) {
      rest = rest.substr(rest.find('\n'));
    } else if (!eat(";")) {
      parseDefinition();
    }
  }

  void parseTarget() {
    do {
      const std::string text = word();
      if (StringRef number = text; number.consume_front("sm_") || number.consume_front("compute_"))
        result.target = "sm_" + number.str();
      result.isDebugBuild |= text == "debug";
      if (text == "map_f64_to_f32")
        fail("'map_f64_to_f32' is not modelled");
    } while (eat(","));
  }

  void parseSourceFile() {
    const uint64_t index = number();
    std::string path = quoted();
    // LLVM may give the folder first.
    if (skipSpace(); rest.starts_with("\"")) {
      const std::string own = quoted();
      path = own.starts_with('/') || path.empty() ? own : path + "/" + own;
    }
    while (eat(","))
      number();
    result.sourceFiles[index] = std::move(path);
  }

  void parseAlias() {
    const std::string alias = name();
    expect(",");
    const auto function = result.functionNamed.find(name());
    if (function == result.functionNamed.end())
      fail("there is no such function");
    const size_t index = function->second;
    result.functionNamed[alias] = index;
  }

  StringRef parseBraces() {
    skipSpace();
    const char *start = rest.begin();
    expect("{");
    skipTo("}");
    rest = rest.drop_front();
    return {start, static_cast<size_t>(rest.begin() - start)};
  }

  void parseDefinition() {
    const bool isExtern = eatDirective("extern");
    const bool isVisible =
        eatDirective("visible") || eatDirective("weak") || eatDirective("common");
    if (const bool isKernel = eatDirective("entry"); isKernel || eatDirective("func"))
      return parseFunction(isKernel);
    const std::optional<Variable> kind = parseKind();
    if (!kind)
      fail("expected a function, a variable or a directive");
    if (kind->space < Variable::Space::Shared)
      fail("outside a function, a variable must be '.global', '.const' or '.shared'");
    do {
      Variable variable = *kind;
      variable.name = name();
      variable.isDeclaration = isExtern;
      variable.isVisible = isVisible;
      parseExtents(variable);
      const bool isDefinition = !isExtern;
      add(std::move(variable), isDefinition, result.variables, result.variableNamed);
    } while (eat(","));
    expect(";");
  }

  /// A definition takes the place of its declarations.
  template <typename Item>
  void add(Item item, bool isDefinition, std::vector<Item> &items, llvm::StringMap<size_t> &named) {
    const auto [entry, isNew] = named.try_emplace(item.name, items.size());
    if (isNew && result.variableNamed.contains(item.name) &&
        result.functionNamed.contains(item.name))
      fail("'" + item.name + "' is both a function and a variable");
    if (isDefinition && !defined.try_emplace(item.name).second)
      fail("'" + item.name + "' is defined twice");
    if (isNew)
      items.push_back(std::move(item));
    else if (isDefinition)
      items[entry->second] = std::move(item);
  }

  std::vector<Variable> parseParameters() {
    std::vector<Variable> list;
    if (!eat("(") || eat(")"))
      return list;
    do {
      std::optional<Variable> variable = parseKind();
      if (!variable || variable->space > Variable::Space::Parameter)
        fail("expected '.param' or '.reg'");
      variable->name = name();
      parseExtents(*variable);
      if (variable->space == Variable::Space::Register && !variable->shape.empty())
        fail("a parameter in a register must be a scalar");
      list.push_back(std::move(*variable));
    } while (eat(","));
    expect(")");
    return list;
  }

  void parseFunction(bool isKernel) {
    Function function{.isKernel = isKernel};
    if (eatDirective("attribute")) {
      skipTo(")");
      rest = rest.ltrim(") ");
    }
    function.results = parseParameters();
    function.name = name();
    function.line = currentLine();
    function.parameters = parseParameters();
    if (function.results.size() > (isKernel ? 0 : 1))
      fail("'" + function.name + "' has too many results");
    if (isKernel && llvm::any_of(function.parameters, [](const Variable &parameter) {
          return parameter.space != Variable::Space::Parameter;
        }))
      fail("the parameters of a kernel must be '.param'");
    for (StringRef next = peekDirective(); eatDirective(next); next = peekDirective()) {
      std::vector<uint64_t> &numbers = function.directives[next.str()];
      if (next == "pragma") {
        skipTo(";");
        expect(";");
      } else if (skipSpace(); !rest.empty() && llvm::isDigit(rest.front())) {
        do
          numbers.push_back(number());
        while (eat(","));
      }
    }
    if (!eat(";")) {
      function.bodyLine = currentLine();
      function.body = parseBraces();
    }
    const bool isDefinition = !function.body.empty();
    add(std::move(function), isDefinition, result.functions, result.functionNamed);
  }

  File &result;
  llvm::StringMap<bool> defined;
  bool hasWideAddresses = false;
};

class InitializerParser : DeclarationParser {
public:
  InitializerParser(const File &file, const Variable &variable)
      : DeclarationParser(file, variable.initializer, 1), variable(variable),
        elementBytes(variable.type.totalBits() / 8) {}

  Initializer run() {
    parse(0, 0);
    if (skipSpace(); !rest.empty())
      fail("expected the end of the initialiser");
    return std::move(result);
  }

private:
  void parse(size_t axis, uint64_t at) {
    if (axis == variable.shape.size())
      return parseElement(at);
    uint64_t stride = elementBytes;
    for (const uint64_t extent : llvm::drop_begin(variable.shape, axis + 1))
      stride = llvm::SaturatingMultiply(stride, extent);
    expect("{");
    if (eat("}"))
      return;
    uint64_t index = 0;
    do {
      if (index == variable.shape[axis] && (axis != 0 || index != 0))
        fail("the initialiser has too many elements");
      parse(axis + 1, llvm::SaturatingMultiplyAdd(index++, stride, at));
    } while (eat(","));
    expect("}");
  }

  /// `generic(x) + 4`, after its first word.
  Initializer::Address parseAddress(uint64_t at, std::string first) {
    Initializer::Address address{at, std::move(first)};
    if (address.symbol == "generic" && eat("(")) {
      address = {.at = at, .symbol = name(), .isGeneric = true};
      expect(")");
    }
    if (eat("+") || rest.starts_with("-"))
      address.offset = scalar().value;
    return address;
  }

  Operand scalar() {
    std::optional<Operand> operand = parseScalar();
    if (!operand)
      fail("expected a number or an address");
    return std::move(*operand);
  }

  void parseElement(uint64_t at) {
    if (at >= limits::initializedBytes)
      fail("the initialiser has more than " + std::to_string(limits::initializedBytes) +
           " bytes, which is kcheck's limit");
    result.bytes.resize(at + elementBytes);
    const Operand operand = scalar();
    if (operand.kind == Operand::Symbol) {
      if (elementBytes != 8)
        fail("an address needs 64 bits");
      result.addresses.push_back(parseAddress(at, operand.name));
    } else if (operand.kind == Operand::Integer && eat("(")) {
      // An address in an array of bytes is written eight times, with a mask for each byte.
      const Initializer::Address address = parseAddress(at, name());
      expect(")");
      if (operand.value == 0xff)
        result.addresses.push_back(address);
    } else {
      const uint64_t bits = bitsOf(operand);
      for (unsigned byte = 0; byte < std::min(elementBytes, 8U); ++byte)
        result.bytes[at + byte] = static_cast<char>(bits >> 8 * byte);
    }
  }

  uint64_t bitsOf(const Operand &operand) {
    const bool isReal = operand.kind == Operand::Float32 || operand.kind == Operand::Float64;
    if (!isReal && (!variable.type.isFloat() || operand.value == 0))
      return operand.value;
    if (!isReal || (elementBytes != 4 && elementBytes != 8) || variable.type.lanes != 1)
      fail("the number does not suit the variable's type");
    llvm::APFloat real = operand.kind == Operand::Float32
                             ? llvm::APFloat(llvm::bit_cast<float>(uint32_t(operand.value)))
                             : llvm::APFloat(llvm::bit_cast<double>(operand.value));
    bool isInexact = false;
    real.convert(elementBytes == 4 ? llvm::APFloat::IEEEsingle() : llvm::APFloat::IEEEdouble(),
                 llvm::APFloat::rmNearestTiesToEven, &isInexact);
    return real.bitcastToAPInt().getZExtValue();
  }

  const Variable &variable;
  const unsigned elementBytes;
  Initializer result;
};

} // namespace

File parseFile(std::string path, StringRef text) {
  // A driver is given text that ends in a null character.
  File file{.path = std::move(path), .text = text.rtrim('\0')};
  FileParser(file).run();
  return file;
}

Initializer parseInitializer(const File &file, const Variable &variable) {
  return variable.initializer.empty() ? Initializer() : InitializerParser(file, variable).run();
}

} // namespace kcheck::frontend::ptx

#include "analyzer/frontend/ptx/Declarations.h"

#include "analyzer/frontend/Excerpt.h"
#include "analyzer/frontend/ptx/Limits.h"
#include "analyzer/support/InputError.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/Support/MathExtras.h>

using llvm::StringRef;

namespace kcheck::frontend::ptx {

uint64_t Variable::bytes() const {
  uint64_t size = std::max(type.totalBits() / 8, 1U);
  for (const uint64_t extent : shape)
    size = llvm::SaturatingMultiply(size, extent);
  return size;
}

void DeclarationParser::fail(const std::string &message) {
  const size_t at = rest.begin() - file.text.begin();
  const StringRef before = file.text.take_front(at);
  const size_t start = before.rfind('\n') + 1;
  throw InputError(
      "'" + file.path + "' is not PTX that kcheck can read:\n" + file.path + ":" +
      std::to_string(before.count('\n') + 1) + ":" + std::to_string(at - start + 1) +
      ": error: " + message + "\n" +
      StringRef(excerpt(file.text.substr(start).split('\n').first, at - start)).rtrim().str());
}

void DeclarationParser::expect(StringRef token) {
  if (!eat(token))
    fail("expected '" + token.str() + "'");
}

unsigned DeclarationParser::currentLine() {
  countedLine += std::count(counted, rest.begin(), '\n');
  counted = rest.begin();
  return countedLine;
}

StringRef DeclarationParser::peekDirective() {
  skipSpace();
  return rest.starts_with(".")
             ? rest.drop_front().take_while([](char c) { return llvm::isAlnum(c) || c == '_'; })
             : StringRef();
}

bool DeclarationParser::eatDirective(StringRef name) {
  if (name.empty() || peekDirective() != name)
    return false;
  rest = rest.drop_front(name.size() + 1);
  return true;
}

std::string DeclarationParser::name() {
  std::string text = word();
  if (text.empty() || llvm::isDigit(text.front()) || StringRef(text).contains('.'))
    fail("expected a name");
  return text;
}

uint64_t DeclarationParser::number() {
  uint64_t value = 0;
  if (StringRef(word()).getAsInteger(0, value))
    fail("expected a number");
  return value;
}

std::string DeclarationParser::quoted() {
  expect("\"");
  std::string text;
  while (!rest.consume_front("\"")) {
    rest.consume_front("\\");
    if (rest.empty() || rest.front() == '\n')
      fail("the string does not end");
    text += rest.front();
    rest = rest.drop_front();
  }
  return text;
}

StringRef DeclarationParser::skipTo(StringRef ends) {
  const char *start = rest.begin();
  for (size_t depth = 0;;) {
    // Nearly all of a large file passes through here.
    rest = rest.drop_until([&](char c) {
      return c == '{' || c == '}' || c == '/' || c == '"' || (depth == 0 && ends.contains(c));
    });
    if (rest.empty())
      fail("the file ends too early");
    const char next = rest.front();
    if (depth == 0 && ends.contains(next))
      return {start, static_cast<size_t>(rest.begin() - start)};
    if (next == '"') {
      quoted();
    } else if (rest.starts_with("//") || rest.starts_with("/*")) {
      const char *comment = rest.begin();
      skipSpace();
      if (rest.begin() == comment)
        fail("the comment does not end");
    } else if (next == '}' && depth == 0) {
      fail("this brace closes nothing");
    } else {
      depth = next == '{' ? depth + 1 : next == '}' ? depth - 1 : depth;
      rest = rest.drop_front();
    }
  }
}

std::optional<Variable> DeclarationParser::parseKind() {
  using Space = Variable::Space;
  const StringRef spaceName = peekDirective();
  const std::optional<Space> space = llvm::StringSwitch<std::optional<Space>>(spaceName)
                                         .Case("reg", Space::Register)
                                         .Case("param", Space::Parameter)
                                         .Case("local", Space::Local)
                                         .Case("shared", Space::Shared)
                                         .Case("const", Space::Constant)
                                         .Case("global", Space::Global)
                                         .Default(std::nullopt);
  if (!space)
    return std::nullopt;
  eatDirective(spaceName);
  Variable variable{.space = *space};
  std::optional<uint64_t> alignment;
  bool hasType = false, describesPointee = false;
  for (StringRef next = peekDirective(); eatDirective(next); next = peekDirective()) {
    if (next == "align") {
      const uint64_t bytes = number();
      if (!llvm::isPowerOf2_64(bytes) || bytes > limits::alignment)
        fail("an alignment is a power of two, up to " + std::to_string(limits::alignment));
      alignment = describesPointee ? alignment : bytes;
    } else if (next == "v2" || next == "v4" || next == "v8") {
      variable.shape = {static_cast<uint64_t>(next.back() - '0')};
    } else if (next == "ptr") {
      variable.isPointer = describesPointee = true;
    } else if (describesPointee &&
               llvm::is_contained({"global", "shared", "const", "local"}, next)) {
      variable.isPointer = next == "global";
    } else if (next == "attribute") {
      expect("(");
      for (size_t open = 1; open != 0; rest = rest.drop_front()) {
        skipTo("()");
        open = rest.front() == '(' ? open + 1 : open - 1;
      }
    } else if (next == "texref" || next == "samplerref" || next == "surfref") {
      variable.type = effects::ptx::b64;
      hasType = true;
    } else if (const std::optional<ScalarType> type = effects::ptx::parseType(next)) {
      variable.type = *type;
      hasType = true;
    } else {
      fail("'." + next.str() + "' is not a type or an attribute of a variable");
    }
  }
  if (!hasType)
    fail("expected a type");
  if (variable.type == effects::ptx::pred && *space != Space::Register)
    fail("only a register can be a predicate");
  variable.alignment = alignment.value_or(variable.bytes());
  return variable;
}

void DeclarationParser::parseExtents(Variable &variable) {
  for (size_t axis = 0; eat("["); ++axis) {
    if (axis == limits::nesting)
      fail("the array has more than " + std::to_string(limits::nesting) + " extents");
    skipSpace();
    variable.shape.insert(variable.shape.begin() + axis, rest.starts_with("]") ? 0 : number());
    expect("]");
  }
  const uint64_t most =
      variable.space == Variable::Space::Parameter ? limits::parameterBytes : limits::variableBytes;
  if (variable.bytes() > most)
    fail("'" + variable.name + "' has more than " + std::to_string(most) +
         " bytes, which is kcheck's limit");
  if (eat("="))
    variable.initializer = skipTo(",;");
}

} // namespace kcheck::frontend::ptx

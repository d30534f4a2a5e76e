#include "analyzer/frontend/triton/Triton.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/IR/Function.h>
#include <llvm/Support/Regex.h>

// If no parameter is expanded, each gives at most one of the compiled ones, and then equal counts
// show that none was dropped. So all rests on knowing that none is a tuple or a descriptor.

namespace kcheck::frontend::triton {
namespace {

using namespace llvm;
using Tokens = std::vector<StringRef>;

bool isWordCharacter(char c) { return isAlnum(c) || c == '_' || !isASCII(c); }
bool opens(StringRef token) { return token == "(" || token == "[" || token == "{"; }
bool closes(StringRef token) { return token == ")" || token == "]" || token == "}"; }

size_t lengthOfString(StringRef text) {
  const StringRef quote = text.take_front(text.starts_with(std::string(3, text.front())) ? 3 : 1);
  size_t end = quote.size();
  while (end < text.size() && !text.substr(end).starts_with(quote))
    end += text[end] == '\\' ? 2 : 1;
  return end + quote.size();
}

/// Those of the function whose first line starts `text`. Each statement ends with "\n".
Tokens tokensOfFunction(StringRef text) {
  const size_t indent = text.find_first_not_of(" \t");
  Tokens tokens;
  for (int depth = 0; !(text = text.ltrim(" \t\r")).empty();) {
    size_t length = 1;
    if (text.front() == '#' || text.front() == '\\') {
      text = text.substr(text.find('\n')).substr(text.front() == '\\' ? 1 : 0);
      continue;
    }
    if (text.front() == '"' || text.front() == '\'')
      length = lengthOfString(text);
    else if (isWordCharacter(text.front()))
      length = text.take_while(isWordCharacter).size();
    else if (text.substr(1).starts_with("=") && StringRef("=!<>").contains(text.front()))
      length = 2;
    const StringRef token = text.take_front(length);
    text = text.substr(length);
    depth += int(opens(token)) - int(closes(token));
    if (token != "\n" || depth == 0)
      tokens.push_back(token);
    const size_t next = text.find_first_not_of(" \t");
    if (token == "\n" && depth == 0 && next <= indent && !StringRef("#\r\n").contains(text[next]))
      break;
  }
  tokens.insert(tokens.end(), 2, "\n");
  return tokens;
}

struct Definition {
  /// Without those that are declared constexpr.
  std::vector<StringRef> parameters;
  /// From the bracket that closes them.
  ArrayRef<StringRef> body;
};

std::optional<Definition> parseDefinition(ArrayRef<StringRef> tokens) {
  if (tokens.size() < 4 || tokens[0] != "def" || tokens[2] != "(")
    return std::nullopt;
  Definition definition;
  int depth = 1;
  size_t start = 3, at = start;
  for (; at < tokens.size() && depth > 0; ++at) {
    depth += int(opens(tokens[at])) - int(closes(tokens[at]));
    if (depth > 1 || (depth == 1 && tokens[at] != ","))
      continue;
    const auto declared =
        tokens.slice(start, at - start).take_until([](StringRef token) { return token == "="; });
    start = at + 1;
    if (declared.empty() || is_contained(declared.drop_front(), "constexpr"))
      continue;
    if (!isWordCharacter(declared.front().front()))
      return std::nullopt;
    definition.parameters.push_back(declared.front());
  }
  definition.body = tokens.drop_front(at - 1);
  return definition;
}

struct Uses {
  bool isRead = false, isOverwritten = false;
  /// It is used as only a number or a pointer can be; or as if it had parts.
  bool isSingle = false, hasParts = false;
};

StringMap<Uses> usesIn(ArrayRef<StringRef> body) {
  const auto isArithmetic = [](StringRef token) {
    return is_contained({"+", "-", "*", "/", "%", "&", "|", "^", "<", ">", "<=", ">="}, token);
  };
  const auto takesNumbers = [](StringRef callee) {
    return callee.starts_with("atomic_") ||
           is_contained({"load", "store", "cdiv", "range", "minimum", "maximum", "where"}, callee);
  };
  StringMap<Uses> uses;
  std::vector<StringRef> callees{""}, assigned;
  for (size_t i = 2; i + 2 < body.size(); ++i) {
    const StringRef before = body[i - 1], token = body[i], after = body[i + 1];
    for (; token == "\n" && !assigned.empty(); assigned.pop_back())
      uses[assigned.back()].isOverwritten = true;
    // A descriptor's own `load` takes a tuple.
    if (opens(token))
      callees.push_back(body[i - 2] != "." || (i > 2 && body[i - 3] == "tl") ? before : "");
    else if (closes(token) && callees.size() > 1)
      callees.pop_back();
    if (before == "." || (after == "=" && callees.size() > 1))
      continue;
    Uses &own = uses[token];
    const bool isUnpacked = before == "*" && (opens(body[i - 2]) || body[i - 2] == ",");
    own.hasParts |= isUnpacked || after == "[" ||
                    (after == "." && !is_contained({"to", "dtype", "type"}, body[i + 2]));
    own.isSingle |= !own.isOverwritten && after != "." &&
                    (isArithmetic(before) || isArithmetic(after) ||
                     (before != "=" && takesNumbers(callees.back())));
    own.isRead |= after != "=";
    if (after == "=")
      assigned.push_back(token);
  }
  return uses;
}

/// Inductor writes the type of each parameter into a decorator, and "constexpr" for a dropped one.
std::optional<Names> namesInInductorsSignature(StringRef before, const Definition &definition) {
  const StringRef decorators = before.substr(before.rfind("\n@triton_heuristics."));
  StringRef entries = decorators.split("triton_meta={'signature': {").second.split('}').first;
  if (entries.empty() || decorators.contains("\ndef "))
    return std::nullopt;
  const Regex entry("^'([A-Za-z0-9_]+)': '(\\*?[a-z0-9]+)'(, |$)");
  StringMap<StringRef> types;
  for (SmallVector<StringRef> match; entry.match(entries, &match);) {
    types[match[1]] = match[2];
    entries = entries.substr(match[0].size());
  }
  Names names;
  for (const StringRef parameter : definition.parameters) {
    const StringRef type = types.lookup(parameter);
    if (type.empty())
      return std::nullopt;
    if (type != "constexpr")
      names.emplace_back(parameter);
  }
  return names;
}

} // namespace

Names namesInPython(const Function &kernel, StringRef python, unsigned line) {
  StringRef text = python;
  for (unsigned skipped = 1; skipped < line && !text.empty(); ++skipped)
    text = text.split('\n').second;
  if (text.empty())
    return {};
  const Tokens tokens = tokensOfFunction(text);
  const std::optional<Definition> definition = parseDefinition(tokens);
  if (!definition || tokens[1] != kernel.getName())
    return {};
  const size_t own = kernel.arg_size() - mostScratchPointers(kernel);
  if (const auto names = namesInInductorsSignature(python.drop_back(text.size()), *definition))
    return names->size() == own ? *names : Names();
  if (definition->parameters.size() != own)
    return {};

  // What is never read may be a tuple. But if all that is read is in use, those are the ones in
  // use.
  const StringMap<Uses> uses = usesIn(definition->body);
  bool hasUnread = false, hasUnused = false;
  for (const auto [name, argument] : zip_first(definition->parameters, kernel.args())) {
    const Uses use = uses.lookup(name);
    if (argument.hasByValAttr() || (use.isRead && (use.hasParts || !use.isSingle)))
      return {};
    hasUnread |= !use.isRead;
    hasUnused |= use.isRead && argument.use_empty();
  }
  if (hasUnread && hasUnused)
    return {};
  return {definition->parameters.begin(), definition->parameters.end()};
}

} // namespace kcheck::frontend::triton

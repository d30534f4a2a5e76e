#include "analyzer/frontend/NewerIr.h"

#include <llvm/ADT/APFloat.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Error.h>

namespace kcheck::frontend {
namespace {

using namespace llvm;

bool continuesWord(char c) { return isAlnum(c) || StringRef("_.$-+%@!#").contains(c); }

/// The length of the word, string, comment or single character that the text starts with.
size_t tokenLength(StringRef text) {
  if (text.front() == '"')
    return std::min(text.find('"', 1), text.size() - 1) + 1;
  if (text.front() == ';')
    return std::min(text.find('\n'), text.size());
  return std::max<size_t>(1, text.take_while(continuesWord).size());
}

/// The length of the parenthesised arguments that the text starts with, if any.
size_t argumentsLength(StringRef text) {
  unsigned depth = 0;
  for (size_t i = 0; text.starts_with("(") && i < text.size() && text[i] != '\n'; ++i) {
    depth += text[i] == '(';
    if (text[i] == ')' && --depth == 0)
      return i + 1;
  }
  return 0;
}

const fltSemantics *floatType(StringRef word) {
  if (word == "float")
    return &APFloat::IEEEsingle();
  if (word == "double")
    return &APFloat::IEEEdouble();
  if (word == "half")
    return &APFloat::IEEEhalf();
  return word == "bfloat" ? &APFloat::BFloat() : nullptr;
}

std::optional<APFloat> floatLiteral(StringRef word, const fltSemantics &type) {
  const unsigned bits = APFloat::getSizeInBits(type);
  if (uint64_t pattern = 0; word.consume_front("f0x")) {
    if (word.getAsInteger(16, pattern) || !isUIntN(bits, pattern))
      return std::nullopt;
    return APFloat(type, APInt(bits, pattern));
  }
  const bool negative = word.starts_with("-");
  const StringRef magnitude = negative || word.starts_with("+") ? word.drop_front() : word;
  if (magnitude.size() < word.size()) {
    if (magnitude == "inf")
      return APFloat::getInf(type, negative);
    if (magnitude == "qnan" || magnitude.starts_with("nan"))
      return APFloat::getQNaN(type, negative);
    if (magnitude.starts_with("snan"))
      return APFloat::getSNaN(type, negative);
  }
  if (magnitude.empty() || !isDigit(magnitude.front()) || !magnitude.contains('.'))
    return std::nullopt;
  APFloat value(type);
  if (errorToBool(value.convertFromString(word, APFloat::rmNearestTiesToEven).takeError()))
    return std::nullopt;
  return value;
}

std::string portable(APFloat value) {
  const char *prefix = "0x";
  bool inexact = false;
  if (&value.getSemantics() == &APFloat::IEEEhalf())
    prefix = "0xH";
  else if (&value.getSemantics() == &APFloat::BFloat())
    prefix = "0xR";
  else
    value.convert(APFloat::IEEEdouble(), APFloat::rmNearestTiesToEven, &inexact);
  const APInt bits = value.bitcastToAPInt();
  return prefix + utohexstr(bits.getZExtValue(), false, bits.getBitWidth() / 4);
}

} // namespace

std::string withPortableFloats(StringRef text) {
  std::string result;
  // A literal has the type that was named last.
  const fltSemantics *type = nullptr;
  while (!text.empty()) {
    const StringRef token = text.take_front(tokenLength(text));
    text = text.drop_front(token.size());
    if (const fltSemantics *named = floatType(token))
      type = named;
    const std::optional<APFloat> value =
        type && !text.starts_with(":") ? floatLiteral(token, *type) : std::nullopt;
    if (value && value->isNaN())
      text = text.drop_front(argumentsLength(text));
    result += value ? portable(*value) : token.str();
  }
  return result;
}

bool dropUnknownAttribute(std::string &text, size_t offset) {
  const StringRef all = text;
  if (offset >= all.size())
    return false;
  const size_t lineStart = all.rfind('\n', offset) + 1;
  // The parser may point into the arguments of an attribute that it knows; that one goes whole.
  for (const StringRef known : {"memory(", "captures(", "nofpclass("}) {
    const size_t at = all.slice(lineStart, offset).rfind(known);
    if (at != StringRef::npos &&
        lineStart + at + known.size() - 1 +
                argumentsLength(all.substr(lineStart + at + known.size() - 1)) >
            offset)
      offset = lineStart + at;
  }
  const std::string word = all.substr(offset).take_while(continuesWord).str();
  const StringRef before = all.slice(lineStart, offset).trim();
  const bool isTypeName = word.size() > 1 && isDigit(word[1]);
  // An opcode comes first or after "=", and an operation of atomicrmw decides what it computes.
  if (word.empty() || !isLower(word.front()) || isTypeName || before.empty() ||
      before.ends_with("=") || before.ends_with("atomicrmw"))
    return false;
  if (!before.starts_with("attributes ") && !before.starts_with("define") &&
      !before.starts_with("declare") && !before.contains("call"))
    return false;

  const std::string spelling =
      all.substr(offset, word.size() + argumentsLength(all.substr(offset + word.size()))).str();
  bool dropped = false;
  for (size_t at = 0; at < all.size();) {
    size_t length = tokenLength(all.substr(at));
    if (length == word.size() && all.substr(at).starts_with(spelling)) {
      length = spelling.size();
      std::fill_n(text.data() + at, length, ' ');
      dropped = true;
    }
    at += length;
  }
  // A group of attributes must not become empty.
  for (size_t at = all.find("\nattributes #"); at != StringRef::npos;
       at = all.find("\nattributes #", at + 1)) {
    const size_t open = all.find('{', at);
    const size_t close = all.find_first_not_of(' ', open + 1);
    if (open != StringRef::npos && close != StringRef::npos && all[close] == '}' &&
        close - open > 3)
      std::copy_n("\"_\"", 3, text.data() + open + 1);
  }
  return dropped;
}

} // namespace kcheck::frontend

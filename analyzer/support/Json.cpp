#include "analyzer/support/Json.h"

#include "analyzer/support/InputError.h"
#include "analyzer/support/Spelling.h"

#include <llvm/Support/JSON.h>

#include <charconv>

namespace kcheck::json {
namespace {

using Kind = Value::Kind;

void writeString(llvm::raw_ostream &out, llvm::StringRef text) {
  if (llvm::json::isUTF8(text))
    out << llvm::json::Value(text);
  else
    out << llvm::json::Value(llvm::json::fixUTF8(text));
}

bool isContainer(const Value &value) { return value.is(Kind::Array) || value.is(Kind::Object); }

/// Takes roughly the value's width from `room`, and stops as soon as that runs out.
bool fits(const Value &value, ptrdiff_t &room) {
  room -= static_cast<ptrdiff_t>(value.text.size()) + (value.is(Kind::Number) ? 2 : 4);
  for (const std::string &key : value.keys)
    room -= static_cast<ptrdiff_t>(key.size()) + 4;
  return room >= 0 &&
         llvm::all_of(value.items, [&](const Value &item) { return fits(item, room); });
}

/// No indent means compact.
void write(llvm::raw_ostream &out, const Value &value, std::optional<unsigned> indent) {
  if (value.is(Kind::String)) {
    writeString(out, value.text);
    return;
  }
  if (!isContainer(value)) {
    out << (value.is(Kind::Null) ? "null" : value.text);
    return;
  }
  ptrdiff_t room = 96 - static_cast<ptrdiff_t>(indent.value_or(0));
  const bool breaks = indent && !value.items.empty() && (*indent == 0 || !fits(value, room));
  out << (value.is(Kind::Array) ? '[' : '{');
  for (size_t i = 0; i < value.items.size(); ++i) {
    if (i > 0)
      out << (indent && !breaks ? ", " : ",");
    if (breaks)
      (out << '\n').indent(*indent + 2);
    if (value.is(Kind::Object)) {
      writeString(out, value.keys[i]);
      out << (indent ? ": " : ":");
    }
    write(out, value.items[i], breaks ? *indent + 2 : indent);
  }
  if (breaks)
    (out << '\n').indent(*indent);
  out << (value.is(Kind::Array) ? ']' : '}');
}

std::string written(const Value &value, std::optional<unsigned> indent) {
  std::string text;
  llvm::raw_string_ostream out(text);
  write(out, value, indent);
  if (indent)
    out << '\n';
  return text;
}

const Value &expect(const Value &value, Kind kind, std::string_view what, std::string_view name) {
  if (!value.is(kind))
    mismatch(value, what, name);
  return value; // NOLINT(bugprone-return-const-ref-from-parameter)
}

} // namespace

const Value *Value::find(std::string_view key) const {
  const auto found = llvm::find(keys, key);
  return found == keys.end() ? nullptr : &items[found - keys.begin()];
}

Value &Value::add(std::string key, Value value) {
  keys.push_back(std::move(key));
  return push(std::move(value));
}

Value &Value::push(Value value) {
  items.push_back(std::move(value));
  return *this;
}

Value real(double value) {
  char digits[32];
  const auto end = std::to_chars(digits, std::end(digits), value, std::chars_format::general, 6);
  return {Kind::Number, std::string(digits, end.ptr)};
}

Value object(std::vector<Member> members) {
  Value result{Kind::Object};
  for (Member &member : members)
    result.add(std::move(member.first), std::move(member.second));
  return result;
}

Value strings(const std::vector<std::string> &texts) {
  Value result = array();
  for (const std::string &text : texts)
    result.push(string(text));
  return result;
}

std::string compact(const Value &value) { return written(value, std::nullopt); }
std::string pretty(const Value &value) { return written(value, 0); }

void mismatch(const Value &value, std::string_view what, std::string_view expected) {
  const std::string found = value.is(Kind::Array)    ? "a list"
                            : value.is(Kind::Object) ? "an object"
                                                     : compact(value).substr(0, 60);
  throw InputError(std::string(what) + " must be " + std::string(expected) + ", not " + found);
}

const std::string &asString(const Value &value, std::string_view what) {
  if (value.text.find('\0') != std::string::npos)
    mismatch(value, what, "free of null characters");
  return expect(value, Kind::String, what, "a string").text;
}

const std::vector<Value> &asArray(const Value &value, std::string_view what) {
  return expect(value, Kind::Array, what, "a list").items;
}

std::vector<std::string> asStrings(const Value &value, std::string_view what) {
  std::vector<std::string> texts;
  for (const Value &item : asArray(value, what))
    texts.push_back(asString(item, "each entry of " + std::string(what)));
  return texts;
}

bool asBool(const Value &value, std::string_view what) {
  return expect(value, Kind::Bool, what, "true or false").text == "true";
}

Int asInteger(const Value &value, std::string_view what) {
  const std::optional<Int> number = parseInt(value.text);
  if (!number)
    mismatch(value, what, "an integer");
  return *number;
}

double asReal(const Value &value, std::string_view what) {
  double number = 0;
  if (llvm::StringRef(value.text).getAsDouble(number))
    mismatch(value, what, "a number");
  return number;
}

const Value &asObject(const Value &value, std::string_view what) {
  return expect(value, Kind::Object, what, "an object");
}

const Value &asObject(const Value &value, std::string_view what,
                      const std::vector<std::string> &known) {
  for (const std::string &key : asObject(value, what).keys)
    if (!llvm::is_contained(known, key))
      throw InputError("unknown key '" + key + "' in " + std::string(what) +
                       spellingHint(key, known));
  return value; // NOLINT(bugprone-return-const-ref-from-parameter)
}

const Value &required(const Value &object, std::string_view key) {
  if (const Value *value = object.find(key))
    return *value;
  throw InputError("'" + std::string(key) + "' is missing");
}

} // namespace kcheck::json

#pragma once

#include "analyzer/support/Int.h"

#include <functional>
#include <vector>

namespace kcheck::json {

/// A JSON value. Unlike LLVM's, it keeps the order of keys and every digit of a number.
struct Value {
  /// Raw is JSON text that is written as it stands.
  enum class Kind { Null, Bool, Number, String, Array, Object, Raw };

  Kind kind = Kind::Null;
  /// A string's contents, or the spelling of any other scalar.
  std::string text;
  /// An array's elements or an object's values.
  std::vector<Value> items;
  /// An object's keys, parallel to `items`.
  std::vector<std::string> keys;

  bool is(Kind other) const { return kind == other; }
  /// Null if there is no such key.
  const Value *find(std::string_view key) const;
  /// Appends to an object; the key must be new.
  Value &add(std::string key, Value value);
  Value &push(Value value);
};

using Member = std::pair<std::string, Value>;

inline Value string(std::string text) { return {Value::Kind::String, std::move(text)}; }
inline Value integer(Int value) { return {Value::Kind::Number, toString(value)}; }
inline Value boolean(bool value) { return {Value::Kind::Bool, value ? "true" : "false"}; }
inline Value raw(std::string text) { return {Value::Kind::Raw, std::move(text)}; }
inline Value array(std::vector<Value> items = {}) {
  return {Value::Kind::Array, {}, std::move(items)};
}
Value real(double value);
Value object(std::vector<Member> members = {});
Value strings(const std::vector<std::string> &texts);

/// One line. Bytes that are not UTF-8 become U+FFFD.
std::string compact(const Value &value);
/// Indented, with short values on one line, and a final newline.
std::string pretty(const Value &value);

/// Throws InputError for bad syntax, a repeated key or extreme nesting.
Value parse(std::string_view text);
/// Hands over the elements of the top-level array `key` one by one and leaves that array empty, so
/// that a long list is never held as a tree.
Value parseStreaming(std::string_view text, std::string_view key,
                     const std::function<void(Value)> &element);

/// These throw InputError, whose message starts with `what`, for a value of another kind.
const std::string &asString(const Value &value, std::string_view what);
const std::vector<Value> &asArray(const Value &value, std::string_view what);
std::vector<std::string> asStrings(const Value &value, std::string_view what);
bool asBool(const Value &value, std::string_view what);
Int asInteger(const Value &value, std::string_view what);
double asReal(const Value &value, std::string_view what);
const Value &asObject(const Value &value, std::string_view what);
/// Also refuses a key that is not among `known`.
const Value &asObject(const Value &value, std::string_view what,
                      const std::vector<std::string> &known);
const Value &required(const Value &object, std::string_view key);
[[noreturn]] void mismatch(const Value &value, std::string_view what, std::string_view expected);

} // namespace kcheck::json

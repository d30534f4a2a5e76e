#include "analyzer/support/InputError.h"
#include "analyzer/support/Json.h"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace kcheck::json {
namespace {

constexpr size_t maxDepth = 2000;

/// Builds a Value from the parser's events, which carry the spelling of large numbers.
class Builder {
public:
  Builder(std::string_view streamedKey, const std::function<void(Value)> &element)
      : streamedKey(streamedKey), element(element) {}

  Value result;

  bool null() { return finish({}); }
  bool boolean(bool value) { return finish(json::boolean(value)); }
  bool number_integer(int64_t value) { return finish(integer(value)); }
  bool number_unsigned(uint64_t value) { return finish(integer(value)); }
  bool number_float(double, const std::string &text) { return finish({Value::Kind::Number, text}); }
  bool string(std::string &text) { return finish(json::string(text)); }
  bool binary(nlohmann::json::binary_t &) { return false; }
  bool start_array(size_t) { return start(Value::Kind::Array); }
  bool start_object(size_t) { return start(Value::Kind::Object); }
  bool end_array() { return close(); }

  bool key(std::string &text) {
    open.back().keys.push_back(text);
    return true;
  }

  bool end_object() {
    std::vector<std::string_view> keys(open.back().keys.begin(), open.back().keys.end());
    std::ranges::sort(keys);
    if (const auto twice = std::ranges::adjacent_find(keys); twice != keys.end())
      throw InputError("the key '" + std::string(*twice) + "' appears twice" + place());
    return close();
  }

  bool parse_error(size_t, const std::string &, const std::exception &error) {
    std::string_view message = error.what();
    for (const std::string_view prefix : {"] ", "parse error at "})
      if (const size_t at = message.find(prefix); at < 48)
        message.remove_prefix(at + prefix.size());
    const bool closesEarly = message.find("unexpected '}'") != std::string_view::npos ||
                             message.find("unexpected ']'") != std::string_view::npos;
    throw InputError("not valid JSON: " + std::string(message.substr(0, 240)) +
                     (closesEarly ? " (is there a comma after the last entry?)" : ""));
  }

private:
  std::string_view streamedKey;
  const std::function<void(Value)> &element;
  std::vector<Value> open;

  std::string place() const {
    for (size_t i = open.size() - 1; i-- > 0;)
      if (!open[i].keys.empty())
        return " in '" + open[i].keys.back() + "'";
    return "";
  }

  bool start(Value::Kind kind) {
    if (open.size() == maxDepth)
      throw InputError("the JSON is nested too deeply");
    open.push_back({kind});
    return true;
  }

  bool close() {
    Value value = std::move(open.back());
    open.pop_back();
    return finish(std::move(value));
  }

  bool finish(Value value) {
    if (open.empty())
      result = std::move(value);
    else if (element && open.size() == 2 && open[1].is(Value::Kind::Array) &&
             !open[0].keys.empty() && open[0].keys.back() == streamedKey)
      element(std::move(value));
    else
      open.back().push(std::move(value));
    return true;
  }
};

} // namespace

Value parseStreaming(std::string_view text, std::string_view key,
                     const std::function<void(Value)> &element) {
  Builder builder(key, element);
  nlohmann::json::sax_parse(text.begin(), text.end(), &builder,
                            nlohmann::json::input_format_t::json, /*strict=*/true,
                            /*ignore_comments=*/true);
  return std::move(builder.result);
}

Value parse(std::string_view text) { return parseStreaming(text, "", {}); }

} // namespace kcheck::json

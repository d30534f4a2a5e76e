#include "analyzer/launch/PastedForms.h"

#include "analyzer/launch/Dtypes.h"
#include "analyzer/support/InputError.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

namespace kcheck::launch {
namespace {

using llvm::Regex;
using llvm::StringRef;
using Groups = llvm::SmallVector<StringRef>;

int depthChange(char c) {
  return int(StringRef("([{").contains(c)) - int(StringRef(")]}").contains(c));
}

/// Whether the bracket that opens `text` closes at its end.
bool isBracketed(StringRef text) {
  int depth = 0;
  for (size_t i = 0; i < text.size(); ++i)
    if (depth += depthChange(text[i]); depth <= 0)
      return i > 0 && i + 1 == text.size();
  return false;
}

/// In C, `(4, 8)` is no pair of sizes.
StringRef withoutCommaOperator(StringRef text) {
  text = text.trim();
  if (text.starts_with("(") && isBracketed(text) &&
      splitList(text.drop_front().drop_back()).size() > 1)
    throw InputError("in C++, " + text.str() + " is only its last size; write that one, or dim3" +
                     text.str() + " both here and in the program");
  return text;
}

/// Triton's grid as a function of the config: `meta["BLOCK"]` is the dim BLOCK.
std::string bodyOfLambda(StringRef lambda) {
  const auto [head, body] = lambda.split(':');
  const Regex entry(Regex::escape(head.drop_front(strlen("lambda")).trim()) +
                    R"(\[['"]([A-Za-z_0-9]+)['"]\])");
  std::string text = body.str();
  while (entry.match(text))
    text = entry.sub("\\1", text);
  return text;
}

/// XLA lists the axes from the one that varies fastest.
std::vector<Expr> stridesOfLayout(StringRef layout, const std::vector<Expr> &shape) {
  if (layout.contains(':'))
    throw InputError("a layout with tiles or other attributes is not read; state the strides");
  std::vector<std::optional<Expr>> strides(shape.size());
  Expr step = Expr::of(1);
  const std::vector<std::string_view> axes = splitList(layout);
  for (const StringRef item : axes) {
    size_t axis = 0;
    if (item.trim().getAsInteger(10, axis) || axis >= shape.size() || strides[axis])
      break;
    strides[axis] = step;
    step = Expr::binary(Expr::Op::Mul, step, shape[axis]);
  }
  if (axes.size() != shape.size() || llvm::is_contained(strides, std::nullopt))
    throw InputError("the layout {" + layout.str() + "} must list each axis once");
  std::vector<Expr> result;
  result.reserve(strides.size());
  for (std::optional<Expr> &stride : strides)
    result.push_back(std::move(*stride));
  return result;
}

ArgumentSpec parseShape(std::string_view text) {
  const StringRef shape = StringRef(text).trim(" \t\"");
  Groups groups;
  if (shape.ends_with(">") &&
      Regex("^(tensor|memref)<(([0-9]+x)*)([a-z][a-z0-9A-Z]*)>$").match(shape, &groups)) {
    std::string sizes = groups[2].str();
    std::ranges::replace(sizes, 'x', ',');
    return {.shape = parseList("[" + sizes + "]"), .dtype = parseDtype(groups[4])};
  }
  if (!shape.contains('[') ||
      !Regex(
           R"(^([a-zA-Z][a-zA-Z0-9_]*)(\[[^]]*\])(\{([^}]*)\}|(\[[^]]*\])?(cpu|cuda(:[0-9]+)?)?)$)")
           .match(shape, &groups))
    return {.shape = parseList(text)};
  // Without a type in front, `size[1]` is an element of a parameter.
  ArgumentSpec spec{.dtype = findDtype(groups[1])};
  spec.shape = parseList(spec.dtype ? groups[2] : shape);
  if (spec.dtype && groups[3].starts_with("{"))
    spec.strides = stridesOfLayout(groups[4], *spec.shape);
  else if (spec.dtype && !groups[5].empty())
    spec.strides = parseList(groups[5]);
  return spec;
}

template <typename Value>
void imply(const char *what, const std::optional<Value> &implied, std::optional<Value> &stated) {
  if (implied && stated && *implied != *stated)
    throw InputError(std::string("two values are given for the ") + what + ", and they differ");
  if (implied)
    stated = implied;
}

} // namespace

std::vector<std::string_view> splitList(std::string_view text) {
  std::vector<std::string_view> parts;
  int depth = 0;
  size_t start = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    depth += depthChange(text[i]);
    if (text[i] == ',' && depth == 0) {
      parts.push_back(text.substr(start, i - start));
      start = i + 1;
    }
  }
  if (!StringRef(text).substr(start).trim().empty())
    parts.push_back(text.substr(start));
  return parts;
}

std::string unwrapList(std::string_view text) {
  StringRef list = StringRef(text).trim().rtrim("; ");
  const auto isWord = [](char c) { return llvm::isAlnum(c) || c == '_'; };
  for (size_t size = 0; size != list.size(); list = list.trim()) {
    size = list.size();
    const StringRef word = list.take_while(isWord), rest = list.substr(word.size()).ltrim();
    if (word == "lambda" && rest.contains(':'))
      return unwrapList(bodyOfLambda(list));
    const bool isAssigned = !word.empty() && rest.starts_with("=") && !rest.starts_with("==");
    if (isAssigned && llvm::is_contained({"x", "y", "z"}, word))
      throw InputError("sizes go by their order, without names: X,Y,Z");
    if (isBracketed(list))
      list = list.drop_front().drop_back();
    else if (const StringRef value = rest.drop_while(isWord).ltrim();
             word == "dim3" && value.starts_with("="))
      list = withoutCommaOperator(value.drop_front());
    else if (word == "dim3" && isBracketed(rest.drop_while(isWord).ltrim()))
      list = rest.drop_while(isWord);
    else if (llvm::is_contained({"const", "constexpr", "auto", "int", "dim3"}, word) &&
             !rest.take_while(isWord).empty())
      list = rest;
    else if (isAssigned)
      list = rest.drop_front();
    else
      for (const StringRef maker : {"torch.Size", "Size", "TensorShape", "make_uint3"})
        if (list.starts_with(maker) && list.substr(maker.size()).starts_with("(") &&
            isBracketed(list.substr(maker.size())))
          list = list.substr(maker.size());
  }
  return list.str();
}

void takeShape(std::string_view text, ArgumentSpec &spec) {
  const ArgumentSpec stated = parseShape(text);
  spec.shape = stated.shape;
  imply("dtype", stated.dtype, spec.dtype);
  imply("strides", stated.strides, spec.strides);
}

void StatedGeometry::take(std::optional<Extent> StatedGeometry::*part, const Extent &sizes) {
  imply(part == &StatedGeometry::grid ? "grid" : "block", std::optional(sizes), this->*part);
}

void StatedGeometry::take(std::optional<Extent> StatedGeometry::*part, std::string_view text) {
  StringRef inside = StringRef(text).trim();
  if (!inside.contains("<<<"))
    return take(part, toExtent(parseList(text)));
  if (!inside.consume_front("<<<") || !inside.consume_back(">>>"))
    throw InputError("give only the part from <<< to >>>; the kernel and its arguments are stated "
                     "by themselves");
  // The fourth is the stream.
  const std::vector<std::string_view> parts = splitList(inside);
  if (parts.size() < 2 || parts.size() > 4)
    throw InputError("expected <<<GRID, BLOCK>>>, and at most shared memory and a stream besides");
  take(&StatedGeometry::grid, toExtent(parseList(withoutCommaOperator(parts[0]))));
  take(&StatedGeometry::block, toExtent(parseList(withoutCommaOperator(parts[1]))));
  if (parts.size() > 2)
    imply("shared memory", std::optional(parseExpr(parts[2])), sharedBytes);
}

void StatedGeometry::applyTo(Launch &launch) const {
  launch.grid = grid ? grid : launch.grid;
  launch.block = block ? block : launch.block;
  launch.sharedBytes = sharedBytes.value_or(launch.sharedBytes);
}

} // namespace kcheck::launch

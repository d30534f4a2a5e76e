#include "analyzer/launch/Launch.h"

#include "analyzer/launch/ParameterKeys.h"
#include "analyzer/launch/PastedForms.h"
#include "analyzer/support/InputError.h"

#include <llvm/ADT/StringExtras.h>

namespace kcheck::launch {

const char *nameOf(Role role) {
  constexpr const char *names[] = {"input", "output", "scratch"};
  return names[static_cast<size_t>(role)];
}

Role parseRole(std::string_view text) {
  for (const Role role : {Role::Input, Role::Output, Role::Scratch})
    if (text == nameOf(role))
      return role;
  throw InputError("a role is input, output or scratch, not '" + std::string(text) + "'");
}

std::vector<Expr> parseList(std::string_view text) {
  if (llvm::StringRef(text).trim().empty())
    throw InputError("expected a list of sizes, such as 2,3,4");
  std::string items = unwrapList(text);
  constexpr std::string_view times = "×";
  if (items.find(times) != std::string::npos && items.find_first_of(",+-/") != std::string::npos)
    throw InputError("'×' is ambiguous here; write '*' for a product and ',' between sizes");
  for (size_t at = 0; (at = items.find(times, at)) != std::string::npos;)
    items.replace(at, times.size(), ",");
  const llvm::StringRef list = items;
  if (list.find_first_not_of("0123456789xX ") == llvm::StringRef::npos &&
      !list.starts_with_insensitive("x") && !list.ends_with_insensitive("x")) {
    if (list.starts_with_insensitive("0x") && list.count('x') + list.count('X') == 1)
      throw InputError("'" + items +
                       "' is ambiguous; write one size in decimal, or two with a comma");
    std::ranges::replace_if(items, [](char c) { return c == 'x' || c == 'X'; }, ',');
  }
  std::vector<Expr> sizes;
  for (const llvm::StringRef part : splitList(items))
    sizes.push_back(parseExpr(part.trim()));
  return sizes;
}

std::vector<ArgumentSpec> parsePointers(std::string_view text) {
  std::vector<ArgumentSpec> pointers;
  for (const llvm::StringRef part : splitList(text))
    pointers.push_back(spellsNull(part.trim().str()) ? ArgumentSpec{.value = "null"}
                                                     : ArgumentSpec{.shape = parseList(part)});
  if (pointers.empty())
    throw InputError("expected a size, a shape or null for each pointer, such as 300,[N,2],null");
  return pointers;
}

Range parseRange(std::string_view text) {
  const size_t dots = text.find("..");
  const Expr min = parseExpr(text.substr(0, dots));
  return {min, dots == std::string_view::npos ? min : parseExpr(text.substr(dots + 2))};
}

std::vector<Range> parseRanges(std::string_view text) {
  std::vector<Range> ranges;
  for (const llvm::StringRef part : splitList(text))
    ranges.push_back(parseRange(part));
  return ranges;
}

Extent toExtent(std::vector<Expr> sizes) {
  if (sizes.empty() || sizes.size() > 3)
    throw InputError("expected one to three sizes, not " + std::to_string(sizes.size()));
  sizes.resize(3, Expr::of(1));
  return {sizes[0], sizes[1], sizes[2]};
}

} // namespace kcheck::launch

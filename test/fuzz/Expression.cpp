// A size expression is refused with an InputError, or reads back from its text with the same value.
#include "analyzer/launch/Launch.h"
#include "analyzer/support/InputError.h"

#include <cstdlib>

namespace {

using namespace kcheck;
using namespace kcheck::launch;

template <class Work>
auto unlessRefused(Work work) -> std::optional<decltype(work())> {
  try {
    return work();
  } catch (const InputError &) {
    return std::nullopt;
  }
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  const std::string_view text(data, size);
  unlessRefused([&] { return parseList(text); });
  unlessRefused([&] { return parseRanges(text); });
  const auto expr = unlessRefused([&] { return parseExpr(text); });
  if (!expr)
    return 0;

  Bindings bindings;
  for (const std::string &name : namesIn(*expr))
    bindings.emplace(name, static_cast<Int>(bindings.size()) * 5 - 3);
  const std::string printed = toString(*expr);
  // Printing adds spaces, which may take a long expression past the limit.
  constexpr size_t surelyShort = 1000;
  const auto value = unlessRefused([&] { return evaluate(*expr, bindings); });
  if (value && printed.size() < surelyShort && evaluate(parseExpr(printed), bindings) != *value)
    std::abort();
  return 0;
}

#include "runtime-shim/client/Tally.h"

#include <span>

namespace kcheck::shim {

void Tally::add(Verdict verdict, bool isInSlab) {
  if (isInSlab && verdict == Verdict::Guarded)
    ++guardedInSlabs;
  ++(isInSlab && verdict == Verdict::Proved ? provedInSlabs
                                            : launches[static_cast<size_t>(verdict)]);
}

void Tally::addUnchecked(std::string_view owner, uint64_t count) {
  const uint64_t key = std::hash<std::string_view>()(owner) | 1;
  for (Owner &each : std::span(unchecked).subspan(owner.empty() ? unchecked.size() : 1)) {
    uint64_t held = each.key;
    if (held == 0 && each.key.compare_exchange_strong(held, key))
      owner.copy(each.name.data(), each.name.size() - 1);
    else if (held != key)
      continue;
    each.launches += count;
    return;
  }
  unchecked.front().launches += count;
}

} // namespace kcheck::shim

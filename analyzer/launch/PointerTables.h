#pragma once

#include "analyzer/launch/Launch.h"

namespace kcheck::launch {

/// Rewrites a spec with `pointers` as the buffer of addresses that it is, and returns a spec for
/// each of its targets. `inner` is their type if no dtype is stated. Throws InputError.
std::vector<ArgumentSpec> takeTargets(ArgumentSpec &table, const std::string &displayName,
                                      const std::optional<ElementType> &inner);

} // namespace kcheck::launch

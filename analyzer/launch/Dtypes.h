#pragma once

#include "analyzer/launch/Signature.h"

namespace kcheck::launch {

/// As parseDtype, but nothing for an unknown name. Throws InputError for an ambiguous one.
std::optional<ElementType> findDtype(std::string_view text);

} // namespace kcheck::launch

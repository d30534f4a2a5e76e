#pragma once

#include "analyzer/frontend/Unit.h"

namespace kcheck::frontend {

/// Throws InputError.
Unit readCuda(const Source &source, const std::string &text, Dependencies &dependencies);

} // namespace kcheck::frontend

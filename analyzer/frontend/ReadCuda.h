#pragma once

#include "analyzer/frontend/Unit.h"
#include "analyzer/frontend/UserView.h"

namespace kcheck::frontend {

/// Throws InputError, which is a CompileFailure if Clang has errors.
Unit readCuda(const Source &source, const std::string &text, Dependencies &dependencies,
              UserView &view);

} // namespace kcheck::frontend

#pragma once

#include "analyzer/frontend/Unit.h"
#include "analyzer/frontend/UserView.h"

namespace kcheck::frontend {

enum class Side { Device, Host };

/// On the host's side, the source's wanted kernels are host functions. Throws InputError, which is
/// a CompileFailure if Clang has errors.
Unit readCuda(const Source &source, const std::string &text, Dependencies &dependencies,
              UserView &view, Side side = Side::Device);

} // namespace kcheck::frontend

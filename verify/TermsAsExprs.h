#pragma once

#include "analyzer/model/LaunchTerms.h"

namespace kcheck::verify {

/// A term over a launch's dims and scalars as a size expression, if it can be one.
std::optional<launch::Expr> asExpr(const model::LaunchTerms &launch, term::Term term);

} // namespace kcheck::verify

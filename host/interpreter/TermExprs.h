#pragma once

#include "analyzer/launch/Expr.h"
#include "analyzer/term/Term.h"

namespace kcheck::host {

/// A term or a condition over dims as a size expression. Throws Stuck if there is none of a
/// reasonable length.
launch::Expr asExpr(term::Term term);

} // namespace kcheck::host

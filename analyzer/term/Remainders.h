#pragma once

#include "analyzer/term/Term.h"

namespace kcheck::term {

/// An equal term in which digits that were split off a number are that number again, as in
/// `x / 8 * 8 + x % 8`.
Term rejoinDigits(Term term);

} // namespace kcheck::term

#pragma once

#include "analyzer/term/Context.h"

namespace kcheck::term {

/// Code that divides by multiplying and shifting leaves a quotient `(c * x + o) / m` with large
/// numbers. This finds small ones with the same result for every x in the context's range; null if
/// there are none.
///
/// If `c * d = p * m + e` and `o * d = q * m + f`, the dividend over m is
/// `(p * x + q + (f + e * x) / m) / d`, whose floor is that of `(p * x + q) / d` wherever
/// `0 <= f + e * x < m`. The candidates for p / d are the convergents of c / m.
Term asPlainQuotient(Context &context, Term quotient);

} // namespace kcheck::term

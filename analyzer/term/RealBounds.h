#pragma once

#include "analyzer/term/Context.h"

/// Ties an integer that is computed in floats to the integers that it is computed from, as in
/// `int((i + 0.5f) * m / n)`. A float is a fraction of polynomials, but for an error that each
/// rounding adds to.
namespace kcheck::term {

/// Polynomials that are not negative in the context, about a conversion from a float to an integer.
Terms factsAboutConversion(Context &context, Term conversion);

/// A conversion of a clamped float as a clamp of conversions; any other term as it is.
Term withClampOutside(Context &context, Term conversion);

} // namespace kcheck::term

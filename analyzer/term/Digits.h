#pragma once

#include "analyzer/term/Context.h"

namespace kcheck::term {

/// A condition that, in the context, holds exactly if `value` is zero. A flat index is a number in
/// a mixed radix, and is zero only if each digit is; a solver finds that far easier.
Term isZeroByDigits(Context &context, Term value);

} // namespace kcheck::term

#pragma once

#include "analyzer/model/LoopSummary.h"

namespace kcheck::model {

/// Of a value that each iteration divides by one number, as `x >>= 2` does: what holds of the count
/// while the value is not yet zero. Its start is negative, or has more digits than that. Null for
/// another value.
Term whileNotZero(Machine &machine, const LoopProbe &probe, const LoopProbe::Carried &value,
                  Term count);

} // namespace kcheck::model

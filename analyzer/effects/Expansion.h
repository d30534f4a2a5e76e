#pragma once

#include "analyzer/effects/Operation.h"

namespace kcheck::effects {

/// Emits a PTX program, given its first `program.operands` registers, and leaves its results there.
void expandProgram(Emitter &ir, const ptx::Program &program, Registers &registers);

/// Turns each loop that only polls an mbarrier into one poll that succeeds. The code after it then
/// runs under no condition on a value that is not modelled.
void straightenWaits(ptx::Program &program);

} // namespace kcheck::effects

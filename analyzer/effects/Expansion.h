#pragma once

#include "analyzer/effects/Operation.h"

namespace kcheck::effects {

/// Emits a PTX program, given its first `program.operands` registers, and leaves its results there.
void expandProgram(Emitter &ir, const ptx::Program &program, Registers &registers);

} // namespace kcheck::effects

#pragma once

#include "replay/cpu/Floats.h"

namespace kcheck::replay::cpu {

/// The calls of exp, log and their kin whose results decide an access of a lowered kernel.
std::vector<const llvm::Instruction *> feedingFunctions(const llvm::Function &lowered);
/// Replaces those by the host's functions, with the error that a reading gives each.
void computeElementaryFunctions(llvm::Function &copy, FloatReading reading);

} // namespace kcheck::replay::cpu

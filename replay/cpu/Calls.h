#pragma once

#include <llvm/IR/InstrTypes.h>

namespace kcheck::replay::cpu {

/// Whether the CPU computes a Pure intrinsic bit for bit as a GPU does.
bool isExactIntrinsic(const llvm::CallBase &call);

} // namespace kcheck::replay::cpu

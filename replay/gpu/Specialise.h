#pragma once

#include "replay/gpu/GpuTarget.h"

namespace kcheck::replay::gpu {

/// Compiles in what the plan knows of the launch. That lets LLVM drop checks that cannot fail, and
/// makes ptxas use no more registers than the block can have.
void specialise(llvm::Function &kernel, const launch::Signature &signature, const Plan &plan);

} // namespace kcheck::replay::gpu

#pragma once

#include "replay/gpu/Survey.h"

namespace kcheck::replay::gpu {

/// Makes all calls of `recorder` in a kernel one call, after which the thread ends. That spares
/// ptxas most of its work, and the kernel the paths that go on after a fault. The rest of a warp
/// ends before an instruction that needs all of it. Where one needs several warps, which cannot
/// tell that another has ended, threads still go on without a faulty access.
void endAtFirstFault(llvm::Function &kernel, llvm::Function &recorder, const Survey &meanings);

} // namespace kcheck::replay::gpu

#pragma once

#include "replay/gpu/GpuTarget.h"

namespace kcheck::replay::gpu {

/// Links libdevice if the module needs it, optimises and emits PTX. Keeps only the symbols in
/// `exported`. Throws InputError.
std::string emitPtx(llvm::Module &module, const std::vector<std::string> &exported,
                    const Plan &plan);

} // namespace kcheck::replay::gpu

#pragma once

#include "analyzer/model/KernelModel.h"

namespace kcheck::model {

/// Whether the loop around an instruction polls only flags that the kernel cannot change. The host
/// or another kernel is meant to set those.
bool waitsForOutsiders(const KernelModel &model, const llvm::Instruction &inLoop);

} // namespace kcheck::model

#pragma once

#include "analyzer/model/KernelModel.h"

namespace kcheck::model {

/// Whether a loop has an atomic or `volatile` read.
bool polls(const KernelModel &model, const llvm::Loop &loop);

/// Whether the host, another GPU or another kernel may be meant to end a loop. Either the kernel
/// cannot change any flag that it polls, or it shares one with the system: by an access of that
/// scope, or by a `volatile` read and a fence of that scope.
bool waitsForOutsiders(const KernelModel &model, const llvm::Loop &loop);

} // namespace kcheck::model

#pragma once

#include "analyzer/frontend/Kernel.h"

namespace kcheck::frontend {

/// Reads a bool of source code as nvcc does, where Clang takes the lowest bit of its byte: it is
/// true unless the byte is zero, and as a number it is the byte itself. The second is done only for
/// shared memory and for buffers of scalars.
void readBoolsAsBytes(Kernel &kernel);

/// Whether it makes a number of a bool from any other memory, which is taken to hold 0 or 1.
bool trustsBool(const llvm::Instruction &instruction);

} // namespace kcheck::frontend

#pragma once

#include "analyzer/frontend/Kernel.h"

namespace kcheck::frontend {

/// Reads a bool of source code as nvcc does, where Clang takes the lowest bit of its byte: it is
/// true unless the byte is zero, and as a number it is the byte itself. The second is done only for
/// the bytes of a buffer, since the kernel's own bools hold 0 or 1.
void readBoolsAsBytes(Kernel &kernel);

} // namespace kcheck::frontend

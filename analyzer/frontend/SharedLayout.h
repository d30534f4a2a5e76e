#pragma once

#include "analyzer/frontend/Placement.h"
#include "analyzer/frontend/Prepare.h"

namespace llvm {
class GlobalVariable;
} // namespace llvm

namespace kcheck::frontend {

/// A kernel's shared memory, as nvcc and ptxas lay it out.
struct SharedLayout {
  std::vector<std::pair<llvm::GlobalVariable *, Placement>> variables;
  ByteRange staticBytes;
};

SharedLayout layOutShared(const Kernel &kernel, const Surroundings &surroundings);

/// The alignment that a global is emitted with.
uint64_t declaredAlignment(const llvm::GlobalVariable &global);
uint64_t bytesOf(const llvm::GlobalVariable &global);

} // namespace kcheck::frontend

#pragma once

namespace llvm {
class Function;
} // namespace llvm

namespace kcheck::frontend {

/// LLVM may build a wgmma descriptor on each of the ways into a block. This builds it after they
/// have joined, so that it can be followed back to its address.
void rebuildJoinedDescriptors(llvm::Function &function);

} // namespace kcheck::frontend

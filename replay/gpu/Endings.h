#pragma once

namespace llvm {
class Function;
} // namespace llvm

namespace kcheck::replay::gpu {

/// Makes all calls of `recorder` in a kernel one call, after which the thread ends. That spares
/// ptxas most of its work, and the kernel the paths that go on after a fault.
void endAtFirstFault(llvm::Function &kernel, llvm::Function &recorder);

} // namespace kcheck::replay::gpu

#pragma once

namespace llvm {
class Function;
} // namespace llvm

namespace kcheck::frontend::ptx {

/// Keeps what a compiler did to the source from being taken for a fault, or from hiding one. The
/// function does the same afterwards.
///
/// - A load of a vector ends at its last lane that is used: compilers widen aligned loads.
/// - An unwritten byte of a frame or a parameter is arbitrary, but no fault: padding is copied.
/// - What `printf` prints as a string is a pointer again, so that it must be a literal.
void allowForLostFacts(llvm::Function &function);

} // namespace kcheck::frontend::ptx

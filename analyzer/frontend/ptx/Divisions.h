#pragma once

namespace llvm {
class Function;
} // namespace llvm

namespace kcheck::frontend::ptx {

/// Writes as divisions and remainders again what a back end made of them: products with a
/// reciprocal, shifts with a bias, and a short cut for 64-bit operands that fit in 32 bits. It
/// replaces only what it shows to be equal for all operands.
void restoreDivisions(llvm::Function &function);

} // namespace kcheck::frontend::ptx

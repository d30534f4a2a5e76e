#pragma once

namespace llvm {
class Function;
} // namespace llvm

namespace kcheck::frontend {

/// Turns back into scalar code what LLVM's vectoriser does across the lanes of an integer vector:
/// reductions, tests of a whole mask, and a word that is joined from a value and a constant.
void unfoldAcrossLanes(llvm::Function &function);

} // namespace kcheck::frontend

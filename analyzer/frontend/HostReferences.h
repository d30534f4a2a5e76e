#pragma once

#include <llvm/ADT/StringRef.h>

namespace clang {
class CodeGenerator;
class Preprocessor;
} // namespace clang

namespace llvm {
class Module;
} // namespace llvm

namespace kcheck::frontend {

/// On the calls that markHostReferences() adds, whose callee's name is the explanation.
inline constexpr llvm::StringLiteral miscompiledAttribute = "kcheck.miscompiled";

/// Puts a call that leaves the kernel unknown wherever nvcc, with a warning at most, compiles
/// something else than the source says: it takes the use of a host function or variable for
/// unreachable, and lays out a `long double` in two ways.
void markHostReferences(llvm::Module &module, clang::CodeGenerator &generator,
                        clang::Preprocessor &preprocessor);

} // namespace kcheck::frontend

#pragma once

#include <llvm/ADT/StringRef.h>

/// What the preprocessor of the host's GCC, which is nvcc's, answers about its features.
namespace kcheck::frontend {

/// Of a function or trait that Clang has built in.
bool gccHasBuiltin(llvm::StringRef name);

/// `scope` is what stands before "::", if anything.
unsigned gccAttributeVersion(llvm::StringRef scope, llvm::StringRef name);

/// Whether -march and its kin may define a macro.
bool namesCpuFeature(llvm::StringRef macro);

} // namespace kcheck::frontend

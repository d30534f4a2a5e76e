#pragma once

#include "analyzer/launch/Signature.h"

#include <llvm/ADT/StringRef.h>

namespace llvm {
class Module;
} // namespace llvm

/// What the readers of LLVM IR and of PTX share.
namespace kcheck::frontend {

/// Where a file that debug info names is now: as named, or else beside the input.
std::string resolvedPath(llvm::StringRef named, llvm::StringRef inputPath);

/// A kernel's name as people write it.
std::string nameOfSymbol(const std::string &symbol);

/// Scalars and arrays of them. There is no host code to see, so none is taken to keep its
/// initialiser.
std::vector<launch::Variable> variablesOf(const llvm::Module &module);

} // namespace kcheck::frontend

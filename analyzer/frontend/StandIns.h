#pragma once

#include "analyzer/frontend/Compiler.h"

/// The headers in stand-in/: our own PyTorch, and what host code needs to be followed.
namespace kcheck::frontend {

/// Whether the stand-in for PyTorch goes by this name.
bool isTorchHeader(llvm::StringRef name);
/// Whether including this header after the stand-in changes nothing.
bool comesWithTorchStandIn(llvm::StringRef name);
/// What the first include of it counts as, so that most files share one precompiled header.
Directive torchStandIn();

/// Rewrites a scan's directives as a compilation with the stand-in will list them. Returns false,
/// and changes nothing, if they include no header of PyTorch's or the real one `isInstalled`.
bool adoptTorchStandIn(std::vector<Directive> &directives,
                       llvm::function_ref<bool(llvm::StringRef)> isInstalled);
void addTorchStandIn(CompileJob &job);

/// What precedes the host's side of a source, given what precedes the device's.
std::string hostPrelude(const std::string &toolkitDeclarations);

} // namespace kcheck::frontend

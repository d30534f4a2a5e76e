#pragma once

#include "analyzer/frontend/Program.h"

#include <llvm/ADT/StringRef.h>

namespace kcheck::frontend {

/// The host's side of a CUDA source, as unoptimised x86-64 IR. Only the user's functions have line
/// numbers. stand-in/calls.h says how the source's functions are offered to be called.
struct HostCode {
  std::shared_ptr<llvm::LLVMContext> context;
  std::shared_ptr<llvm::Module> module;
  /// Why the compiler could not offer the wanted function by its C++ name; empty if it could.
  std::string lookupError;
  Dependencies dependencies;
  Questions questions;
};

/// The source's one wanted kernel is the host function. Throws as Program does.
HostCode readHostCode(const Source &source);

/// A quick look at the text. Throws InputError.
bool mayDefineMain(const Source &source);

/// The kernel's symbol, if the function is what the host calls to launch it; or else empty.
llvm::StringRef kernelLaunchedBy(const llvm::Function &function);
/// Those of a function of the user's. A parameter without a name has an empty one.
std::vector<std::string> parameterNames(const llvm::Function &function);
/// Whether it is the host's shadow of a `__device__`, `__constant__` or `__managed__` variable.
bool isShadow(const llvm::Value &global);

} // namespace kcheck::frontend

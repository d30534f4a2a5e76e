#pragma once

#include "analyzer/launch/Toolchain.h"

#include <llvm/ADT/StringRef.h>

namespace kcheck::frontend {

/// By name: the definition, or nothing for a macro that must be undefined.
using Macros = std::map<std::string, std::optional<std::string>, std::less<>>;

/// How the toolchain's predefined macros differ from those of the Clang inside kcheck. `arch` and
/// `flags` are the launch's, but -D and -U are not applied.
Macros predefinedMacros(const launch::Toolchain &toolchain, std::string_view arch,
                        const std::vector<std::string> &flags);

/// Whether a macro tells of the compiler, so that the headers that Clang needs must not see the
/// user's definition of it.
bool describesCompiler(llvm::StringRef macro);

/// Whether a macro may come from the headers that nvcc includes unasked, or from one that kcheck
/// has a light version of. A wrong yes costs time only.
bool mayComeFromImpliedHeaders(llvm::StringRef macro);

} // namespace kcheck::frontend

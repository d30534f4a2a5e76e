#pragma once

#include "analyzer/frontend/Compiler.h"

namespace clang {
class FrontendAction;
} // namespace clang

namespace kcheck::frontend {

/// The name under which the code for CompileJob::lookups is compiled, one a line.
inline constexpr llvm::StringLiteral lookupFile = "<kernel name>";

/// Runs an action on a job's file, with `suffix` appended to it.
CompileErrors runClang(const CompileJob &job, clang::FrontendAction &action,
                       llvm::StringRef suffix = "");

} // namespace kcheck::frontend

#pragma once

#include "analyzer/frontend/ClangArguments.h"
#include "analyzer/frontend/Compiler.h"

namespace kcheck::frontend {

/// Lets `attempt` compile the job with headers from elsewhere precompiled: the code of `opening`,
/// and as many of the includes among `directives` as can be read early without a change of meaning.
/// Returns what the last attempt did, or false if the headers could not be precompiled.
bool withPrecompiledHeaders(const CompileJob &job, const UserFlags &flags,
                            const std::string &opening, std::vector<Directive> directives,
                            llvm::function_ref<bool(CompileJob)> attempt);

} // namespace kcheck::frontend

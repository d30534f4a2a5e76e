#pragma once

#include "host/Lifetimes.h"
#include "report/Report.h"

namespace kcheck::host {

/// Code from a macro stands where the macro is used.
SourceLocation locate(const clang::SourceManager &sources, clang::SourceLocation location);

/// Words the faults: one finding for each place, in the order of the source.
std::vector<report::Finding> findingsFor(const std::vector<Dangling> &faults,
                                         const clang::ASTContext &context, Types &types);

} // namespace kcheck::host

#pragma once

namespace clang {
class CompilerInstance;
class CompilerInvocation;
} // namespace clang

/// Where the C++ that nvcc reads differs from Clang's.
namespace kcheck::frontend {

void adoptNvccLayout(clang::CompilerInvocation &invocation);

/// Accepts what nvcc accepts. Call it once the preprocessor exists.
void adoptNvccGrammar(clang::CompilerInstance &compiler);

} // namespace kcheck::frontend

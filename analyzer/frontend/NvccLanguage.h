#pragma once

namespace clang {
class CompilerInstance;
class CompilerInvocation;
class Preprocessor;
class Token;
} // namespace clang

/// Where the C++ that nvcc reads differs from Clang's.
namespace kcheck::frontend {

void adoptNvccLayout(clang::CompilerInvocation &invocation);

/// Accepts what nvcc accepts. Call it once the preprocessor exists.
void adoptNvccGrammar(clang::CompilerInstance &compiler);

/// Supplies the commas between the operands of an `asm`, which nvcc does without.
class AssemblyCommas {
public:
  explicit AssemblyCommas(clang::Preprocessor &preprocessor) : preprocessor(preprocessor) {}

  /// Takes each token before the parser does.
  void operator()(clang::Token &token);

private:
  clang::Preprocessor &preprocessor;
  bool inAssembly = false, afterOperand = false;
  unsigned depth = 0;
};

} // namespace kcheck::frontend

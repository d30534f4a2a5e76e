#pragma once

#include "analyzer/frontend/Compiler.h"

namespace clang {
class Token;
} // namespace clang

namespace kcheck::frontend {

/// Calls Dependencies::noteSpelling for code that would not mean the same in another folder: it
/// names a header by an absolute path, or computes with the name of its own file. In the text of an
/// `assert`, and in a host function that no kernel can see, that name changes no verdict.
class PathUses {
public:
  PathUses(clang::CompilerInstance &compiler, const CompileJob &job);

  /// Takes each token that the parser gets.
  void operator()(const clang::Token &token) const;

private:
  clang::CompilerInstance &compiler;
  const CompileJob &job;
};

} // namespace kcheck::frontend

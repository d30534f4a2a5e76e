#pragma once

#include "analyzer/frontend/Compiler.h"

namespace clang {
class Token;
} // namespace clang

namespace kcheck::frontend {

/// Calls Dependencies::noteSpelling for code that would not mean the same in another folder: it
/// names a header by an absolute path, or computes with the name of its own file. In the text of an
/// `assert`, that name changes no verdict. In a host function it can do so only through the
/// instances of templates, which Program::kernel sees to.
class PathUses {
public:
  PathUses(clang::CompilerInstance &compiler, const CompileJob &job);

  /// Takes each token that the parser gets.
  void operator()(const clang::Token &token) const;

private:
  class Directives;

  clang::CompilerInstance &compiler;
  const CompileJob &job;
  /// The preprocessor owns it.
  Directives *directives;
};

} // namespace kcheck::frontend

#pragma once

#include <clang/Basic/SourceLocation.h>
#include <llvm/ADT/STLFunctionalExtras.h>

#include <optional>

namespace clang {
class Decl;
class NamedDecl;
class SourceManager;
} // namespace clang

namespace kcheck::frontend {

/// Calls `visit` with what each name in a declaration stands for, or may stand for in a template.
void forEachReference(clang::Decl &declaration,
                      llvm::function_ref<void(const clang::NamedDecl &)> visit);

/// The line of a precompiled header's own text that holds a place, or that led to its file.
struct HeaderLine {
  unsigned number = 0;
  bool isIncluded = false;
};

/// Nothing for a place outside the precompiled header.
std::optional<HeaderLine> headerLineOf(const clang::SourceManager &sources,
                                       clang::SourceLocation place);

} // namespace kcheck::frontend

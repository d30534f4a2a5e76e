#pragma once

#include <clang/Lex/Token.h>
#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/SmallVector.h>

#include <vector>

namespace kcheck::frontend {

/// A declaration at the scope of a namespace, as a range of tokens.
struct OutlinedDeclaration {
  size_t begin = 0, end = 0;
  /// Where the body of a host function starts, which nothing outside it depends on; else `end`.
  size_t hostBody = 0;
  /// All that it may declare, and perhaps more.
  llvm::SmallVector<llvm::StringRef, 2> names;
  bool isKernel = false;
  /// A variable or typedef of the host in the global namespace, which hides and overloads nothing.
  bool isPlainGlobal = false;
  /// Whether other code can depend on it without using one of its names.
  bool actsUnnamed = false;
};

/// Splits preprocessed code by its brackets alone, so that code which does not compile has an
/// outline too.
std::vector<OutlinedDeclaration> outline(llvm::ArrayRef<clang::Token> tokens);

} // namespace kcheck::frontend

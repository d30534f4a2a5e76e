#pragma once

#include <llvm/ADT/DenseMap.h>

namespace clang {
class ASTContext;
class Expr;
class Stmt;
class VarDecl;
} // namespace clang

namespace kcheck::frontend {

bool isPlainInteger(const clang::Expr &expression);

/// Finds constants like `65536 * 65536`, whose wrapped value Clang would use without a trace.
class FaultyConstants {
public:
  explicit FaultyConstants(clang::ASTContext &context) : context(context) {}

  /// Whether it is a constant whose computation overflows or divides by zero.
  bool isFaulty(clang::Expr &expression);
  /// Of a variable that is a constant, also after its initialiser has been changed.
  bool isFaulty(clang::VarDecl &variable);
  /// The const scalar variable that an expression reads, if its initialiser is faulty.
  clang::VarDecl *scalarReadBy(clang::Stmt *statement);
  /// The const variable that an expression names, if its initialiser is undefined.
  clang::VarDecl *undefinedNamedBy(clang::Stmt *statement);

private:
  bool namesFaulty(clang::Expr &constant);

  clang::ASTContext &context;
  llvm::DenseMap<const clang::VarDecl *, bool> variables;
};

} // namespace kcheck::frontend

#pragma once

#include <llvm/ADT/DenseMap.h>

namespace clang {
class ASTContext;
class BinaryOperator;
class Expr;
class Stmt;
class VarDecl;
} // namespace clang

namespace kcheck::frontend {

bool isPlainInteger(const clang::Expr &expression);
/// `1 << 31` is how people spell a mask, and C++ defines it.
bool isSignBit(const clang::BinaryOperator &shift, const clang::ASTContext &context);

/// Finds constants like `65536 * 65536`, whose wrapped value Clang would use without a trace.
class FaultyConstants {
public:
  explicit FaultyConstants(clang::ASTContext &context) : context(context) {}

  /// Whether it is a constant whose computation overflows, divides by zero or shifts into the sign.
  bool isFaulty(clang::Expr &expression);
  /// The const integer variable that an expression reads, if its initialiser is faulty.
  clang::VarDecl *scalarReadBy(clang::Stmt *statement);
  /// Whether it names a const variable in static storage whose initialiser is undefined.
  bool namesFaultyTable(clang::Stmt *statement);

private:
  bool shiftsIntoSign(const clang::Stmt &statement) const;

  clang::ASTContext &context;
  llvm::DenseMap<const clang::VarDecl *, bool> scalars, tables;
};

} // namespace kcheck::frontend

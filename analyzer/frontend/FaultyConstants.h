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
  /// Of a variable that is a constant, also after its initialiser has been changed.
  bool isFaulty(clang::VarDecl &variable) { return faultOf(variable) != Fault::None; }
  /// The const scalar variable that an expression reads, if its initialiser is faulty.
  clang::VarDecl *scalarReadBy(clang::Stmt *statement);
  /// The const variable that an expression names, if its initialiser is undefined.
  clang::VarDecl *undefinedNamedBy(clang::Stmt *statement);

private:
  /// C++ defines a shift into the sign, and libraries of masks rely on that.
  enum class Fault { None, SignShift, Undefined };

  Fault faultOf(clang::VarDecl &variable);
  Fault faultAmongParts(clang::Expr &constant);
  bool shiftsIntoSign(const clang::Stmt &statement) const;

  clang::ASTContext &context;
  llvm::DenseMap<const clang::VarDecl *, Fault> variables;
};

} // namespace kcheck::frontend

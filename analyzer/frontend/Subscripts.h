#pragma once

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>

#include <string>

namespace clang {
class ArraySubscriptExpr;
class Expr;
class Stmt;
} // namespace clang

namespace llvm {
class CallInst;
} // namespace llvm

/// IR does not tell `tile[0][i]` from `(&tile[0][0])[i]`, so the syntax tree must.
namespace kcheck::frontend {

/// On an `llvm.assume` that stands for a subscript: the array as text, and its indices as text. The
/// condition is `index >= 0 & index < size`.
inline constexpr llvm::StringLiteral subscriptMetadata = "kcheck.subscript";

struct InnerSubscript {
  clang::ArraySubscriptExpr *expression;
  /// What boundSubscript() needs to know.
  std::string label;
};

/// The subscripts of inner and member arrays through which a statement itself reads or writes, or
/// to whose elements it binds references.
llvm::SmallVector<InnerSubscript, 2> subscriptsUsedBy(clang::Stmt &statement);

/// Those of an initialiser that stands in no statement.
llvm::SmallVector<InnerSubscript, 2> subscriptsBoundBy(clang::Expr &initialiser);

/// Takes a call whose operand is the index. For an access, it adds the `llvm.assume` in front of
/// that; for a reference, it leaves the rest to boundReferences().
void boundSubscript(llvm::CallInst &mark, llvm::StringRef label);

} // namespace kcheck::frontend

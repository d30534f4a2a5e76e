#pragma once

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>

#include <string>

namespace clang {
class ArraySubscriptExpr;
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

/// The subscripts of inner and member arrays through which a statement itself reads or writes.
llvm::SmallVector<InnerSubscript, 2> subscriptsAccessedBy(clang::Stmt &statement);

/// Adds the `llvm.assume` in front of a call whose operand is the index.
void boundSubscript(llvm::CallInst &mark, llvm::StringRef label);

} // namespace kcheck::frontend

#include "analyzer/frontend/FaultyConstants.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Expr.h>
#include <clang/Basic/SourceManager.h>

namespace kcheck::frontend {
namespace {

using namespace clang;

/// The user's initialised const variable that an expression names.
VarDecl *constantNamedBy(Stmt *statement) {
  auto *reference = dyn_cast_or_null<DeclRefExpr>(statement);
  auto *member = dyn_cast_or_null<MemberExpr>(statement);
  auto *variable = dyn_cast_or_null<VarDecl>(reference ? reference->getDecl()
                                             : member  ? member->getMemberDecl()
                                                       : nullptr);
  const VarDecl *initialised = nullptr;
  if (!variable || isa<ParmVarDecl>(variable) || !variable->getAnyInitializer(initialised))
    return nullptr;
  const ASTContext &context = variable->getASTContext();
  if (!variable->getType().isConstant(context) ||
      initialised->getInit()->isInstantiationDependent() ||
      context.getSourceManager().isInSystemHeader(variable->getLocation()))
    return nullptr;
  return const_cast<VarDecl *>(initialised);
}

} // namespace

bool isPlainInteger(const Expr &expression) {
  return !expression.isInstantiationDependent() && expression.isPRValue() &&
         expression.getType()->isIntegerType();
}

bool FaultyConstants::namesFaulty(Expr &constant) {
  for (llvm::SmallVector<Stmt *> parts{&constant}; !parts.empty();) {
    Stmt *part = parts.pop_back_val();
    if (undefinedNamedBy(part))
      return true;
    if (part)
      llvm::append_range(parts, part->children());
  }
  return false;
}

bool FaultyConstants::isFaulty(VarDecl &variable) {
  Expr *value = variable.getInit();
  if (!variables.try_emplace(&variable, false).second || value->isInstantiationDependent() ||
      !variable.evaluateValue())
    return variables[&variable];
  // A constexpr one would not have compiled if it were undefined.
  Expr::EvalResult result;
  if (!variable.isConstexpr())
    value->EvaluateAsRValue(result, context);
  const bool faulty = result.HasUndefinedBehavior || namesFaulty(*value);
  return variables[&variable] = faulty;
}

bool FaultyConstants::isFaulty(Expr &expression) {
  Expr::EvalResult result;
  return !expression.isInstantiationDependent() && expression.EvaluateAsRValue(result, context) &&
         (result.HasUndefinedBehavior || namesFaulty(expression));
}

VarDecl *FaultyConstants::scalarReadBy(Stmt *statement) {
  auto *read = dyn_cast_or_null<ImplicitCastExpr>(statement);
  VarDecl *variable = read && read->getCastKind() == CK_LValueToRValue
                          ? constantNamedBy(read->getSubExpr()->IgnoreParens())
                          : nullptr;
  return variable && variable->getType()->isScalarType() && variable->getInit()->isPRValue() &&
                 isFaulty(*variable)
             ? variable
             : nullptr;
}

VarDecl *FaultyConstants::undefinedNamedBy(Stmt *statement) {
  VarDecl *variable = constantNamedBy(statement);
  return variable && isFaulty(*variable) ? variable : nullptr;
}

} // namespace kcheck::frontend

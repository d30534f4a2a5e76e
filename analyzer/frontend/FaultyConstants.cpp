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

bool isSignBit(const BinaryOperator &shift, const ASTContext &context) {
  const auto *one = dyn_cast<IntegerLiteral>(shift.getLHS()->IgnoreParens());
  const auto *amount = dyn_cast<IntegerLiteral>(shift.getRHS()->IgnoreParens());
  return one && amount && one->getValue() == 1 &&
         amount->getValue() == context.getIntWidth(shift.getType()) - 1;
}

bool FaultyConstants::shiftsIntoSign(const Stmt &statement) const {
  const auto *shift = dyn_cast<BinaryOperator>(&statement);
  Expr::EvalResult value, amount;
  if (!shift || shift->getOpcode() != BO_Shl || !isPlainInteger(*shift) ||
      !shift->getType()->isSignedIntegerType() || isSignBit(*shift, context) ||
      !shift->getLHS()->EvaluateAsInt(value, context) ||
      !shift->getRHS()->EvaluateAsInt(amount, context))
    return false;
  bool overflows = false;
  (void)value.Val.getInt().sshl_ov(amount.Val.getInt(), overflows);
  return overflows;
}

FaultyConstants::Fault FaultyConstants::faultAmongParts(Expr &constant) {
  Fault worst = Fault::None;
  for (llvm::SmallVector<Stmt *> parts{&constant}; !parts.empty();) {
    Stmt *part = parts.pop_back_val();
    if (!part)
      continue;
    if (VarDecl *variable = constantNamedBy(part))
      worst = std::max(worst, faultOf(*variable));
    else if (shiftsIntoSign(*part))
      worst = std::max(worst, Fault::SignShift);
    llvm::append_range(parts, part->children());
  }
  return worst;
}

FaultyConstants::Fault FaultyConstants::faultOf(VarDecl &variable) {
  Expr *value = variable.getInit();
  if (!variables.try_emplace(&variable, Fault::None).second || value->isInstantiationDependent() ||
      !variable.evaluateValue())
    return variables[&variable];
  // A constexpr one would not have compiled if it were undefined.
  Expr::EvalResult result;
  if (!variable.isConstexpr())
    value->EvaluateAsRValue(result, context);
  const Fault fault = result.HasUndefinedBehavior ? Fault::Undefined : faultAmongParts(*value);
  return variables[&variable] = fault;
}

bool FaultyConstants::isFaulty(Expr &expression) {
  Expr::EvalResult result;
  return !expression.isInstantiationDependent() && expression.EvaluateAsRValue(result, context) &&
         (result.HasUndefinedBehavior || faultAmongParts(expression) != Fault::None);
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
  return variable && faultOf(*variable) == Fault::Undefined ? variable : nullptr;
}

} // namespace kcheck::frontend

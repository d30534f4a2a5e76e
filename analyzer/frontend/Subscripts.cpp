#include "analyzer/frontend/Subscripts.h"

#include "analyzer/frontend/ElementReferences.h"

#include <clang/AST/DeclCXX.h>
#include <clang/AST/ExprCXX.h>
#include <llvm/IR/Instructions.h>

namespace kcheck::frontend {
namespace {

using namespace clang;

/// "tile[]" or "node.keys".
std::string pathOf(const Expr &expression) {
  const Expr *inner = expression.IgnoreParenCasts();
  if (const auto *element = dyn_cast<ArraySubscriptExpr>(inner))
    return pathOf(*element->getBase()) + "[]";
  if (const auto *member = dyn_cast<MemberExpr>(inner)) {
    const std::string owner = pathOf(*member->getBase());
    const std::string name = member->getMemberDecl()->getNameAsString();
    return owner.empty() || name.empty() ? owner + name : owner + "." + name;
  }
  const auto *variable = dyn_cast<DeclRefExpr>(inner);
  return variable ? variable->getDecl()->getNameAsString() : "";
}

/// Nothing for a whole variable, and for a last member that stands for a flexible array.
std::optional<uint64_t> innerSizeOf(const Expr &array) {
  const auto *type = dyn_cast_or_null<ConstantArrayType>(array.getType()->getAsArrayTypeUnsafe());
  if (!type || type->getZExtSize() == 0)
    return std::nullopt;
  const uint64_t size = type->getZExtSize();
  if (isa<ArraySubscriptExpr>(array))
    return size;
  if (const auto *name = dyn_cast<DeclRefExpr>(&array)) {
    const auto *variable = dyn_cast<VarDecl>(name->getDecl());
    if (variable && !variable->getType()->isReferenceType())
      return std::nullopt;
    if (variable && variable->isLocalVarDecl() && variable->hasInit())
      if (const Expr *named = variable->getInit()->IgnoreParenImpCasts(); !isa<DeclRefExpr>(named))
        return innerSizeOf(*named);
  }
  const auto *member = dyn_cast<MemberExpr>(&array);
  const auto *field = member ? dyn_cast<FieldDecl>(member->getMemberDecl()) : nullptr;
  if (member && !field)
    return std::nullopt;
  // What a reference or a pointer leads to may be such a member.
  const bool mayBeLast = !field || field->getType()->isReferenceType() ||
                         field->getParent()->isUnion() ||
                         field->getFieldIndex() + 1 == field->getParent()->getNumFields();
  return mayBeLast && size == 1 ? std::nullopt : std::optional(size);
}

/// The first letter of a label.
enum class Usage : char { Access = 'a', Reference = 'r' };

using Found = llvm::SmallVectorImpl<InnerSubscript>;

/// The operands that an lvalue may be, or be a part of.
llvm::SmallVector<Expr *, 2> placesBehind(Expr &place) {
  if (auto *conversion = dyn_cast<CastExpr>(&place);
      conversion && (isa<ImplicitCastExpr>(place) || conversion->getCastKind() == CK_NoOp))
    return {conversion->getSubExpr()};
  if (auto *whole = dyn_cast<FullExpr>(&place))
    return {whole->getSubExpr()};
  if (auto *choice = dyn_cast<ConditionalOperator>(&place))
    return {choice->getTrueExpr(), choice->getFalseExpr()};
  if (auto *comma = dyn_cast<BinaryOperator>(&place); comma && comma->isCommaOp())
    return {comma->getRHS()};
  if (auto *member = dyn_cast<MemberExpr>(&place); member && !member->isArrow())
    return {member->getBase()};
  return {};
}

void addSubscripts(Expr *place, Usage usage, Found &found) {
  if (!place || !place->isGLValue())
    return;
  place = place->IgnoreParens();
  for (Expr *inner : placesBehind(*place))
    addSubscripts(inner, usage, found);
  auto *element = dyn_cast<ArraySubscriptExpr>(place);
  auto *decay = element ? dyn_cast<ImplicitCastExpr>(element->getBase()) : nullptr;
  if (!decay || decay->getCastKind() != CK_ArrayToPointerDecay ||
      element->isInstantiationDependent())
    return;
  Expr *array = decay->getSubExpr()->IgnoreParens();
  const auto *literal = dyn_cast<IntegerLiteral>(element->getIdx());
  const char sign = element->getIdx()->getType()->isSignedIntegerOrEnumerationType() ? 's' : 'u';
  if (const std::optional<uint64_t> size = innerSizeOf(*array);
      size && !(literal && literal->getValue().ult(*size)))
    found.push_back({element, std::string{static_cast<char>(usage), sign} + std::to_string(*size) +
                                  ":" + pathOf(*array) + ":"});
  addSubscripts(array, usage, found);
}

void addOperands(CallExpr &call, Found &found) {
  if (auto *method = dyn_cast<CXXMemberCallExpr>(&call))
    addSubscripts(method->getImplicitObjectArgument(), Usage::Reference, found);
  for (Expr *operand : call.arguments())
    addSubscripts(operand, Usage::Reference, found);
  const FunctionDecl *callee = call.getDirectCallee();
  if (callee && callee->getIdentifier() && call.getNumArgs() != 0 &&
      (callee->getName().starts_with("atomic") || callee->getName() == "__ldg"))
    if (auto *address = dyn_cast<UnaryOperator>(call.getArg(0)->IgnoreParenImpCasts());
        address && address->getOpcode() == UO_AddrOf)
      addSubscripts(address->getSubExpr(), Usage::Access, found);
}

} // namespace

llvm::SmallVector<InnerSubscript, 2> subscriptsUsedBy(Stmt &statement) {
  llvm::SmallVector<InnerSubscript, 2> found;
  if (auto *read = dyn_cast<ImplicitCastExpr>(&statement)) {
    if (read->getCastKind() == CK_LValueToRValue)
      addSubscripts(read->getSubExpr(), Usage::Access, found);
  } else if (auto *binary = dyn_cast<BinaryOperator>(&statement)) {
    if (binary->isAssignmentOp())
      addSubscripts(binary->getLHS(), Usage::Access, found);
  } else if (auto *unary = dyn_cast<UnaryOperator>(&statement)) {
    if (unary->isIncrementDecrementOp())
      addSubscripts(unary->getSubExpr(), Usage::Access, found);
  } else if (auto *assembly = dyn_cast<GCCAsmStmt>(&statement)) {
    for (Expr *output : assembly->outputs())
      addSubscripts(output, Usage::Access, found);
  } else if (auto *call = dyn_cast<CallExpr>(&statement)) {
    addOperands(*call, found);
  } else if (isa<CXXConstructExpr, DeclStmt, ReturnStmt, InitListExpr, CXXParenListInitExpr,
                 LambdaExpr>(statement)) {
    for (Stmt *child : statement.children())
      addSubscripts(dyn_cast_or_null<Expr>(child), Usage::Reference, found);
  }
  return found;
}

llvm::SmallVector<InnerSubscript, 2> subscriptsBoundBy(Expr &initialiser) {
  llvm::SmallVector<InnerSubscript, 2> found;
  addSubscripts(&initialiser, Usage::Reference, found);
  return found;
}

void boundSubscript(llvm::CallInst &mark, llvm::StringRef label) {
  const auto [digits, rest] = label.drop_front(2).split(':');
  const Subscript subscript{mark.getArgOperand(0), label[1] == 's', std::stoull(digits.str()),
                            rest.split(':').first};
  if (label.front() == static_cast<char>(Usage::Access) || !markReference(mark, subscript))
    subscript.requireBefore(mark);
}

} // namespace kcheck::frontend

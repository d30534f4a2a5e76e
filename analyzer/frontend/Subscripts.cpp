#include "analyzer/frontend/Subscripts.h"

#include <clang/AST/DeclCXX.h>
#include <clang/AST/ExprCXX.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/NoFolder.h>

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
  if (isa<ArraySubscriptExpr>(array))
    return type->getZExtSize();
  if (const auto *name = dyn_cast<DeclRefExpr>(&array)) {
    const auto *alias = dyn_cast<VarDecl>(name->getDecl());
    if (!alias || !alias->isLocalVarDecl() || !alias->getType()->isReferenceType() ||
        !alias->hasInit())
      return std::nullopt;
    const Expr *named = alias->getInit()->IgnoreParenImpCasts();
    return isa<DeclRefExpr>(named) ? std::nullopt : innerSizeOf(*named);
  }
  const auto *member = dyn_cast<MemberExpr>(&array);
  const auto *field = member ? dyn_cast<FieldDecl>(member->getMemberDecl()) : nullptr;
  if (!field || field->getType()->isReferenceType())
    return std::nullopt;
  const RecordDecl &record = *field->getParent();
  const bool isLast = record.isUnion() || field->getFieldIndex() + 1 == record.getNumFields();
  return isLast && type->getZExtSize() == 1 ? std::nullopt : std::optional(type->getZExtSize());
}

void addSubscripts(Expr *place, llvm::SmallVectorImpl<InnerSubscript> &found) {
  place = place->IgnoreParens();
  if (auto *conversion = dyn_cast<ImplicitCastExpr>(place); conversion && place->isGLValue())
    return addSubscripts(conversion->getSubExpr(), found);
  if (auto *choice = dyn_cast<ConditionalOperator>(place); choice && place->isGLValue()) {
    addSubscripts(choice->getTrueExpr(), found);
    return addSubscripts(choice->getFalseExpr(), found);
  }
  if (auto *member = dyn_cast<MemberExpr>(place); member && !member->isArrow())
    return addSubscripts(member->getBase(), found);
  auto *element = dyn_cast<ArraySubscriptExpr>(place);
  auto *decay = element ? dyn_cast<ImplicitCastExpr>(element->getBase()) : nullptr;
  if (!decay || decay->getCastKind() != CK_ArrayToPointerDecay ||
      element->isInstantiationDependent())
    return;
  Expr *array = decay->getSubExpr()->IgnoreParens();
  const auto *literal = dyn_cast<IntegerLiteral>(element->getIdx());
  if (const std::optional<uint64_t> size = innerSizeOf(*array);
      size && !(literal && literal->getValue().ult(*size)))
    found.push_back(
        {element, (element->getIdx()->getType()->isSignedIntegerOrEnumerationType() ? "s" : "u") +
                      std::to_string(*size) + ":" + pathOf(*array) + ":"});
  addSubscripts(array, found);
}

/// Those of its operands that a call surely reads or writes as a whole.
void addOperands(CallExpr &call, llvm::SmallVectorImpl<InnerSubscript> &found) {
  const FunctionDecl *callee = call.getDirectCallee();
  if (!callee)
    return;
  const bool compares = callee->getIdentifier() && call.getNumArgs() == 2 &&
                        (callee->getName() == "min" || callee->getName() == "max");
  if (auto *operation = dyn_cast<CXXOperatorCallExpr>(&call);
      compares || (operation && (operation->isAssignmentOp() || operation->isInfixBinaryOp()))) {
    for (Expr *operand : call.arguments())
      addSubscripts(operand, found);
  } else if (auto *method = dyn_cast<CXXMemberCallExpr>(&call);
             method && isa<CXXConversionDecl>(callee)) {
    addSubscripts(method->getImplicitObjectArgument(), found);
  } else if (callee->getIdentifier() && call.getNumArgs() != 0 &&
             (callee->getName().starts_with("atomic") || callee->getName() == "__ldg")) {
    if (auto *address = dyn_cast<UnaryOperator>(call.getArg(0)->IgnoreParenImpCasts());
        address && address->getOpcode() == UO_AddrOf)
      addSubscripts(address->getSubExpr(), found);
  }
}

} // namespace

llvm::SmallVector<InnerSubscript, 2> subscriptsAccessedBy(Stmt &statement) {
  llvm::SmallVector<InnerSubscript, 2> found;
  if (auto *read = dyn_cast<ImplicitCastExpr>(&statement)) {
    if (read->getCastKind() == CK_LValueToRValue)
      addSubscripts(read->getSubExpr(), found);
  } else if (auto *binary = dyn_cast<BinaryOperator>(&statement)) {
    if (binary->isAssignmentOp())
      addSubscripts(binary->getLHS(), found);
  } else if (auto *unary = dyn_cast<UnaryOperator>(&statement)) {
    if (unary->isIncrementDecrementOp())
      addSubscripts(unary->getSubExpr(), found);
  } else if (auto *copy = dyn_cast<CXXConstructExpr>(&statement)) {
    if (copy->getConstructor()->isCopyOrMoveConstructor())
      addSubscripts(copy->getArg(0), found);
  } else if (auto *call = dyn_cast<CallExpr>(&statement)) {
    addOperands(*call, found);
  }
  return found;
}

void boundSubscript(llvm::CallInst &mark, llvm::StringRef label) {
  const bool isSigned = label.front() == 's';
  const auto [digits, rest] = label.drop_front().split(':');
  const uint64_t size = std::stoull(digits.str());
  llvm::IRBuilder<llvm::NoFolder> builder(&mark);
  llvm::Value *index = builder.CreateIntCast(mark.getArgOperand(0), builder.getInt64Ty(), isSigned);
  llvm::Value *above = builder.CreateICmpSGE(index, builder.getInt64(0));
  llvm::Value *below = builder.CreateICmpSLT(index, builder.getInt64(size));
  llvm::LLVMContext &context = mark.getContext();
  builder.CreateAssumption(builder.CreateAnd(above, below))
      ->setMetadata(subscriptMetadata,
                    llvm::MDNode::get(
                        context, {llvm::MDString::get(context, rest.split(':').first),
                                  llvm::MDString::get(context, "0.." + std::to_string(size - 1))}));
}

} // namespace kcheck::frontend

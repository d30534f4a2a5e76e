// A mark is a call of a constexpr identity function that is never emitted. The constant evaluator
// sees through it, so the program's meaning stays; the code generator cannot fold it. Where the
// generator would ask the evaluator about a faulty constant, a plain call goes in front of it.

#include "analyzer/frontend/Ast.h"
#include "analyzer/frontend/FaultyConstants.h"
#include "analyzer/frontend/SignedShift.h"
#include "analyzer/frontend/Subscripts.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclCXX.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/Builtins.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

namespace kcheck::frontend {
namespace {

using namespace clang;

constexpr llvm::StringLiteral shiftMark = "kcheck.mark.shift.";
constexpr llvm::StringLiteral operandMark = "kcheck.mark.operand.";
constexpr llvm::StringLiteral subscriptMark = "kcheck.mark.subscript.";
constexpr llvm::StringLiteral runTimeMark = "kcheck.mark.runtime";
/// This call stays, and leaves unknown a kernel that can get to it.
constexpr llvm::StringLiteral faultyConstant = "a constant whose computation overflows";

class Marker {
public:
  explicit Marker(ASTContext &context) : context(context), faults(context) {}

  void visit(Decl *declaration) {
    enqueue(declaration);
    // Generated expressions nest too deeply for recursion.
    while (!pending.empty()) {
      auto [statement, atRunTime] = pending.pop_back_val();
      if (!statement)
        continue;
      atRunTime &= !needsConstants(*statement);
      if (auto *declarations = dyn_cast<DeclStmt>(statement); declarations && atRunTime)
        deferAggregates(*declarations);
      markSubscripts(subscriptsUsedBy(*statement));
      for (Stmt *&child : statement->children()) {
        if (auto *expression = dyn_cast_or_null<Expr>(child);
            expression && !marks.contains(statement))
          child = marked(expression, *statement, atRunTime);
        pending.emplace_back(child, atRunTime);
      }
      if (auto *argument = dyn_cast<CXXDefaultArgExpr>(statement))
        pending.emplace_back(argument->getExpr(), atRunTime);
      else if (auto *member = dyn_cast<CXXDefaultInitExpr>(statement))
        pending.emplace_back(member->getExpr(), atRunTime);
      else if (auto *construction = dyn_cast<CXXConstructExpr>(statement);
               construction && construction->getConstructor()->isDefaulted() &&
               defaulted.insert(construction->getConstructor()).second)
        enqueue(construction->getConstructor());
      else if (auto *binary = dyn_cast<BinaryOperator>(statement))
        visitBinary(*binary);
      else if (auto *unary = dyn_cast<UnaryOperator>(statement))
        visitUnary(*unary);
      else if (auto *conversion = dyn_cast<CastExpr>(statement))
        visitConversion(*conversion);
      else if (auto *call = dyn_cast<CallExpr>(statement))
        visitCall(*call);
    }
  }

private:
  void enqueue(Decl *declaration) {
    // Libraries shift bits out on purpose. Their arithmetic is followed exactly instead.
    if (context.getSourceManager().isInSystemHeader(declaration->getLocation()))
      return;
    if (auto *variable = dyn_cast<VarDecl>(declaration))
      pending.emplace_back(variable->getInit(), false);
    if (auto *function = dyn_cast<FunctionDecl>(declaration))
      pending.emplace_back(function->getBody(), true);
    if (auto *constructor = dyn_cast<CXXConstructorDecl>(declaration))
      for (CXXCtorInitializer *initializer : constructor->inits()) {
        markSubscripts(subscriptsBoundBy(*initializer->getInit()));
        pending.emplace_back(initializer->getInit(), true);
      }
  }

  /// What is to stand in the place of an operand.
  Expr *marked(Expr *operand, const Stmt &parent, bool atRunTime) {
    if (VarDecl *constant = faults.scalarReadBy(operand)) {
      auto *member = dyn_cast<MemberExpr>(cast<CastExpr>(operand)->getSubExpr()->IgnoreParens());
      Expr *value = marked(constant->getInit(), parent, atRunTime);
      return member ? comma(member->getBase(), value) : value;
    }
    if (VarDecl *constant = faults.undefinedNamedBy(operand);
        constant && atRunTime && !isLocalAggregate(*constant))
      return after(faultyConstant, operand);
    if (atRunTime && isFoldedAsAWhole(*operand, parent) && faults.isFaulty(*operand))
      return after(runTimeMark, operand);
    return raisesAlignment(operand) ? withOpaqueAddress(operand) : operand;
  }

  static bool needsConstants(const Stmt &statement) {
    if (const auto *declarations = dyn_cast<DeclStmt>(&statement))
      return llvm::any_of(declarations->decls(), [](const Decl *declaration) {
        const auto *variable = dyn_cast<VarDecl>(declaration);
        return variable && (variable->isConstexpr() || !variable->hasLocalStorage());
      });
    const auto *call = dyn_cast<CallExpr>(&statement);
    return isa<ConstantExpr>(statement) || (call && call->getBuiltinCallee() != 0);
  }

  /// The code generator asks the evaluator about conditions, and about the items of a list.
  static bool isFoldedAsAWhole(const Expr &operand, const Stmt &parent) {
    const auto isLogical = [](const Stmt *statement) {
      const auto *binary = dyn_cast<BinaryOperator>(statement);
      return binary && binary->isLogicalOp();
    };
    if (isa<ConstantExpr>(operand) || isLogical(&operand) || !operand.isPRValue())
      return false;
    if (const auto *branch = dyn_cast<IfStmt>(&parent))
      return branch->getCond() == &operand;
    if (const auto *choice = dyn_cast<SwitchStmt>(&parent))
      return choice->getCond() == &operand;
    if (const auto *choice = dyn_cast<ConditionalOperator>(&parent))
      return choice->getCond() == &operand;
    return isLogical(&parent) || (isa<InitListExpr>(parent) && !isa<InitListExpr>(operand));
  }

  static bool isLocalAggregate(const VarDecl &variable) {
    return variable.hasLocalStorage() && variable.getInit() &&
           (variable.getType()->isArrayType() || variable.getType()->isRecordType());
  }

  void deferAggregates(DeclStmt &declarations) {
    for (Decl *declaration : declarations.decls())
      if (auto *variable = dyn_cast<VarDecl>(declaration);
          variable && isLocalAggregate(*variable) && faults.isFaulty(*variable))
        variable->setInit(comma(callTo(runTimeMark, variable->getLocation()), variable->getInit()));
  }

  Expr *comma(Expr *first, Expr *value) {
    return BinaryOperator::Create(context, first, value, BO_Comma, value->getType(),
                                  value->getValueKind(), value->getObjectKind(),
                                  value->getExprLoc(), {});
  }

  Expr *callTo(llvm::StringRef name, clang::SourceLocation place) {
    FunctionDecl *&function = functions[{name, context.VoidTy}];
    if (!function)
      function = declare(name.str(), context.getFunctionType(context.VoidTy, {}, {}),
                         ConstexprSpecKind::Unspecified);
    return callOf(function, {}, place);
  }

  /// `(name(), value)`.
  Expr *after(llvm::StringRef name, Expr *value) {
    Expr *both = comma(callTo(name, value->getExprLoc()), value);
    marks.insert(both);
    return both;
  }

  /// Whether this is a cast like `(float4 *)&tile[i]`. Clang would go on accessing memory with the
  /// alignment of a float, where nvcc demands that of a float4.
  bool raisesAlignment(const Stmt *statement) const {
    const auto *conversion = dyn_cast_or_null<ExplicitCastExpr>(statement);
    if (!conversion || conversion->isInstantiationDependent())
      return false;
    const bool ofReference =
        conversion->getCastKind() == CK_LValueBitCast && conversion->isLValue();
    if (!ofReference &&
        (conversion->getCastKind() != CK_BitCast || !conversion->getType()->isPointerType()))
      return false;
    const QualType target =
        ofReference ? conversion->getType() : conversion->getType()->getPointeeType();
    return target->isObjectType() && !target->isIncompleteType() &&
           !target->isVariablyModifiedType() &&
           context.getTypeAlignInChars(target) > CharUnits::One();
  }

  Expr *withOpaqueAddress(Expr *conversion) {
    if (conversion->isPRValue())
      return mark(operandMark, conversion);
    const QualType type = conversion->getType();
    const clang::SourceLocation place = conversion->getExprLoc();
    Expr *address =
        UnaryOperator::Create(context, conversion, UO_AddrOf, context.getPointerType(type),
                              VK_PRValue, OK_Ordinary, place, false, {});
    marks.insert(address);
    return UnaryOperator::Create(context, mark(operandMark, address), UO_Deref, type, VK_LValue,
                                 OK_Ordinary, place, false, {});
  }

  void markSubscripts(llvm::ArrayRef<InnerSubscript> subscripts) {
    for (const auto &[element, label] : subscripts)
      if (Expr *index = element->getIdx(); !isMark(*index)) {
        Expr *call = mark(context.Idents.get(subscriptMark.str() + label).getName(), index);
        index == element->getRHS() ? element->setRHS(call) : element->setLHS(call);
      }
  }

  void visitBinary(BinaryOperator &operation) {
    if (operation.isInstantiationDependent() || !isPlainInteger(*operation.getRHS()) ||
        isMark(*operation.getRHS()))
      return;
    BinaryOperatorKind kind = operation.getOpcode();
    QualType type = operation.getType();
    if (auto *assignment = dyn_cast<CompoundAssignOperator>(&operation)) {
      kind = BinaryOperator::getOpForCompoundAssignment(kind);
      type = assignment->getComputationResultType();
    }
    if (!type->isIntegerType() ||
        !(BinaryOperator::isMultiplicativeOp(kind) || BinaryOperator::isAdditiveOp(kind) ||
          BinaryOperator::isShiftOp(kind)))
      return;
    const bool isSigned = type->isSignedIntegerType();
    // `x << 28 >> 28` is how people extend a sign, and every compiler defines it.
    if (operation.getOpcode() == BO_Shr)
      signExtensions.insert(operation.getLHS()->IgnoreParens());
    if (kind == BO_Shl && isSigned && !context.getLangOpts().CPlusPlus20 &&
        !signExtensions.contains(&operation)) {
      operation.setRHS(mark(shiftMark, operation.getRHS()));
    } else if (isSigned || kind == BO_Div || kind == BO_Rem || BinaryOperator::isShiftOp(kind)) {
      // Which operands the code generator finds constant is hard to foresee, and a mark on an
      // operation that turns out to be defined folds away later.
      if (mayBeConstant(*operation.getLHS()) && mayBeConstant(*operation.getRHS()))
        operation.setRHS(mark(operandMark, operation.getRHS()));
    }
  }

  void visitUnary(UnaryOperator &operation) {
    Expr *operand = operation.getSubExpr();
    if (operation.getOpcode() == UO_Minus && isPlainInteger(*operand) &&
        operand->getType()->isSignedIntegerType() && !isa<IntegerLiteral>(operand) &&
        !isMark(*operand) && mayBeConstant(*operand))
      operation.setSubExpr(mark(operandMark, operand));
  }

  /// Clang makes poison of a constant that its integer type cannot hold. nvcc leaves it to the GPU.
  void visitConversion(CastExpr &conversion) {
    Expr *operand = conversion.getSubExpr();
    if (conversion.getCastKind() == CK_FloatingToIntegral && !operand->isInstantiationDependent() &&
        !isMark(*operand) && mayBeConstant(*operand))
      conversion.setSubExpr(mark(operandMark, operand));
  }

  /// Clang takes the alignment of a copy from the types of its pointers; nvcc asks for none.
  void visitCall(CallExpr &call) {
    const unsigned id = call.isInstantiationDependent() ? 0 : call.getBuiltinCallee();
    if (!llvm::is_contained({Builtin::BI__builtin_memcpy, Builtin::BI__builtin_memmove,
                             Builtin::BI__builtin_memset, Builtin::BImemcpy, Builtin::BImemmove,
                             Builtin::BImemset},
                            id))
      return;
    for (unsigned i = 0; i < call.getNumArgs(); ++i)
      if (Expr *argument = call.getArg(i);
          argument->getType()->isPointerType() && !isMark(*argument))
        call.setArg(i, mark(operandMark, argument));
  }

  /// False only where a look at the first few nodes finds a value of run time.
  static bool mayBeConstant(const Expr &expression, unsigned depth = 0) {
    constexpr unsigned maxDepth = 4;
    const Expr *inner = expression.IgnoreParenCasts();
    if (const auto *reference = dyn_cast<DeclRefExpr>(inner))
      return !isa<VarDecl>(reference->getDecl()) || reference->getType().isConstQualified();
    if (const auto *member = dyn_cast<MemberExpr>(inner))
      return !isa<FieldDecl>(member->getMemberDecl()) || member->isNonOdrUse() ||
             mayBeConstant(*member->getBase(), depth);
    const auto *binary = dyn_cast<BinaryOperator>(inner);
    if (!binary || depth == maxDepth || binary->isAssignmentOp() || binary->isCommaOp() ||
        binary->isLogicalOp())
      return true;
    return mayBeConstant(*binary->getRHS(), depth + 1) &&
           mayBeConstant(*binary->getLHS(), depth + 1);
  }

  bool isMark(const Expr &expression) const { return marks.contains(&expression); }

  Expr *mark(llvm::StringRef prefix, Expr *operand) {
    // Not the canonical type, which lacks the alignment that a typedef gives.
    const QualType type = operand->getType().getUnqualifiedType();
    Expr *call = callOf(identity(prefix, type), operand, operand->getExprLoc());
    marks.insert(call);
    return call;
  }

  Expr *callOf(FunctionDecl *function, llvm::ArrayRef<Expr *> arguments,
               clang::SourceLocation place) {
    Expr *callee = DeclRefExpr::Create(context, {}, {}, function, false, place, function->getType(),
                                       VK_LValue);
    callee = ImplicitCastExpr::Create(context, context.getPointerType(function->getType()),
                                      CK_FunctionToPointerDecay, callee, nullptr, VK_PRValue, {});
    return CallExpr::Create(context, callee, arguments, function->getReturnType(), VK_PRValue,
                            place, {});
  }

  FunctionDecl *declare(const std::string &name, QualType type, ConstexprSpecKind kind) {
    FunctionDecl *function = FunctionDecl::Create(
        context, context.getTranslationUnitDecl(), {}, clang::SourceLocation(),
        &context.Idents.get(name), type, nullptr, SC_None, false, false, true, kind);
    function->addAttr(AsmLabelAttr::CreateImplicit(context, name));
    function->addAttr(CUDADeviceAttr::CreateImplicit(context));
    function->addAttr(NoDebugAttr::CreateImplicit(context));
    return function;
  }

  FunctionDecl *identity(llvm::StringRef prefix, QualType type) {
    FunctionDecl *&function = functions[{prefix, type}];
    if (function)
      return function;
    function = declare(prefix.str() + std::to_string(functions.size()),
                       context.getFunctionType(type, {type}, {}), ConstexprSpecKind::Constexpr);
    auto *parameter =
        ParmVarDecl::Create(context, function, {}, {}, nullptr, type, nullptr, SC_None, nullptr);
    parameter->setScopeInfo(0, 0);
    function->setParams({parameter});
    Expr *value = DeclRefExpr::Create(context, {}, {}, parameter, false, clang::SourceLocation(),
                                      type, VK_LValue);
    value =
        ImplicitCastExpr::Create(context, type, CK_LValueToRValue, value, nullptr, VK_PRValue, {});
    function->setBody(CompoundStmt::Create(
        context, {ReturnStmt::Create(context, {}, value, nullptr)}, {}, {}, {}));
    return function;
  }

  ASTContext &context;
  FaultyConstants faults;
  /// Each with whether it may be computed at run time.
  llvm::SmallVector<std::pair<Stmt *, bool>, 64> pending;
  llvm::DenseSet<const Stmt *> marks, signExtensions;
  llvm::DenseSet<const Decl *> defaulted;
  llvm::DenseMap<std::pair<llvm::StringRef, QualType>, FunctionDecl *> functions;
};

void flagShifts(llvm::Value &amount) {
  for (llvm::User *user : amount.users()) {
    auto *instruction = llvm::cast<llvm::Instruction>(user);
    if (instruction->getOpcode() == llvm::Instruction::Shl)
      instruction->setMetadata(signedShiftMetadata, llvm::MDNode::get(user->getContext(), {}));
    else if (instruction->isCast())
      flagShifts(*instruction);
  }
}

/// libdevice's is defined for the least integer, and C++'s is not.
void flagAbsoluteValues(llvm::Function *absolute) {
  if (!absolute || !absolute->isDeclaration())
    return;
  for (llvm::User *user : llvm::make_early_inc_range(absolute->users()))
    if (auto *call = llvm::dyn_cast<llvm::CallInst>(user);
        call && call->arg_size() == 1 && call->getType()->isIntegerTy() &&
        call->getArgOperand(0)->getType() == call->getType()) {
      llvm::IRBuilder<> builder(call);
      call->replaceAllUsesWith(builder.CreateIntrinsic(
          llvm::Intrinsic::abs, {call->getType()}, {call->getArgOperand(0), builder.getTrue()}));
      call->eraseFromParent();
    }
}

} // namespace

void markOperands(ASTContext &context, const std::vector<Decl *> &declarations) {
  Marker marker(context);
  for (Decl *declaration : declarations)
    marker.visit(declaration);
}

void resolveMarks(llvm::Module &module) {
  for (const llvm::StringRef name : {"__nv_abs", "__nv_llabs"})
    flagAbsoluteValues(module.getFunction(name));
  for (llvm::Function &function : llvm::make_early_inc_range(module)) {
    const bool marksShift = function.getName().contains(shiftMark);
    const llvm::StringRef label = function.getName().split(subscriptMark).second;
    if (!marksShift && label.empty() && !function.getName().contains(operandMark) &&
        !function.getName().contains(runTimeMark))
      continue;
    for (llvm::User *user : llvm::make_early_inc_range(function.users())) {
      auto *call = llvm::cast<llvm::CallInst>(user);
      if (marksShift)
        flagShifts(*call);
      if (!label.empty())
        boundSubscript(*call, label);
      if (!call->arg_empty())
        call->replaceAllUsesWith(call->getArgOperand(0));
      call->eraseFromParent();
    }
    function.eraseFromParent();
  }
}

} // namespace kcheck::frontend

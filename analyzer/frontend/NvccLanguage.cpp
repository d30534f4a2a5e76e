#include "analyzer/frontend/NvccLanguage.h"

#include "analyzer/frontend/Wrap.h"

#include <clang/Basic/DiagnosticAST.h>
#include <clang/Basic/DiagnosticParse.h>
#include <clang/Basic/DiagnosticSema.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/Sema.h>
#include <clang/Sema/SemaCUDA.h>
#include <llvm/ADT/StringExtras.h>

namespace kcheck::frontend {

using namespace clang;

namespace {

/// nvcc accepts what these refuse, and after each Clang goes on with the meaning that nvcc gives.
constexpr diag::kind tolerated[] = {
    diag::err_alignas_underaligned,
    diag::err_cuda_nonstatic_constdev, // __device__ __shared__
    diag::err_member_extra_qualification,
    diag::err_pragma_loop_compatibility,
    diag::err_pragma_loop_precedes_nonloop,
    diag::err_requires_positive_value, // #pragma unroll
    diag::err_switch_into_protected_scope,
    diag::err_template_param_shadow,
    diag::ext_constexpr_function_never_constant_expr,
    diag::ext_in_class_initializer_float_type_cxx11,
    diag::ext_typecheck_addrof_temporary,
    diag::warn_consecutive_comparison,
};

/// Doubles the `%` of a register, as in `%laneid`. A letter before a digit modifies an operand.
std::string withEscapedRegisters(llvm::StringRef text) {
  std::string escaped;
  while (!text.empty()) {
    if (text.consume_front("%%")) {
      escaped += "%%";
      continue;
    }
    if (text.size() > 2 && text[0] == '%' && llvm::isAlpha(text[1]) && !llvm::isDigit(text[2]) &&
        text[2] != '[')
      escaped += '%';
    escaped += text.front();
    text = text.drop_front();
  }
  return escaped;
}

} // namespace

void adoptNvccLayout(CompilerInvocation &invocation) {
  // sizeof is the host's, though the device computes with a double.
  invocation.getLangOpts().LongDoubleSize = 128;
}

void adoptNvccGrammar(CompilerInstance &compiler) {
  for (const diag::kind kind : tolerated)
    compiler.getDiagnostics().setSeverity(kind, diag::Severity::Ignored, {});
  // Allows launches from the device, and `extern __shared__` with a size.
  compiler.getLangOpts().GPURelocatableDeviceCode = true;
}

void AssemblyCommas::operator()(Token &token) {
  if (std::exchange(afterOperand, false) && token.is(tok::string_literal)) {
    preprocessor.EnterToken(token, true);
    const clang::SourceLocation place = token.getLocation();
    token.startToken();
    token.setKind(tok::comma);
    token.setLocation(place);
  } else if (token.is(tok::kw_asm)) {
    inAssembly = true;
    depth = 0;
  } else if (inAssembly && token.is(tok::l_paren)) {
    ++depth;
  } else if (inAssembly && token.is(tok::r_paren)) {
    inAssembly = depth > 1;
    afterOperand = --depth == 1;
  }
}

/// nvcc runs neither the constructor nor the destructor of a local `__shared__` variable.
KCHECK_WRAP(void, checkAllowedInitializer,
            "_ZN5clang8SemaCUDA23checkAllowedInitializerEPNS_7VarDeclE", SemaCUDA &cuda,
            VarDecl *variable) {
  const auto *construction = dyn_cast_or_null<CXXConstructExpr>(variable->getInit());
  if (!variable->hasAttr<CUDASharedAttr>() || !variable->isStaticLocal() || !construction ||
      !construction->getConstructor()->isDefaultConstructor())
    return real_checkAllowedInitializer(cuda, variable);
  variable->addAttr(NoDestroyAttr::CreateImplicit(cuda.getASTContext()));
}

/// Clang would refuse each `long double` of 16 bytes on the device.
KCHECK_WRAP(void, checkTypeSupport,
            "_ZN5clang4Sema16checkTypeSupportENS_8QualTypeENS_14SourceLocationEPNS_9ValueDeclE",
            Sema &, QualType, clang::SourceLocation, ValueDecl *) {}

/// Arithmetic on a `void *` counts bytes, as in GNU C.
KCHECK_WRAP(
    ExprResult, actOnOperator,
    "_ZN5clang4Sema10ActOnBinOpEPNS_5ScopeENS_14SourceLocationENS_3tok9TokenKindEPNS_4ExprES7_",
    Sema &sema, Scope *scope, clang::SourceLocation place, tok::TokenKind kind, Expr *left,
    Expr *right) {
  if (!llvm::is_contained({tok::plus, tok::minus, tok::plusequal, tok::minusequal}, kind) ||
      !left->getType()->isVoidPointerType() || !right->getType()->isScalarType() ||
      right->isTypeDependent())
    return real_actOnOperator(sema, scope, place, kind, left, right);
  auto &language = const_cast<LangOptions &>(sema.getLangOpts());
  language.CPlusPlus = false;
  const ExprResult result = real_actOnOperator(sema, scope, place, kind, left, right);
  language.CPlusPlus = true;
  return result;
}

/// `(unsigned)pointer` keeps the low bits.
KCHECK_WRAP(
    ExprResult, buildCast,
    "_ZN5clang4Sema19BuildCStyleCastExprENS_14SourceLocationEPNS_14TypeSourceInfoES1_PNS_4ExprE",
    Sema &sema, clang::SourceLocation open, TypeSourceInfo *target, clang::SourceLocation close,
    Expr *operand) {
  ASTContext &context = sema.getASTContext();
  const QualType from = operand->getType(), to = target->getType();
  if (!from.isNull() && (from->isPointerType() || from->isArrayType()) &&
      !operand->isTypeDependent() && to->isIntegralType(context) && !to->isBooleanType() &&
      context.getTypeSize(to) < context.getTypeSize(context.getUIntPtrType())) {
    const ExprResult address =
        real_buildCast(sema, open, context.getTrivialTypeSourceInfo(context.getUIntPtrType(), open),
                       close, operand);
    if (address.isInvalid())
      return address;
    operand = address.get();
  }
  return real_buildCast(sema, open, target, close, operand);
}

KCHECK_WRAP(StmtResult, actOnAssembly,
            "_ZN5clang4Sema15ActOnGCCAsmStmtENS_14SourceLocationEbbjjPPNS_"
            "14IdentifierInfoEN4llvm15MutableArrayRefIPNS_4ExprEEES9_S8_S9_jS1_",
            Sema &sema, clang::SourceLocation place, bool hasNoOperands, bool isVolatile,
            unsigned outputs, unsigned inputs, IdentifierInfo **names, MultiExprArg constraints,
            MultiExprArg operands, Expr *code, MultiExprArg clobbers, unsigned labels,
            clang::SourceLocation close) {
  if (const auto *literal = dyn_cast<clang::StringLiteral>(code); literal && !hasNoOperands)
    if (const std::string text = withEscapedRegisters(literal->getString());
        text != literal->getString()) {
      ASTContext &context = sema.getASTContext();
      code = clang::StringLiteral::Create(
          context, text, StringLiteralKind::Ordinary, false,
          context.getStringLiteralArrayType(context.CharTy, text.size()), literal->getBeginLoc());
    }
  return real_actOnAssembly(sema, place, hasNoOperands, isVolatile, outputs, inputs, names,
                            constraints, operands, code, clobbers, labels, close);
}

} // namespace kcheck::frontend

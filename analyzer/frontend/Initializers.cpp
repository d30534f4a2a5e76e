// The syntax tree lacks host code that was skipped, or that an #if hides from the device. So the
// text decides: each place that spells a variable's name must be one that the tree shows harmless.

#include "analyzer/frontend/Initializers.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/Support/Regex.h>

namespace kcheck::frontend {
namespace {

using namespace clang;

bool isReadOnly(QualType type) {
  return type->isPointerType() ? type->getPointeeType().isConstQualified()
                               : type.isConstQualified();
}

/// The variable of which an expression names the whole, a member or an element.
/// With `throughPointer`, the pointer variable that it goes through.
const DeclRefExpr *baseOf(const Expr *expression, bool throughPointer = false) {
  while (true) {
    expression = expression->IgnoreParens();
    const auto *conversion = dyn_cast<ImplicitCastExpr>(expression);
    const auto *member = dyn_cast<MemberExpr>(expression);
    const auto *unary = dyn_cast<UnaryOperator>(expression);
    const auto *binary = dyn_cast<BinaryOperator>(expression);
    if (conversion && throughPointer && conversion->getCastKind() == CK_LValueToRValue)
      return dyn_cast<DeclRefExpr>(conversion->getSubExpr()->IgnoreParens());
    if (conversion && conversion->getCastKind() == CK_ArrayToPointerDecay)
      expression = conversion->getSubExpr();
    else if (member)
      expression = member->getBase();
    else if (const auto *element = dyn_cast<ArraySubscriptExpr>(expression))
      expression = element->getBase();
    else if (unary && (unary->getOpcode() == UO_Deref || unary->getOpcode() == UO_AddrOf))
      expression = unary->getSubExpr();
    else if (binary && binary->isAdditiveOp())
      expression = binary->getLHS();
    else
      return throughPointer ? nullptr : dyn_cast<DeclRefExpr>(expression);
  }
}

class Uses : public ConstDynamicRecursiveASTVisitor {
public:
  Uses(const SourceManager &sources, llvm::SmallPtrSet<const VarDecl *, 4> &kept)
      : sources(sources), kept(kept) {
    ShouldVisitTemplateInstantiations = true;
  }

  /// Where a name is spelt that the tree accounts for.
  llvm::DenseSet<SourceLocation> explained;
  /// The macros that spell a variable's name, and so are further names of it.
  llvm::DenseMap<const VarDecl *, llvm::StringSet<>> macros;
  /// What an #if hides in these is not built, and no host code.
  std::vector<SourceRange> deviceBodies;

  bool TraverseDecl(const Decl *declaration) override {
    const auto *function = dyn_cast_or_null<FunctionDecl>(declaration);
    const bool wasOnDevice = onDevice;
    if (function)
      onDevice = !function->hasAttr<CUDAHostAttr>() &&
                 (function->hasAttr<CUDADeviceAttr>() || function->hasAttr<CUDAGlobalAttr>());
    const bool wasInPattern = inPattern;
    // A pattern does not tell reads from writes, but its instantiations do.
    if (const auto *pattern = function ? function->getDescribedFunctionTemplate() : nullptr)
      inPattern =
          onDevice && llvm::any_of(pattern->specializations(), [](const FunctionDecl *made) {
            return made->isTemplateInstantiation() && made->hasBody();
          });
    if (declaration && !sources.isInSystemHeader(declaration->getLocation())) {
      if (function && onDevice && function->doesThisDeclarationHaveABody() && function->getBody())
        deviceBodies.push_back(
            sources.getExpansionRange(function->getBody()->getSourceRange()).getAsRange());
      ConstDynamicRecursiveASTVisitor::TraverseDecl(declaration);
    }
    onDevice = wasOnDevice;
    inPattern = wasInPattern;
    return true;
  }

  bool VisitNamedDecl(const NamedDecl *named) override { return explain(named->getLocation()); }
  bool VisitMemberExpr(const MemberExpr *member) override {
    return explain(member->getMemberLoc());
  }

  // Parents are visited first.
  bool VisitVarDecl(const VarDecl *local) override {
    if (onDevice && local->hasLocalStorage() && !isa<ParmVarDecl>(local) &&
        local->getType()->isPointerType() && local->getInit())
      if (const DeclRefExpr *target = baseOf(local->getInit())) {
        reads.insert(target);
        pointsInto[local] = dyn_cast<VarDecl>(target->getDecl());
      }
    return true;
  }
  bool VisitImplicitCastExpr(const ImplicitCastExpr *conversion) override {
    if (conversion->getCastKind() == CK_LValueToRValue ||
        (conversion->getCastKind() == CK_NoOp && isReadOnly(conversion->getType()) && onDevice))
      noteRead(conversion->getSubExpr());
    return true;
  }
  bool VisitCXXForRangeStmt(const CXXForRangeStmt *loop) override {
    const QualType element = loop->getLoopVariable()->getType();
    if (loop->getRangeInit()->getType()->isArrayType() &&
        (element->isArithmeticType() || element.getNonReferenceType().isConstQualified()))
      noteRead(loop->getRangeInit());
    return true;
  }
  bool VisitGCCAsmStmt(const GCCAsmStmt *statement) override {
    const std::string text = statement->getAsmString();
    kept.remove_if([&](const VarDecl *variable) {
      return !variable->hasAttr<CUDAConstantAttr>() &&
             llvm::Regex("[[, _0-9]" + variable->getName().str() + "[]+;, E]").match(text);
    });
    return true;
  }
  bool VisitUnaryExprOrTypeTraitExpr(const UnaryExprOrTypeTraitExpr *size) override {
    if (!size->isArgumentType())
      noteRead(size->getArgumentExpr());
    return true;
  }
  bool VisitDeclRefExpr(const DeclRefExpr *reference) override {
    const auto *variable = dyn_cast<VarDecl>(reference->getDecl());
    if (variable && kept.contains(variable->getDefinition()))
      noteMacros(*variable->getDefinition(), reference->getLocation());
    if (variable && !inPattern && !reads.contains(reference) &&
        !(onDevice && variable->hasAttr<CUDAConstantAttr>()))
      kept.erase(variable->getDefinition());
    if (const VarDecl *target = pointsInto.lookup(variable); target && !inPattern &&
                                                             !readsThrough.contains(reference) &&
                                                             !target->hasAttr<CUDAConstantAttr>())
      kept.erase(target->getDefinition());
    return explain(reference->getLocation());
  }

private:
  void noteRead(const Expr *expression) {
    if (const auto *choice = dyn_cast<ConditionalOperator>(expression->IgnoreParens())) {
      noteRead(choice->getTrueExpr());
      noteRead(choice->getFalseExpr());
    } else {
      reads.insert(baseOf(expression));
      readsThrough.insert(baseOf(expression, true));
    }
  }

  void noteMacros(const VarDecl &variable, SourceLocation place) {
    while (place.isMacroID())
      if (sources.isMacroArgExpansion(place)) {
        place = sources.getImmediateSpellingLoc(place);
      } else {
        place = sources.getImmediateExpansionRange(place).getBegin();
        explain(place);
        macros[&variable].insert(
            Lexer::getSourceText(CharSourceRange::getTokenRange(sources.getSpellingLoc(place)),
                                 sources, variable.getLangOpts()));
      }
  }

  bool explain(SourceLocation place) {
    explained.insert(sources.getSpellingLoc(place));
    return true;
  }

  const SourceManager &sources;
  llvm::SmallPtrSet<const VarDecl *, 4> &kept;
  llvm::DenseSet<const DeclRefExpr *> reads;
  /// Local pointers that start in a variable, and their uses that only read what they point to.
  llvm::DenseMap<const VarDecl *, const VarDecl *> pointsInto;
  llvm::DenseSet<const DeclRefExpr *> readsThrough;
  bool onDevice = false, inPattern = false;
};

/// The identifiers of the user's files that the tree does not explain, and their strings, by which
/// the driver looks variables up.
llvm::StringSet<> unexplainedNames(const ASTContext &context, const Uses &uses) {
  const SourceManager &sources = context.getSourceManager();
  llvm::StringSet<> names;
  for (unsigned i = 0; i < sources.local_sloc_entry_size(); ++i) {
    const SrcMgr::SLocEntry &entry = sources.getLocalSLocEntry(i);
    if (!entry.isFile() || entry.getFile().getFileCharacteristic() != SrcMgr::C_User)
      continue;
    const FileID file = sources.getFileID(SourceLocation::getFromRawEncoding(entry.getOffset()));
    if (!sources.getFileEntryRefForID(file))
      continue;
    Lexer lexer(file, sources.getBufferOrFake(file), sources, context.getLangOpts());
    bool namesMacro = false;
    for (Token token; lexer.LexFromRawLexer(token), token.isNot(tok::eof);) {
      const bool isName = token.is(tok::raw_identifier);
      if (std::exchange(namesMacro,
                        isName && llvm::is_contained({"define", "undef", "ifdef", "ifndef"},
                                                     token.getRawIdentifier())))
        continue;
      if (isName && !uses.explained.contains(token.getLocation()) &&
          !names.contains(token.getRawIdentifier()) &&
          llvm::none_of(uses.deviceBodies, [&](SourceRange body) {
            return body.getBegin() < token.getLocation() && token.getLocation() < body.getEnd() &&
                   sources.isWrittenInSameFile(body.getBegin(), body.getEnd());
          }))
        names.insert(token.getRawIdentifier());
      else if (token.is(tok::string_literal))
        names.insert(llvm::StringRef(token.getLiteralData(), token.getLength()).trim('"'));
    }
  }
  return names;
}

} // namespace

llvm::SmallPtrSet<const VarDecl *, 4>
keepingInitializers(llvm::ArrayRef<const VarDecl *> variables) {
  llvm::SmallPtrSet<const VarDecl *, 4> kept;
  for (const VarDecl *variable : variables) {
    // An implicit call of a constructor is no initialiser that anybody wrote.
    const auto *construction = dyn_cast_or_null<CXXConstructExpr>(variable->getInit());
    if (variable->getInit() && !variable->getType().isVolatileQualified() &&
        (!construction || construction->getParenOrBraceRange().isValid()))
      kept.insert(variable);
  }
  if (kept.empty())
    return kept;
  const ASTContext &context = variables.front()->getASTContext();
  Uses uses(context.getSourceManager(), kept);
  for (const Decl *declaration : context.getTranslationUnitDecl()->noload_decls())
    uses.TraverseDecl(declaration);
  const llvm::StringSet<> doubtful = unexplainedNames(context, uses);
  kept.remove_if([&](const VarDecl *variable) {
    return doubtful.contains(variable->getName()) ||
           llvm::any_of(uses.macros[variable].keys(),
                        [&](llvm::StringRef macro) { return doubtful.contains(macro); });
  });
  return kept;
}

} // namespace kcheck::frontend

// The user's includes count from 0. Code is "before" include n if n of them have been passed.

#include "analyzer/frontend/HoistingCheck.h"

#include "analyzer/frontend/DirectiveRecorder.h"
#include "analyzer/frontend/References.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Lex/Preprocessor.h>

namespace kcheck::frontend {
namespace {

using namespace clang;
using Place = clang::SourceLocation;

/// Whether a pragma leaves the meaning of later declarations alone.
bool isLocalPragma(StringRef word) {
  return word.contains("diag") || word.contains("warning") || word.ends_with("unroll") ||
         word.ends_with("region") ||
         llvm::is_contained({"once", "message", "system_header", "nv_exec_check_disable", "omp"},
                            word);
}

/// Null if the directive leaves its macro undefined.
const MacroInfo *definitionOf(const MacroDirective *directive) {
  const auto *definition = dyn_cast_or_null<DefMacroDirective>(directive);
  return definition ? definition->getInfo() : nullptr;
}

/// The template that a declaration specialises, if any.
const Decl *specialised(const Decl &declaration) {
  if (const auto *record = dyn_cast<ClassTemplateSpecializationDecl>(&declaration))
    return record->getSpecializedTemplate();
  if (const auto *variable = dyn_cast<VarTemplateSpecializationDecl>(&declaration))
    return variable->getSpecializedTemplate();
  const auto *function = dyn_cast<FunctionDecl>(&declaration);
  return function ? function->getPrimaryTemplate() : nullptr;
}

} // namespace

class HoistingCheck::Watcher : public DirectiveRecorder {
public:
  Watcher(HoistingCheck &check, Preprocessor &preprocessor)
      : DirectiveRecorder(preprocessor, check.directives), check(check), macros(preprocessor),
        sources(preprocessor.getSourceManager()) {}

  void MacroExpands(const Token &name, const MacroDefinition &, SourceRange,
                    const MacroArgs *) override {
    used(name);
  }
  void Defined(const Token &name, const MacroDefinition &, SourceRange) override { used(name); }
  void Ifdef(Place, const Token &name, const MacroDefinition &) override { used(name); }
  void Ifndef(Place, const Token &name, const MacroDefinition &) override { used(name); }
  void Elifdef(Place, const Token &name, const MacroDefinition &) override { used(name); }
  void Elifndef(Place, const Token &name, const MacroDefinition &) override { used(name); }
  using PPCallbacks::Elifdef;
  using PPCallbacks::Elifndef;

  void MacroDefined(const Token &name, const MacroDirective *directive) override {
    DirectiveRecorder::MacroDefined(name, directive);
    changed(name);
  }
  void MacroUndefined(const Token &name, const MacroDefinition &macro,
                      const MacroDirective *directive) override {
    DirectiveRecorder::MacroUndefined(name, macro, directive);
    changed(name);
  }

  void PragmaDirective(Place place, PragmaIntroducerKind) override {
    if (isLocalPragma(pragmaAt(sources, place).first))
      return;
    if (isUsers(place))
      refuse(passed.size());
    refuseIfRepeated(place);
  }

  void LexedFileChanged(FileID file, LexedFileChangeReason reason, SrcMgr::CharacteristicKind kind,
                        FileID previous, Place place) override {
    DirectiveRecorder::LexedFileChanged(file, reason, kind, previous, place);
    if (reason == LexedFileChangeReason::EnterFile && lastIsLibrary &&
        !isUsers(sources.getLocForStartOfFile(file)))
      repeatedFiles[file] = passed.size() - 1;
  }

  void checkDeclarations(const DeclContext &unit) {
    for (Decl *declaration : unit.noload_decls()) {
      const Place begin = declaration->getBeginLoc();
      if (declaration->isFromASTFile() || declaration->isImplicit() || begin.isInvalid())
        continue;
      refuseIfRepeated(begin);
      const size_t next = includesBefore(begin);
      if (next >= check.harmless || !isUsers(begin))
        continue;
      const bool surroundsInclude = includesBefore(declaration->getEndLoc()) > next;
      if (surroundsInclude || isSeenByHeaders(*declaration, next))
        refuse(next);
      forEachReference(*declaration, [&](const NamedDecl &target) {
        // A declaration of the user's own is no less visible for being in a header too.
        if (!target.isFromASTFile())
          return;
        if (const auto origin = originOf(target.getCanonicalDecl()->getLocation());
            origin && *origin > next)
          refuse(*origin - 1);
      });
    }
  }

  /// The use of a macro that a header has removed too early causes no callback.
  void checkRemovedMacros() {
    llvm::SmallVector<const IdentifierInfo *> removed;
    for (const auto &[name, state] : macros.macros(/*IncludeExternalMacros=*/false))
      if (isFromHeaders(name) && !stateBefore(check.includeLines.size(), name))
        removed.push_back(name);
    for (const IdentifierInfo *name : removed)
      for (size_t next = 0; next < check.harmless; ++next)
        if (stateBefore(next, name))
          refuse(next);
  }

private:
  void refuse(size_t include) { check.harmless = std::min(check.harmless, include); }

  /// The view's macros change at every header's door, and change back.
  bool isFromHeaders(const IdentifierInfo *macro) const {
    const StringRef name = macro->getName();
    const bool isSwapped = check.view.macros.contains(name) && name != "CUDA_VERSION";
    return macro->isFromAST() && !isSwapped && !name.starts_with("__has_") &&
           !name.starts_with("__kcheck_");
  }

  /// A header with no include guard is read again where the user includes it. Only the standard
  /// ones and kcheck's are known to do the same each time.
  void refuseIfRepeated(Place place) {
    if (const auto found = repeatedFiles.find(sources.getFileID(sources.getExpansionLoc(place)));
        found != repeatedFiles.end())
      refuse(found->second);
  }

  size_t includesBefore(Place place) const {
    return llvm::count_if(passed, [&](Place include) {
      return place.isInvalid() ||
             sources.isBeforeInTranslationUnit(include, sources.getExpansionLoc(place));
    });
  }

  /// How many includes must be passed to reach a place in the precompiled header. Nothing for
  /// other places, and for the copies of the user's macros among the includes.
  std::optional<size_t> originOf(Place place) const {
    if (!sources.isLoadedSourceLocation(place))
      return std::nullopt;
    const HeaderLine line = headerLineOf(sources, place).value_or(HeaderLine{0, true});
    if (!line.isIncluded)
      return std::nullopt;
    return llvm::upper_bound(check.includeLines, line.number) - check.includeLines.begin();
  }

  /// The last directive for a macro in the headers that come before an include.
  const MacroDirective *lastBefore(size_t include, const IdentifierInfo *name) const {
    const MacroDirective *directive = macros.getLocalMacroDirectiveHistory(name);
    while (directive && originOf(directive->getLocation()).value_or(include + 1) > include)
      directive = directive->getPrevious();
    return directive;
  }

  const MacroInfo *stateBefore(size_t include, const IdentifierInfo *name) const {
    return definitionOf(lastBefore(include, name));
  }

  bool isNow(const IdentifierInfo *name, const MacroInfo *expected) const {
    const MacroInfo *now = definitionOf(macros.getLocalMacroDirectiveHistory(name));
    return now == expected || (now && expected && now->isIdenticalTo(*expected, macros, true));
  }

  void used(const Token &token) {
    const IdentifierInfo *name = token.getIdentifierInfo();
    const size_t next = passed.size();
    if (next >= check.harmless || !isFromHeaders(name) || changedMacros.contains(name))
      return;
    // The includes up to the one that changes the macro are innocent.
    const MacroDirective *due = lastBefore(next, name);
    for (size_t include = next; include < check.harmless; ++include)
      if (lastBefore(include + 1, name) != due && !isNow(name, definitionOf(due)))
        refuse(include);
  }

  void changed(const Token &name) {
    refuseIfRepeated(name.getLocation());
    if (isFromHeaders(name.getIdentifierInfo()))
      changedMacros.insert(name.getIdentifierInfo());
  }

  void included(Place place, StringRef folder) override {
    const size_t include = passed.size();
    lastIsLibrary =
        include < check.harmless && llvm::is_contained(check.view.systemFolders, folder);
    if (include >= check.harmless)
      return;
    passed.push_back(place);
    // The header is skipped now, so it cannot override what was done to a macro since.
    for (const IdentifierInfo *name : changedMacros)
      if (const MacroDirective *own = lastBefore(include + 1, name);
          own != lastBefore(include, name) && !isNow(name, definitionOf(own)))
        refuse(include);
  }

  /// Whether a header from `next` on might have meant this declaration by one of its names.
  bool isSeenByHeaders(const Decl &declaration, size_t next) const {
    if (isa<NamespaceDecl, LinkageSpecDecl>(declaration)) {
      const auto *space = dyn_cast<NamespaceDecl>(&declaration);
      const bool isUsersAlone = space && !space->getFirstDecl()->isFromASTFile() &&
                                !space->isAnonymousNamespace() && !space->isInline();
      return !isUsersAlone &&
             llvm::any_of(cast<DeclContext>(declaration).noload_decls(),
                          [&](const Decl *member) { return isSeenByHeaders(*member, next); });
    }
    if (isa<UsingDirectiveDecl>(declaration))
      return !declaration.isImplicit();
    if (const Decl *pattern = specialised(declaration))
      return pattern->getCanonicalDecl()->isFromASTFile();
    const auto *named = dyn_cast<NamedDecl>(&declaration);
    if (!named || (isa<TypeDecl>(named) && named->getCanonicalDecl()->isFromASTFile()))
      return false;
    const DeclContext *scope = named->getDeclContext()->getRedeclContext();
    while (scope->isInlineNamespace() ||
           (scope->isNamespace() && cast<NamespaceDecl>(scope)->isAnonymousNamespace()))
      scope = scope->getParent()->getRedeclContext();
    return check.header.lastUseOf(named->getNameAsString(), scope->isTranslationUnit()) >=
           check.includeLines[next];
  }

  HoistingCheck &check;
  Preprocessor &macros;
  const SourceManager &sources;
  /// Where the user's code has the includes that it has passed.
  std::vector<Place> passed;
  /// Those that the header knows and that this compilation has defined or removed.
  llvm::SmallPtrSet<const IdentifierInfo *, 16> changedMacros;
  bool lastIsLibrary = false;
  llvm::DenseMap<FileID, size_t> repeatedFiles;
};

void HoistingCheck::begin(CompilerInstance &compiler) {
  harmless = includeLines.size();
  directives.clear();
  auto owned = std::make_unique<Watcher>(*this, compiler.getPreprocessor());
  watcher = owned.get();
  compiler.getPreprocessor().addPPCallbacks(std::move(owned));
}

void HoistingCheck::end(CompilerInstance &compiler) {
  stoppedEarly = compiler.getDiagnostics().hasFatalErrorOccurred();
  if (harmless == 0)
    return;
  watcher->checkDeclarations(*compiler.getASTContext().getTranslationUnitDecl());
  watcher->checkRemovedMacros();
}

} // namespace kcheck::frontend

#include "analyzer/frontend/PathUses.h"

#include "analyzer/frontend/UserView.h"

#include <clang/AST/Attr.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Lex/HeaderSearchOptions.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/Sema.h>
#include <llvm/Support/Path.h>

namespace kcheck::frontend {
namespace {

using llvm::StringRef;

/// Whether it lies in a header that stays where it is when the user's files move.
bool isInstalled(clang::CompilerInstance &compiler, const CompileJob &job,
                 clang::SourceLocation place) {
  const clang::SourceManager &sources = compiler.getSourceManager();
  // By its folder, since a pragma can make a system header of any file.
  const StringRef file = sources.getFilename(sources.getExpansionLoc(place));
  return job.view->systemFolders.empty() &&
         llvm::any_of(compiler.getHeaderSearchOpts().UserEntries, [&](const auto &entry) {
           return entry.Group == clang::frontend::System && file.starts_with(entry.Path + "/");
         });
}

/// Whether the definition of `assert` wrote it, and not its argument.
bool isWrittenByAssert(clang::CompilerInstance &compiler, clang::SourceLocation place) {
  const clang::SourceManager &sources = compiler.getSourceManager();
  if (!sources.isInSystemHeader(sources.getSpellingLoc(place)))
    return false;
  for (; place.isMacroID(); place = sources.getImmediateMacroCallerLoc(place))
    if (compiler.getPreprocessor().getImmediateMacroName(place) == "assert")
      return true;
  return false;
}

bool isInHiddenFunction(clang::CompilerInstance &compiler) {
  const clang::FunctionDecl *function = compiler.getSema().getCurFunctionDecl(/*AllowLambda=*/true);
  return compiler.getLangOpts().CUDAIsDevice && function && !function->isConstexpr() &&
         !function->hasAttr<clang::CUDADeviceAttr>() &&
         !function->hasAttr<clang::CUDAGlobalAttr>() &&
         !function->getReturnType()->getContainedAutoType();
}

/// The parser reads past a function's last brace before it leaves the function.
void noteFileName(clang::CompilerInstance &compiler, const CompileJob &job,
                  clang::SourceLocation place, bool followsBrace) {
  // Without a parser this is a scan, and the compilation follows.
  if (compiler.hasSema() && !isInstalled(compiler, job, place) &&
      (followsBrace || !isInHiddenFunction(compiler)) && !isWrittenByAssert(compiler, place))
    job.dependencies->noteSpelling();
}

} // namespace

class PathUses::Directives : public clang::PPCallbacks {
public:
  Directives(clang::CompilerInstance &compiler, const CompileJob &job)
      : compiler(compiler), job(job) {}

  void MacroExpands(const clang::Token &name, const clang::MacroDefinition &definition,
                    clang::SourceRange, const clang::MacroArgs *) override {
    if (definition.getMacroInfo()->isBuiltinMacro() &&
        name.getIdentifierInfo()->getName().ends_with("_FILE__"))
      noteFileName(compiler, job, name.getLocation(), followsBrace);
  }
  void InclusionDirective(clang::SourceLocation place, const clang::Token &, StringRef name, bool,
                          clang::CharSourceRange, clang::OptionalFileEntryRef, StringRef, StringRef,
                          const clang::Module *, bool, clang::SrcMgr::CharacteristicKind) override {
    noteHeader(place, name);
  }
  void HasInclude(clang::SourceLocation place, StringRef name, bool, clang::OptionalFileEntryRef,
                  clang::SrcMgr::CharacteristicKind) override {
    noteHeader(place, name);
  }
  void EmbedDirective(clang::SourceLocation place, StringRef name, bool,
                      clang::OptionalFileEntryRef,
                      const clang::LexEmbedParametersResult &) override {
    noteHeader(place, name);
  }
  void HasEmbed(clang::SourceLocation place, StringRef name, bool,
                clang::OptionalFileEntryRef) override {
    noteHeader(place, name);
  }

  /// Whether the latest token that the parser got is `}`.
  bool followsBrace = false;

private:
  void noteHeader(clang::SourceLocation place, StringRef name) {
    // What `-include` names is written with the predefined macros, and moves with the flags.
    if (llvm::sys::path::is_absolute(name) && compiler.getSourceManager().getFileID(place) !=
                                                  compiler.getPreprocessor().getPredefinesFileID())
      job.dependencies->noteSpelling();
  }

  clang::CompilerInstance &compiler;
  const CompileJob &job;
};

PathUses::PathUses(clang::CompilerInstance &compiler, const CompileJob &job)
    : compiler(compiler), job(job) {
  auto callbacks = std::make_unique<Directives>(compiler, job);
  directives = callbacks.get();
  compiler.getPreprocessor().addPPCallbacks(std::move(callbacks));
}

void PathUses::operator()(const clang::Token &token) const {
  using namespace clang::tok;
  // The name of a lambda has its file in it.
  if (token.isOneOf(kw___builtin_FILE, kw___builtin_source_location, kw___PRETTY_FUNCTION__) ||
      (token.is(identifier) && token.getIdentifierInfo()->isStr("source_location")))
    noteFileName(compiler, job, token.getLocation(), directives->followsBrace);
  directives->followsBrace = token.is(r_brace);
}

} // namespace kcheck::frontend

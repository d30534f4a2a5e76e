#include "analyzer/frontend/ClangSession.h"
#include "analyzer/frontend/DirectiveRecorder.h"
#include "analyzer/frontend/References.h"

#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/Sema.h>
#include <clang/Serialization/ASTWriter.h>
#include <llvm/ADT/StringExtras.h>

namespace kcheck::frontend {
namespace {

using namespace clang;

class ScanRecorder : public DirectiveRecorder {
public:
  using DirectiveRecorder::DirectiveRecorder;

  bool FileNotFound(llvm::StringRef) override { return true; }
};

class ScanAction : public PreprocessorFrontendAction {
public:
  Scan result;

  void ExecuteAction() override {
    Preprocessor &preprocessor = getCompilerInstance().getPreprocessor();
    // Without their headers, the user's conditions and #error lines may well fail.
    preprocessor.getDiagnostics().setSuppressAllDiagnostics(true);
    preprocessor.addPPCallbacks(std::make_unique<ScanRecorder>(preprocessor, result.directives));
    preprocessor.IgnorePragmas();
    preprocessor.EnterMainSourceFile();
    llvm::DenseSet<const IdentifierInfo *> seen;
    Token token;
    for (preprocessor.Lex(token); token.isNot(tok::eof); preprocessor.Lex(token))
      if (token.is(tok::ellipsis))
        result.identifiers.insert("...");
      else if (!token.isAnnotation() && token.getIdentifierInfo() &&
               seen.insert(token.getIdentifierInfo()).second)
        result.identifiers.insert(token.getIdentifierInfo()->getName());
  }
};

class HeaderWriter : public PCHGenerator {
public:
  HeaderWriter(CompilerInstance &compiler, std::shared_ptr<PCHBuffer> buffer)
      : PCHGenerator(compiler.getPreprocessor(), compiler.getModuleCache(), "", "",
                     std::move(buffer), compiler.getCodeGenOpts(), {}),
        compiler(compiler) {}

  void HandleTranslationUnit(ASTContext &context) override {
    // Every user of the header would load all of these. Those that it calls are checked anyway.
    compiler.getSema().DeclsToCheckForDeferredDiags.clear();
    PCHGenerator::HandleTranslationUnit(context);
  }

private:
  CompilerInstance &compiler;
};

/// Lists the files that headers look for, and refuses one that leaves `#pragma pack` in force: a
/// precompiled header would apply it to the user's code before the include too.
class HeaderWatcher : public PPCallbacks {
public:
  HeaderWatcher(const SourceManager &sources, llvm::StringSet<> &names, bool &leavesPacking)
      : sources(sources), names(names), leavesPacking(leavesPacking) {}

  void InclusionDirective(clang::SourceLocation place, const Token &, StringRef name, bool,
                          CharSourceRange, OptionalFileEntryRef, StringRef, StringRef,
                          const Module *, bool, SrcMgr::CharacteristicKind) override {
    // The scan has shown that the user's folders lack what the user includes.
    if (!sources.isWrittenInMainFile(place))
      names.insert(name);
  }
  void HasInclude(clang::SourceLocation, StringRef name, bool, OptionalFileEntryRef,
                  SrcMgr::CharacteristicKind) override {
    names.insert(name);
  }

  void PragmaDirective(clang::SourceLocation place, PragmaIntroducerKind) override {
    auto [word, arguments] = pragmaAt(sources, place);
    arguments = arguments.split(')').first;
    if (word != "pack")
      return;
    depth += (arguments.contains("push") ? 1 : 0) - (arguments.contains("pop") ? 1 : 0);
    if (depth == 0 && !arguments.contains("pop"))
      isPacked = !arguments.trim(" \t(").empty();
  }

  void LexedFileChanged(FileID file, LexedFileChangeReason, SrcMgr::CharacteristicKind, FileID,
                        clang::SourceLocation) override {
    leavesPacking |= file == sources.getMainFileID() && (depth != 0 || isPacked);
  }

private:
  const SourceManager &sources;
  llvm::StringSet<> &names;
  bool &leavesPacking;
  int depth = 0;
  bool isPacked = false;
};

/// As PrecompiledHeader::uses. The first line that includes something comes before the user's code.
std::string usesIn(const ASTContext &context) {
  llvm::StringMap<unsigned> lastLines;
  std::optional<unsigned> opening;
  for (Decl *declaration : context.getTranslationUnitDecl()->decls()) {
    const auto line = headerLineOf(context.getSourceManager(), declaration->getBeginLoc());
    if (line && !opening)
      opening = line->number;
    if (!line || line->number == opening)
      continue;
    forEachReference(*declaration, [&](const NamedDecl &target) {
      const DeclContext *scope = target.getDeclContext()->getRedeclContext();
      if (!scope->isFileContext())
        return;
      const std::string name = target.getNameAsString();
      for (const std::string &key : {name, scope->isTranslationUnit() ? "::" + name : name})
        lastLines[key] = std::max(lastLines[key], line->number);
    });
  }
  std::string text;
  for (const auto &[name, line] : lastLines)
    text.append("\n").append(name).append("\t").append(std::to_string(line));
  return text;
}

class PrecompileAction : public ASTFrontendAction {
public:
  explicit PrecompileAction(PrecompiledHeader &header) : header(header) {}

  TranslationUnitKind getTranslationUnitKind() override { return TU_Prefix; }

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &compiler,
                                                 llvm::StringRef) override {
    compiler.getPreprocessor().addPPCallbacks(
        std::make_unique<HeaderWatcher>(compiler.getSourceManager(), includedNames, leavesPacking));
    return std::make_unique<HeaderWriter>(compiler, buffer);
  }

  void EndSourceFileAction() override {
    if (leavesPacking || buffer->Data.empty())
      return;
    header.bytes.assign(buffer->Data.begin(), buffer->Data.end());
    header.identifiers = "\n";
    for (const auto &entry : getCompilerInstance().getPreprocessor().getIdentifierTable())
      header.identifiers.append(entry.getKey()).push_back('\n');
    header.uses = usesIn(getCompilerInstance().getASTContext());
    header.includedNames = llvm::join(includedNames.keys(), "\n");
  }

private:
  PrecompiledHeader &header;
  std::shared_ptr<PCHBuffer> buffer = std::make_shared<PCHBuffer>();
  llvm::StringSet<> includedNames;
  bool leavesPacking = false;
};

} // namespace

Scan scan(const CompileJob &job) {
  ScanAction action;
  runClang(job, action);
  return std::move(action.result);
}

CompileErrors precompile(const CompileJob &job, PrecompiledHeader &header) {
  PrecompileAction action(header);
  CompileErrors errors = runClang(job, action);
  if (!errors && header.bytes.empty())
    errors.text = "error: the headers could not be precompiled\n";
  return errors;
}

} // namespace kcheck::frontend

#include "analyzer/frontend/ClangSession.h"

#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/Sema.h>
#include <clang/Serialization/ASTWriter.h>

namespace kcheck::frontend {
namespace {

using namespace clang;

class DirectiveRecorder : public PPCallbacks {
public:
  DirectiveRecorder(const Preprocessor &preprocessor, std::vector<Directive> &directives)
      : preprocessor(preprocessor), directives(directives) {}

  bool FileNotFound(llvm::StringRef name) override {
    directives.push_back({Directive::Kind::Include, name.str(), ""});
    return true;
  }

  void MacroDefined(const Token &name, const MacroDirective *directive) override {
    if (isBuiltIn(name))
      return;
    const SourceManager &sources = preprocessor.getSourceManager();
    const clang::SourceLocation last = directive->getMacroInfo()->getDefinitionEndLoc();
    const char *begin = sources.getCharacterData(name.getLocation()) + name.getLength();
    const char *end = sources.getCharacterData(last) +
                      Lexer::MeasureTokenLength(last, sources, preprocessor.getLangOpts());
    directives.push_back({Directive::Kind::Define, name.getIdentifierInfo()->getName().str(),
                          std::string(begin, std::max(begin, end))});
  }

  void MacroUndefined(const Token &name, const MacroDefinition &, const MacroDirective *) override {
    if (!isBuiltIn(name))
      directives.push_back(
          {Directive::Kind::Undefine, name.getIdentifierInfo()->getName().str(), ""});
  }

private:
  bool isBuiltIn(const Token &name) const {
    return preprocessor.getSourceManager().isInSystemHeader(name.getLocation());
  }

  const Preprocessor &preprocessor;
  std::vector<Directive> &directives;
};

class ScanAction : public PreprocessorFrontendAction {
public:
  Scan result;

  void ExecuteAction() override {
    Preprocessor &preprocessor = getCompilerInstance().getPreprocessor();
    // Without their headers, the user's conditions and #error lines may well fail.
    preprocessor.getDiagnostics().setSuppressAllDiagnostics(true);
    preprocessor.addPPCallbacks(
        std::make_unique<DirectiveRecorder>(preprocessor, result.directives));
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
    while (!result.directives.empty() && result.directives.back().kind != Directive::Kind::Include)
      result.directives.pop_back();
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

class PrecompileAction : public ASTFrontendAction {
public:
  explicit PrecompileAction(PrecompiledHeader &header) : header(header) {}

  TranslationUnitKind getTranslationUnitKind() override { return TU_Prefix; }

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &compiler,
                                                 llvm::StringRef) override {
    return std::make_unique<HeaderWriter>(compiler, buffer);
  }

  void EndSourceFileAction() override {
    header.bytes.assign(buffer->Data.begin(), buffer->Data.end());
    header.identifiers = "\n";
    for (const auto &entry : getCompilerInstance().getPreprocessor().getIdentifierTable())
      header.identifiers.append(entry.getKey()).push_back('\n');
    const SourceManager &sources = getCompilerInstance().getSourceManager();
    for (auto file = sources.fileinfo_begin(); file != sources.fileinfo_end(); ++file)
      if (!file->first.getName().starts_with(builtinFolder))
        header.files.push_back(file->first.getName().str());
  }

private:
  PrecompiledHeader &header;
  std::shared_ptr<PCHBuffer> buffer = std::make_shared<PCHBuffer>();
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

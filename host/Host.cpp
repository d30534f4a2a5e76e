#include "host/Host.h"

#include "host/Findings.h"

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/Driver/CreateInvocationFromArgs.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>

namespace kcheck::host {
namespace {

/// Installed packages are often included with -I, which does not make them system headers.
bool isUsersOwn(const clang::Decl &declaration) {
  const clang::SourceManager &sources = declaration.getASTContext().getSourceManager();
  const clang::SourceLocation location = sources.getExpansionLoc(declaration.getLocation());
  if (location.isInvalid() || sources.isInSystemHeader(location))
    return false;
  const std::string file = "/" + sources.getFilename(location).str();
  static constexpr llvm::StringRef installed[] = {"/site-packages/", "/dist-packages/",
                                                  "torch/include/",  "/usr/include/",
                                                  "/usr/lib/",       "/usr/local/include/"};
  return sources.isInMainFile(location) || llvm::none_of(installed, [&](llvm::StringRef folder) {
           return llvm::StringRef(file).contains(folder);
         });
}

/// Hands each of the user's functions and initialisers to the analysis.
class Visitor : public clang::DynamicRecursiveASTVisitor {
public:
  Visitor(Lifetimes &lifetimes, Result &result) : lifetimes(lifetimes), result(result) {
    ShouldVisitTemplateInstantiations = true;
  }

  bool TraverseDecl(clang::Decl *declaration) override {
    const bool isWanted =
        declaration &&
        (isa<clang::TranslationUnitDecl, clang::NamespaceDecl, clang::LinkageSpecDecl>(
             declaration) ||
         isUsersOwn(*declaration));
    return !isWanted || clang::DynamicRecursiveASTVisitor::TraverseDecl(declaration);
  }

  bool VisitFunctionDecl(clang::FunctionDecl *function) override {
    if (!function->doesThisDeclarationHaveABody() || !function->getBody() ||
        function->isDefaulted())
      return true;
    if (function->isDependentContext()) {
      if (!nameOf(function).empty())
        templates.emplace(function->getBody()->getBeginLoc(), function);
    } else if (checked.insert(function).second) {
      bodies.insert(function->getBody()->getBeginLoc());
      if (!lifetimes.checkFunction(*function))
        result.findings.push_back(
            {.check = danglingShape,
             .message = "the control flow of this function cannot be followed",
             .location =
                 locate(function->getASTContext().getSourceManager(), function->getLocation())});
    }
    return true;
  }

  bool VisitLambdaExpr(clang::LambdaExpr *lambda) override {
    if (const clang::FunctionTemplateDecl *generic = lambda->getDependentCallOperator())
      for (clang::FunctionDecl *instance : generic->specializations()) {
        VisitFunctionDecl(instance);
        TraverseStmt(instance->getBody());
      }
    return VisitFunctionDecl(lambda->getCallOperator());
  }

  bool VisitVarDecl(clang::VarDecl *variable) override {
    if (!isa<clang::ParmVarDecl>(variable) && !variable->isInitCapture() &&
        (!variable->isLocalVarDecl() || variable->isTemplated()))
      checkInitializer(*variable, variable->getInit());
    return true;
  }

  bool VisitFieldDecl(clang::FieldDecl *field) override {
    checkInitializer(*field, field->getInClassInitializer());
    return true;
  }

  void listUnusedTemplates() {
    for (const auto &[body, function] : templates)
      if (!bodies.contains(body) && !llvm::is_contained(result.unusedTemplates, nameOf(function)))
        result.unusedTemplates.push_back(nameOf(function).str());
  }

private:
  Lifetimes &lifetimes;
  Result &result;
  std::set<const clang::FunctionDecl *> checked;
  /// An instance's body starts where its template's does.
  std::set<clang::SourceLocation> bodies;
  std::map<clang::SourceLocation, const clang::FunctionDecl *> templates;

  void checkInitializer(const clang::ValueDecl &declaration, const clang::Expr *value) {
    if (value && !declaration.getType()->isDependentType() && !value->isInstantiationDependent())
      lifetimes.checkInitializer(declaration, *value);
  }
};

class Consumer : public clang::ASTConsumer {
public:
  Consumer(const Job &job, Result &result) : job(job), result(result), typesSoFar(job.views) {}

  /// A library's body matters only if it can pass a view on, or instantiate the user's code.
  bool shouldSkipFunctionBody(clang::Decl *declaration) override {
    const clang::FunctionDecl *function = declaration->getAsFunction();
    if (!function || function->isTemplated() || isa<clang::CXXConstructorDecl>(function) ||
        isUsersOwn(*function))
      return false;
    const clang::QualType type = function->getReturnType();
    return !type->isReferenceType() && !typesSoFar.isTracked(type);
  }

  void HandleTranslationUnit(clang::ASTContext &context) override {
    if (context.getDiagnostics().hasErrorOccurred())
      return;
    Types types(job.views);
    Lifetimes lifetimes(context, types);
    Visitor visitor(lifetimes, result);
    visitor.TraverseAST(context);
    visitor.listUnusedTemplates();
    llvm::append_range(result.findings, findingsFor(lifetimes.faults, context, types));
    result.bindings = std::max(lifetimes.bindings.size(), result.findings.size());
  }

private:
  const Job &job;
  Result &result;
  /// Its answers come from classes that may still be incomplete.
  Types typesSoFar;
};

class Action : public clang::ASTFrontendAction {
public:
  Action(const Job &job, Result &result) : job(job), result(result) {}

  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance &,
                                                        llvm::StringRef) override {
    return std::make_unique<Consumer>(job, result);
  }

private:
  const Job &job;
  Result &result;
};

constexpr const char *fallbackFolder = "/<kcheck>";

/// Clang's CUDA wrapper includes a header of cuRAND, which not every toolkit has.
llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> fileSystem() {
  auto memory = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
  memory->addFile(llvm::Twine(fallbackFolder) + "/curand_mtgp32_kernel.h", 0,
                  llvm::MemoryBuffer::getMemBuffer(""));
  auto overlay =
      llvm::makeIntrusiveRefCnt<llvm::vfs::OverlayFileSystem>(llvm::vfs::getRealFileSystem());
  overlay->pushOverlay(memory);
  return overlay;
}

} // namespace

Result check(const Job &job) {
  Result result;
  std::string messages;
  llvm::raw_string_ostream stream(messages);
  clang::DiagnosticOptions style;
  style.IgnoreWarnings = true;
  clang::TextDiagnosticPrinter printer(stream, style);

  std::vector<const char *> arguments{"/usr/bin/clang++", "--no-default-config"};
  for (const std::string &flag : job.flags)
    arguments.push_back(flag.c_str());
  arguments.insert(arguments.end(), {"-idirafter", fallbackFolder, "-fsyntax-only", "-w",
                                     "-ferror-limit=3", "--", job.path.c_str()});
  clang::CreateInvocationOptions options;
  options.Diags = llvm::makeIntrusiveRefCnt<clang::DiagnosticsEngine>(
      clang::DiagnosticIDs::create(), style, &printer, false);
  options.Diags->setIgnoreAllWarnings(true);
  std::shared_ptr<clang::CompilerInvocation> invocation =
      clang::createInvocation(arguments, options);

  bool compiles = invocation && !options.Diags->hasErrorOccurred();
  if (compiles) {
    invocation->getFrontendOpts().SkipFunctionBodies = true;
    invocation->getFrontendOpts().DisableFree = false;
    invocation->getDependencyOutputOpts() = {};
    clang::CompilerInstance compiler(std::move(invocation));
    compiler.setVirtualFileSystem(fileSystem());
    compiler.createDiagnostics(&printer, false);
    compiler.setVerboseOutputStream(std::make_unique<llvm::raw_null_ostream>());
    Action action(job, result);
    compiles = compiler.ExecuteAction(action);
  }
  if (!compiles)
    result.errors = messages.empty() ? "the compiler flags name nothing to compile" : messages;
  return result;
}

} // namespace kcheck::host

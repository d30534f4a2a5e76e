#include "analyzer/frontend/Ast.h"
#include "analyzer/frontend/ClangSession.h"
#include "analyzer/frontend/HostReferences.h"
#include "analyzer/frontend/Prepare.h"

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclCXX.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/Expr.h>
#include <clang/AST/GlobalDecl.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Lex/Preprocessor.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>

namespace kcheck::frontend {
namespace {

using namespace clang;

constexpr llvm::StringLiteral lookupPrefix = "__kcheck_lookup_";

/// Notes which files the user's code reads.
class SourceWatcher : public PPCallbacks {
public:
  SourceWatcher(const SourceManager &sources, Unit &unit) : sources(sources), unit(unit) {}

  void LexedFileChanged(FileID file, LexedFileChangeReason reason, SrcMgr::CharacteristicKind kind,
                        FileID, clang::SourceLocation) override {
    const OptionalFileEntryRef entry = sources.getFileEntryRefForID(file);
    if (reason != LexedFileChangeReason::EnterFile || kind != SrcMgr::C_User || !entry ||
        file == sources.getMainFileID() || entry->getName().starts_with(builtinFolder))
      return;
    if (!llvm::is_contained(unit.inputFiles, entry->getName()))
      unit.inputFiles.push_back(entry->getName().str());
  }

private:
  const SourceManager &sources;
  Unit &unit;
};

/// Holds declarations back from the code generator until the whole file has been parsed, so that
/// marks never reach the instantiation of templates.
class Generator : public ASTConsumer {
public:
  Generator(CompilerInstance &compiler, const CompileJob &job, Unit &unit)
      : compiler(compiler), job(job), unit(unit),
        generator(CreateLLVMCodeGen(compiler, job.path, *unit.context)) {}

  void Initialize(ASTContext &context) override { generator->Initialize(context); }
  bool HandleTopLevelDecl(DeclGroupRef group) override {
    if (parsed)
      return generator->HandleTopLevelDecl(group);
    groups.push_back(group);
    return true;
  }
  void HandleInlineFunctionDefinition(FunctionDecl *function) override {
    inlineFunctions.push_back(function);
  }
  void HandleTagDeclDefinition(TagDecl *tag) override { generator->HandleTagDeclDefinition(tag); }
  void HandleTagDeclRequiredDefinition(const TagDecl *tag) override {
    generator->HandleTagDeclRequiredDefinition(tag);
  }
  void HandleCXXStaticMemberVarInstantiation(VarDecl *variable) override {
    generator->HandleCXXStaticMemberVarInstantiation(variable);
  }
  void HandleVTable(CXXRecordDecl *record) override { generator->HandleVTable(record); }

  bool shouldSkipFunctionBody(Decl *declaration) override {
    const FunctionDecl *function = declaration->getAsFunction();
    return function && !function->hasAttr<CUDADeviceAttr>() && !function->hasAttr<CUDAGlobalAttr>();
  }

  void HandleTranslationUnit(ASTContext &context) override {
    if (compiler.getDiagnostics().hasErrorOccurred())
      return;
    parsed = true;
    // It would add a suffix to the symbols of static kernels.
    compiler.getLangOpts().GPURelocatableDeviceCode = false;
    for (const DeclGroupRef group : groups)
      for (Decl *declaration : group)
        collect(declaration);
    for (FunctionDecl *function : inlineFunctions)
      collect(function);
    markOperands(context, definitions);
    for (FunctionDecl *function : inlineFunctions)
      generator->HandleInlineFunctionDefinition(function);
    for (const DeclGroupRef group : groups)
      generator->HandleTopLevelDecl(group);
    // Nothing may refer to an inline kernel.
    for (const FunctionDecl *kernel : kernels)
      generator->GetAddrOfGlobal(GlobalDecl(kernel, KernelReferenceKind::Kernel), false);
    generator->HandleTranslationUnit(context);
    if (compiler.getDiagnostics().hasErrorOccurred())
      return;

    for (const FunctionDecl *kernel : kernels)
      unit.kernels.push_back({symbolOf(kernel), kernelName(*kernel), signatureOf(*kernel)});
    for (const auto &[index, kernel] : found)
      unit.resolvedNames[job.lookups[index]] = symbolOf(kernel);
    unit.module = generator->ReleaseModule();
    releaseMutableVariables(context);
    markHiddenAccesses();
    unit.bank = constantBank(context);
    unit.variables = variablesOf(definitions, *unit.module, [&](const VarDecl &variable) {
      return generator->GetMangledName(&variable).str();
    });
    resolveMarks(*unit.module);
    markHostReferences(*unit.module, *generator, compiler.getPreprocessor());
  }

private:
  /// Clang emits a const device variable as a constant even if it has a mutable member.
  void releaseMutableVariables(ASTContext &context) {
    for (const Decl *definition : definitions)
      if (const auto *variable = dyn_cast<VarDecl>(definition))
        if (const auto *record =
                context.getBaseElementType(variable->getType())->getAsCXXRecordDecl();
            record && record->hasDefinition() && record->hasMutableFields())
          if (auto *global = unit.module->getNamedGlobal(generator->GetMangledName(variable)))
            global->setConstant(false);
  }

  /// Unoptimised IR calls every function noinline.
  void markHiddenAccesses() {
    const auto isAddress = [](const llvm::Argument &argument) {
      return argument.getType()->isPointerTy();
    };
    for (const Decl *definition : definitions)
      if (const auto *source = dyn_cast<FunctionDecl>(definition);
          source && source->hasAttr<NoInlineAttr>() && source->hasAttr<CUDADeviceAttr>() &&
          !isa<CXXConstructorDecl, CXXDestructorDecl>(source))
        if (llvm::Function *function = unit.module->getFunction(generator->GetMangledName(source));
            function && llvm::any_of(function->args(), isAddress))
          function->addFnAttr(hidesAccessesAttribute);
  }

  std::vector<BankEntry> constantBank(const ASTContext &context) {
    std::vector<BankEntry> bank;
    for (const Decl *definition : definitions) {
      const auto *variable = dyn_cast<VarDecl>(definition);
      const auto *space =
          variable ? variable->getMostRecentDecl()->getAttr<CUDAConstantAttr>() : nullptr;
      if (!space || space->isImplicit() || !variable->isFirstDecl())
        continue;
      variable = variable->getMostRecentDecl();
      if (variable->getType()->isIncompleteType())
        continue;
      bank.push_back(
          {.symbol = generator->GetMangledName(variable).str(),
           .bytes =
               static_cast<uint64_t>(context.getTypeSizeInChars(variable->getType()).getQuantity()),
           .alignment = static_cast<uint64_t>(context.getDeclAlign(variable).getQuantity()),
           .isInOrder = variable->isFirstDecl() && !variable->isInline() &&
                        !isa<VarTemplateSpecializationDecl>(variable) &&
                        variable->getDeclContext()->getRedeclContext()->isTranslationUnit()});
    }
    return bank;
  }

  std::string symbolOf(const FunctionDecl *kernel) {
    return generator->GetMangledName(GlobalDecl(kernel, KernelReferenceKind::Kernel)).str();
  }

  void collect(Decl *declaration) {
    if (!seen.insert(declaration).second)
      return;
    if (isa<NamespaceDecl, LinkageSpecDecl>(declaration)) {
      for (Decl *member : cast<DeclContext>(declaration)->noload_decls())
        collect(member);
      return;
    }
    if (auto *pattern = dyn_cast<FunctionTemplateDecl>(declaration))
      if (const FunctionDecl *function = pattern->getTemplatedDecl();
          function->hasAttr<CUDAGlobalAttr>() && function->doesThisDeclarationHaveABody())
        unit.templates.push_back(kernelName(*function));
    if (declaration->isTemplated())
      return;
    if (auto *function = dyn_cast<FunctionDecl>(declaration)) {
      if (!function->doesThisDeclarationHaveABody())
        return;
      if (function->hasAttr<CUDAGlobalAttr>())
        kernels.push_back(function);
    } else if (auto *variable = dyn_cast<VarDecl>(declaration)) {
      noteLookup(*variable);
    } else {
      return;
    }
    definitions.push_back(declaration);
  }

  void noteLookup(const VarDecl &variable) {
    llvm::StringRef name = variable.getIdentifier() ? variable.getName() : "";
    size_t index = 0;
    if (!name.consume_front(lookupPrefix) || name.getAsInteger(10, index) ||
        index >= job.lookups.size() || !variable.getInit())
      return;
    if (const auto *reference = dyn_cast<DeclRefExpr>(variable.getInit()->IgnoreParenImpCasts()))
      if (const auto *function = dyn_cast<FunctionDecl>(reference->getDecl());
          function && function->hasAttr<CUDAGlobalAttr>())
        found.emplace_back(index, function);
  }

  CompilerInstance &compiler;
  const CompileJob &job;
  Unit &unit;
  std::unique_ptr<CodeGenerator> generator;
  bool parsed = false;
  std::vector<DeclGroupRef> groups;
  std::vector<FunctionDecl *> inlineFunctions;
  llvm::DenseSet<const Decl *> seen;
  std::vector<Decl *> definitions;
  std::vector<const FunctionDecl *> kernels;
  std::vector<std::pair<size_t, const FunctionDecl *>> found;
};

void makeConversionsExplicit(ASTContext &context, llvm::StringRef className) {
  const auto *record = context.getTranslationUnitDecl()
                           ->lookup(&context.Idents.get(className))
                           .find_first<CXXRecordDecl>();
  if (!record || !record->hasDefinition())
    return;
  for (NamedDecl *function : record->getDefinition()->getVisibleConversionFunctions())
    if (auto *conversion = dyn_cast<CXXConversionDecl>(function);
        conversion && conversion->getConversionType()->isArithmeticType())
      conversion->setExplicitSpecifier({nullptr, ExplicitSpecKind::ResolvedTrue});
}

class GenerateAction : public ASTFrontendAction {
public:
  GenerateAction(const CompileJob &job, Unit &unit) : job(job), unit(unit) {}

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &compiler,
                                                 llvm::StringRef) override {
    compiler.getPreprocessor().addPPCallbacks(
        std::make_unique<SourceWatcher>(compiler.getSourceManager(), unit));
    return std::make_unique<Generator>(compiler, job, unit);
  }

  void ExecuteAction() override {
    if (job.explicitHalfConversions)
      for (const llvm::StringRef name : {"__half", "__nv_bfloat16"})
        makeConversionsExplicit(getCompilerInstance().getASTContext(), name);
    ASTFrontendAction::ExecuteAction();
  }

private:
  const CompileJob &job;
  Unit &unit;
};

/// Taking a kernel's address instantiates it.
std::string lookupCode(const std::vector<std::string> &names) {
  if (names.empty())
    return "";
  std::string code = "\n\n#line 1 \"" + lookupFile.str() + "\"\n";
  for (const auto [index, name] : llvm::enumerate(names))
    code += "auto *" + lookupPrefix.str() + std::to_string(index) + " = " + name + ";\n";
  return code;
}

} // namespace

CompileErrors compile(const CompileJob &job, Unit &unit) {
  unit.context = std::make_shared<llvm::LLVMContext>();
  unit.inputFiles = {job.path};
  GenerateAction action(job, unit);
  CompileErrors errors = runClang(job, action, lookupCode(job.lookups));
  if (!errors && !unit.module)
    errors.text = "error: the compiler produced no code\n";
  unit.context->setDiscardValueNames(false);
  return errors;
}

} // namespace kcheck::frontend

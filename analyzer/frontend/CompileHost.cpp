#include "analyzer/frontend/CompileHost.h"

#include "analyzer/frontend/ClangSession.h"
#include "analyzer/frontend/ExecutionSpaces.h"
#include "analyzer/frontend/HostCode.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/GlobalDecl.h>
#include <clang/AST/Mangle.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/MultiplexConsumer.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/TargetParser/Host.h>

namespace kcheck::frontend {
namespace {

using namespace clang;

constexpr llvm::StringLiteral kernelAttribute = "kcheck.kernel",
                              parametersAttribute = "kcheck.parameters",
                              shadowAttribute = "kcheck.shadow";

/// Follows the code generator, and notes in its module what only the syntax tree knows.
class Annotator : public ASTConsumer {
public:
  Annotator(CodeGenerator &generator, Unit &unit) : generator(generator), unit(unit) {}

  void HandleTranslationUnit(ASTContext &context) override {
    if (context.getDiagnostics().hasErrorOccurred() || !generator.GetModule())
      return;
    const std::unique_ptr<MangleContext> mangler(context.createMangleContext());
    for (llvm::Function &function : *generator.GetModule())
      if (const auto *source =
              dyn_cast_or_null<FunctionDecl>(generator.GetDeclForMangledName(function.getName())))
        annotate(function, *source, *mangler);
    for (llvm::GlobalVariable &variable : generator.GetModule()->globals())
      if (const Decl *source = generator.GetDeclForMangledName(variable.getName());
          source && (source->hasAttr<CUDADeviceAttr>() || source->hasAttr<CUDAConstantAttr>()))
        variable.addAttribute(shadowAttribute);
    unit.module = generator.ReleaseModule();
  }

private:
  static void annotate(llvm::Function &function, const FunctionDecl &source,
                       MangleContext &mangler) {
    if (source.hasAttr<CUDAGlobalAttr>()) {
      std::string symbol;
      llvm::raw_string_ostream out(symbol);
      if (mangler.shouldMangleDeclName(&source))
        mangler.mangleName(GlobalDecl(&source, KernelReferenceKind::Kernel), out);
      else
        out << source.getName();
      function.addFnAttr(kernelAttribute, symbol);
    } else if (isUsers(source)) {
      std::string names;
      for (const ParmVarDecl *parameter : source.parameters())
        names += parameter->getName().str() + ",";
      function.addFnAttr(parametersAttribute, names);
    }
  }

  CodeGenerator &generator;
  Unit &unit;
};

class HostAction : public ASTFrontendAction {
public:
  HostAction(const CompileJob &job, Unit &unit) : job(job), unit(unit) {}

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &compiler,
                                                 llvm::StringRef) override {
    std::unique_ptr<CodeGenerator> generator(CreateLLVMCodeGen(compiler, job.path, *unit.context));
    auto annotator = std::make_unique<Annotator>(*generator, unit);
    std::vector<std::unique_ptr<ASTConsumer>> consumers;
    consumers.push_back(std::move(generator));
    consumers.push_back(std::move(annotator));
    return std::make_unique<MultiplexConsumer>(std::move(consumers));
  }

private:
  const CompileJob &job;
  Unit &unit;
};

std::string lookupCode(const std::vector<std::string> &names) {
  if (names.empty())
    return "";
  return "\n\n#line 1 \"" + lookupFile.str() +
         "\"\nextern \"C\" void __kcheck_offer_wanted() { __kcheck::offer(\"" + names.front() +
         "\", &" + names.front() + "); }\n";
}

} // namespace

std::vector<std::string> forHost(std::vector<std::string> arguments) {
  for (const char *option : {"-target-cpu", "-target-feature"}) {
    const auto found = llvm::find(arguments, option);
    arguments.erase(found, found + 2);
  }
  *llvm::find(arguments, "-triple") = "-aux-triple";
  std::erase_if(arguments, [](llvm::StringRef argument) {
    return argument == "-fcuda-is-device" || argument.starts_with("-debug-info-kind=") ||
           (argument.starts_with("-D__CUDA_ARCH_") && argument.contains("SPECIFIC"));
  });
  llvm::append_values(arguments, "-triple", llvm::sys::getProcessTriple(),
                      "-debug-info-kind=line-tables-only", "-ffp-contract=off");
  return arguments;
}

CompileErrors compileHost(const CompileJob &job, Unit &unit) {
  unit.context = std::make_shared<llvm::LLVMContext>();
  HostAction action(job, unit);
  CompileErrors errors = runClang(job, action, lookupCode(job.lookups));
  if (!errors && !unit.module)
    errors.text = "error: the compiler produced no code\n";
  return errors;
}

llvm::StringRef kernelLaunchedBy(const llvm::Function &function) {
  return function.getFnAttribute(kernelAttribute).getValueAsString();
}

std::vector<std::string> parameterNames(const llvm::Function &function) {
  const auto names = llvm::to_vector(
      llvm::split(function.getFnAttribute(parametersAttribute).getValueAsString(), ','));
  return {names.begin(), names.end() - (names.empty() ? 0 : 1)};
}

bool isShadow(const llvm::Value &global) {
  const auto *variable = dyn_cast<llvm::GlobalVariable>(&global);
  return variable && variable->hasAttribute(shadowAttribute);
}

} // namespace kcheck::frontend

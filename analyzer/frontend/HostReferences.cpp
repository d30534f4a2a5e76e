#include "analyzer/frontend/HostReferences.h"

#include "analyzer/frontend/ExecutionSpaces.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/ExprCXX.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Lex/Preprocessor.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

namespace kcheck::frontend {
namespace {

using namespace clang;

void markBefore(llvm::Instruction &instruction, const std::string &explanation) {
  llvm::IRBuilder<> builder(&instruction);
  builder
      .CreateCall(instruction.getModule()->getOrInsertFunction(explanation, builder.getVoidTy()))
      ->addFnAttr(llvm::Attribute::get(builder.getContext(), miscompiledAttribute));
}

bool livesOnHost(const VarDecl &variable) {
  const ASTContext &context = variable.getASTContext();
  const auto *record = variable.getType()->getAsCXXRecordDecl();
  return variable.hasGlobalStorage() && !variable.isStaticLocal() &&
         !context.getSourceManager().isInSystemHeader(variable.getLocation()) &&
         !(record && record->hasDefinition() && record->isEmpty()) &&
         llvm::none_of(variable.attrs(), [](const Attr *attribute) {
           return isa<CUDADeviceAttr, CUDAConstantAttr, CUDASharedAttr>(attribute) &&
                  !attribute->isImplicit();
         });
}

/// Whether nvcc's front end computes it, whatever variables it names.
bool isFolded(const Stmt &statement, const ASTContext &context) {
  if (const auto *declarations = dyn_cast<DeclStmt>(&statement))
    return llvm::all_of(declarations->decls(), [](const Decl *declaration) {
      return isa<VarDecl>(declaration) && cast<VarDecl>(declaration)->isConstexpr();
    });
  if (const auto *copy = dyn_cast<CXXConstructExpr>(&statement))
    return copy->getNumArgs() == 1 && copy->getConstructor()->isTrivial() &&
           isa<DeclRefExpr>(copy->getArg(0)->IgnoreParenImpCasts());
  const auto *call = dyn_cast<CallExpr>(&statement);
  return isa<ConstantExpr, UnaryExprOrTypeTraitExpr>(statement) ||
         (call && call->isPRValue() && !call->isValueDependent() && call->isEvaluatable(context));
}

/// A variable of the host whose storage the function needs, and not just a value from it.
const VarDecl *hostVariableIn(const FunctionDecl &function) {
  const ASTContext &context = function.getASTContext();
  // Each with whether it is indexed at run time.
  llvm::SmallVector<std::pair<const Stmt *, bool>, 32> pending{{function.getBody(), false}};
  if (const auto *constructor = dyn_cast<CXXConstructorDecl>(&function))
    for (const CXXCtorInitializer *initializer : constructor->inits())
      pending.emplace_back(initializer->getInit(), false);
  while (!pending.empty()) {
    const auto [statement, indexed] = pending.pop_back_val();
    if (!statement || isFolded(*statement, context))
      continue;
    const auto *name = dyn_cast<DeclRefExpr>(statement);
    const auto *member = dyn_cast<MemberExpr>(statement);
    if (const auto *variable = dyn_cast_or_null<VarDecl>(name     ? name->getDecl()
                                                         : member ? member->getMemberDecl()
                                                                  : nullptr);
        variable && livesOnHost(*variable) &&
        (indexed || !(name ? name->isNonOdrUse() : member->isNonOdrUse())))
      return variable;
    const auto *subscript = dyn_cast<ArraySubscriptExpr>(statement);
    const auto *conversion = dyn_cast<ImplicitCastExpr>(statement);
    const bool sameStorage = subscript ||
                             isa<MemberExpr, ParenExpr, ConditionalOperator>(statement) ||
                             (conversion && conversion->getCastKind() != CK_LValueToRValue);
    const bool varies =
        subscript && !subscript->isValueDependent() && !subscript->getIdx()->isEvaluatable(context);
    for (const Stmt *child : statement->children())
      pending.emplace_back(child, sameStorage && (indexed || varies));
    if (const auto *argument = dyn_cast<CXXDefaultArgExpr>(statement))
      pending.emplace_back(argument->getExpr(), false);
  }
  return nullptr;
}

/// The parts of the C++ library that nvcc compiles for the device under any flags.
bool isAlwaysOnDevice(const FunctionDecl &function) {
  const auto *method = dyn_cast<CXXMethodDecl>(&function);
  const NamedDecl *named = method ? static_cast<const NamedDecl *>(method->getParent()) : &function;
  return !isUsers(function) && named->getIdentifier() &&
         llvm::is_contained({"move", "forward", "pow", "initializer_list"}, named->getName());
}

class HostReferences {
public:
  HostReferences(llvm::Module &module, CodeGenerator &generator) {
    for (llvm::Function &function : module)
      if (const auto *declaration =
              dyn_cast_or_null<FunctionDecl>(generator.GetDeclForMangledName(function.getName()));
          declaration && !declaration->getBuiltinID())
        functions[&function] = {declaration, spaceOf(*declaration)};
  }

  /// nvcc refuses a device function that calls a constexpr one, unless it was given the flag.
  bool needsRelaxedConstexpr() const {
    return llvm::any_of(functions, [&](const auto &entry) {
      return entry.second.space == ExecutionSpace::Constexpr &&
             !isAlwaysOnDevice(*entry.second.declaration) &&
             llvm::any_of(callsOf(*entry.first), [&](llvm::CallBase *call) {
               const Known caller = callerOf(*call);
               return caller.space == ExecutionSpace::Device && isUsers(*caller.declaration);
             });
    });
  }

  void markConstexprCalls() {
    for (const auto &[function, callee] : functions)
      if (callee.space == ExecutionSpace::Constexpr && !isAlwaysOnDevice(*callee.declaration))
        for (llvm::CallBase *call : callsOf(*function))
          if (const Known caller = callerOf(*call);
              caller.space == ExecutionSpace::Both && !isFoldedCall(*call) &&
              (isUsers(*caller.declaration) || isUsers(*callee.declaration)))
            markBefore(*call, "without --expt-relaxed-constexpr, nvcc compiles a call of the "
                              "constexpr host function '" +
                                  nameOf(callee) + "' to nothing");
  }

  void markHostCalls() {
    for (const auto &[function, callee] : functions)
      if (callee.space == ExecutionSpace::Host)
        for (llvm::CallBase *call : callsOf(*function)) {
          markBefore(*call, "nvcc compiles a call of the host function '" + nameOf(callee) +
                                "' to nothing; mark it __device__");
          call->replaceAllUsesWith(llvm::PoisonValue::get(call->getType()));
          call->eraseFromParent();
        }
  }

  void markHostVariables() {
    for (const auto &[function, known] : functions)
      if (known.space == ExecutionSpace::Constexpr && !function->isDeclaration() &&
          isUsers(*known.declaration))
        if (const VarDecl *variable = hostVariableIn(*known.declaration)) {
          llvm::SmallPtrSet<llvm::Function *, 4> visited;
          markCallsAtRunTime(*function,
                             "nvcc compiles this call's use of the host variable '" +
                                 variable->getQualifiedNameAsString() +
                                 "' to a trap; mark it __device__",
                             visited);
        }
  }

private:
  struct Known {
    const FunctionDecl *declaration = nullptr;
    ExecutionSpace space = ExecutionSpace::Caller;
  };

  static ExecutionSpace spaceOf(const FunctionDecl &function) {
    const ExecutionSpace space = executionSpaceOf(function);
    const SourceManager &sources = function.getASTContext().getSourceManager();
    // Clang's wrappers put std::min and the library's templates such as sqrt(int) on the device.
    const bool wrapped = function.getPrimaryTemplate() && !isUsers(function) &&
                         (function.isInStdNamespace()
                              ? space == ExecutionSpace::Both && function.isConstexpr()
                              : sources.getFilename(sources.getExpansionLoc(function.getLocation()))
                                    .ends_with("__clang_cuda_cmath.h"));
    return wrapped ? ExecutionSpace::Constexpr : space;
  }

  static std::string nameOf(const Known &function) {
    return function.declaration->getQualifiedNameAsString();
  }

  static llvm::SmallVector<llvm::CallBase *> callsOf(llvm::Function &function) {
    llvm::SmallVector<llvm::CallBase *> calls;
    for (llvm::Use &use : function.uses())
      if (auto *call = dyn_cast<llvm::CallInst>(use.getUser()); call && call->isCallee(&use))
        calls.push_back(call);
    return calls;
  }

  static bool isFoldedCall(const llvm::CallBase &call) {
    return llvm::all_of(call.args(), llvm::IsaPred<llvm::ConstantData>);
  }

  Known callerOf(llvm::CallBase &call) const { return functions.lookup(call.getFunction()); }

  void markCallsAtRunTime(llvm::Function &function, const std::string &explanation,
                          llvm::SmallPtrSetImpl<llvm::Function *> &visited) {
    if (!visited.insert(&function).second)
      return;
    for (llvm::CallBase *call : callsOf(function)) {
      if (isFoldedCall(*call))
        continue;
      if (const Known caller = callerOf(*call); caller.space == ExecutionSpace::Constexpr)
        markCallsAtRunTime(*call->getFunction(), explanation, visited);
      else
        markBefore(*call, explanation);
    }
  }

  llvm::MapVector<llvm::Function *, Known> functions;
};

bool holdsLongDouble(const llvm::Type *type) {
  return type->isFP128Ty() || llvm::any_of(type->subtypes(), holdsLongDouble);
}

void markLongDoubles(llvm::Module &module) {
  for (llvm::Function &function : module)
    for (llvm::Instruction &instruction : llvm::instructions(function)) {
      const auto *element = dyn_cast<llvm::GetElementPtrInst>(&instruction);
      const auto *store = dyn_cast<llvm::StoreInst>(&instruction);
      if (!isa<llvm::PHINode>(instruction) &&
          (element ? holdsLongDouble(element->getSourceElementType())
                   : (store ? store->getValueOperand() : &instruction)->getType()->isFP128Ty()))
        markBefore(instruction,
                   "nvcc gives a long double 16 bytes in sizeof, but 8 in device code");
    }
}

} // namespace

void markHostReferences(llvm::Module &module, CodeGenerator &generator,
                        Preprocessor &preprocessor) {
  markLongDoubles(module);
  HostReferences references(module, generator);
  references.markHostCalls();
  if (hasNoHost(preprocessor))
    return;
  if (!preprocessor.isMacroDefined("__CUDACC_RELAXED_CONSTEXPR__") &&
      !references.needsRelaxedConstexpr())
    references.markConstexprCalls();
  references.markHostVariables();
}

} // namespace kcheck::frontend

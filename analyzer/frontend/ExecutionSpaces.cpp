// For Clang, __host__ and __device__ are part of a function's signature. For nvcc they are not:
// declarations that differ in them are one function, and overload resolution ignores them. Clang's
// wrappers of the system's headers need its own rule, so the user's functions alone follow nvcc's.

#include "analyzer/frontend/ExecutionSpaces.h"

#include "analyzer/frontend/Wrap.h"

#include <clang/AST/ASTLambda.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/Lookup.h>
#include <clang/Sema/Sema.h>
#include <clang/Sema/SemaCUDA.h>

namespace kcheck::frontend {

using namespace clang;

namespace {

template <class Attribute>
bool isMarked(const FunctionDecl &function) {
  return llvm::any_of(function.specific_attrs<Attribute>(),
                      [](const Attr *attribute) { return !attribute->isImplicit(); });
}

bool isUnmarked(const FunctionDecl &function) {
  return !isMarked<CUDAHostAttr>(function) && !isMarked<CUDADeviceAttr>(function);
}

template <class Attribute>
void mark(FunctionDecl &function) {
  for (FunctionDecl *declaration : function.redecls())
    if (!isMarked<Attribute>(*declaration))
      declaration->addAttr(Attribute::Create(function.getASTContext(), function.getLocation()));
}

/// Gives two declarations of one function the same space.
void reconcile(FunctionDecl &later, FunctionDecl &earlier) {
  if (isUnmarked(later) && !isMarked<CUDAHostAttr>(earlier))
    return mark<CUDADeviceAttr>(later);
  for (FunctionDecl *function : {&later, &earlier}) {
    mark<CUDAHostAttr>(*function);
    mark<CUDADeviceAttr>(*function);
  }
}

bool differInSpaceAlone(Sema &sema, FunctionDecl &later, FunctionDecl &earlier) {
  const auto marks = [](const FunctionDecl &function) {
    const bool onDevice = isMarked<CUDADeviceAttr>(function);
    return std::pair(onDevice, !onDevice || isMarked<CUDAHostAttr>(function));
  };
  // Code written for Clang may define one function for each side.
  return marks(later) != marks(earlier) && isUsers(earlier) && !earlier.isDefined() &&
         !later.hasAttr<CUDAGlobalAttr>() && !earlier.hasAttr<CUDAGlobalAttr>() &&
         earlier.getDeclContext()->getRedeclContext()->Equals(
             later.getDeclContext()->getRedeclContext()) &&
         !sema.IsOverload(&later, &earlier, false, false);
}

/// Whether nvcc has no more than a warning for a call from this function to the other side.
bool mayCallHost(const FunctionDecl *caller, Sema &sema) {
  if (!caller)
    return false;
  const ExecutionSpace space = executionSpaceOf(*caller);
  return (space == ExecutionSpace::Both || space == ExecutionSpace::Constexpr) &&
         !hasNoHost(sema.getPreprocessor());
}

} // namespace

bool hasNoHost(Preprocessor &preprocessor) {
  return preprocessor.isMacroDefined("__CUDACC_RTC__") ||
         preprocessor.isMacroDefined("__KCHECK_ALL_ON_DEVICE");
}

bool isUsers(const FunctionDecl &function) {
  return !function.getASTContext().getSourceManager().isInSystemHeader(function.getLocation());
}

ExecutionSpace executionSpaceOf(const FunctionDecl &function) {
  if (function.hasAttr<CUDAGlobalAttr>())
    return ExecutionSpace::Device;
  if (isMarked<CUDADeviceAttr>(function))
    return function.hasAttr<CUDAHostAttr>() ? ExecutionSpace::Both : ExecutionSpace::Device;
  if (isLambdaCallOperator(&function)) {
    const auto *outer = dyn_cast<FunctionDecl>(function.getParent()->getParent());
    const ExecutionSpace space = outer ? executionSpaceOf(*outer) : ExecutionSpace::Host;
    return space == ExecutionSpace::Host ? ExecutionSpace::Caller : space;
  }
  if (function.isImplicit() || function.isDefaulted())
    return ExecutionSpace::Caller;
  if (!function.hasAttr<CUDADeviceAttr>())
    return ExecutionSpace::Host;
  return function.isConstexpr() ? ExecutionSpace::Constexpr : ExecutionSpace::Caller;
}

KCHECK_WRAP(void, addImplicitSpaces,
            "_ZN5clang8SemaCUDA23maybeAddHostDeviceAttrsEPNS_12FunctionDeclERKNS_12LookupResultE",
            SemaCUDA &cuda, FunctionDecl *function, const LookupResult &previous) {
  if (isUsers(*function)) {
    // nvcc ignores a space on a defaulted member, and __host__ alone is the same as none.
    if (!function->hasAttr<CUDADeviceAttr>())
      function->dropAttr<CUDAHostAttr>();
    for (NamedDecl *found : previous)
      if (FunctionDecl *earlier = found->getAsFunction();
          earlier && differInSpaceAlone(cuda.SemaRef, *function, *earlier))
        reconcile(*function, *earlier);
  }
  real_addImplicitSpaces(cuda, function, previous);
}

/// Clang asks for written spaces only to match a specialisation with its template.
KCHECK_WRAP(CUDAFunctionTarget, targetOf,
            "_ZN5clang8SemaCUDA14IdentifyTargetEPKNS_12FunctionDeclEb", SemaCUDA &cuda,
            const FunctionDecl *function, bool asWritten) {
  return asWritten ? CUDAFunctionTarget::HostDevice : real_targetOf(cuda, function, asWritten);
}
KCHECK_WRAP(CUDAFunctionTarget, targetOfInstantiation,
            "_ZN5clang8SemaCUDA14IdentifyTargetERKNS_20ParsedAttributesViewE", SemaCUDA &,
            const ParsedAttributesView &) {
  return CUDAFunctionTarget::HostDevice;
}

KCHECK_WRAP(SemaCUDA::CUDAFunctionPreference, preferenceFor,
            "_ZN5clang8SemaCUDA18IdentifyPreferenceEPKNS_12FunctionDeclES3_", SemaCUDA &cuda,
            const FunctionDecl *caller, const FunctionDecl *callee) {
  const SemaCUDA::CUDAFunctionPreference preference = real_preferenceFor(cuda, caller, callee);
  if (preference > SemaCUDA::CFP_WrongSide || callee->hasAttr<CUDAGlobalAttr>() ||
      callee->hasAttr<CUDAInvalidTargetAttr>())
    return preference;
  const bool neverRuns = cuda.SemaRef.isUnevaluatedContext() || callee->hasAttr<CUDADeviceAttr>();
  if (isUsers(*callee) && (neverRuns || mayCallHost(caller, cuda.SemaRef)))
    return SemaCUDA::CFP_HostDevice;
  return cuda.SemaRef.isUnevaluatedContext() ? SemaCUDA::CFP_WrongSide : preference;
}

/// markHostReferences() deals with the calls to the host that this lets through.
KCHECK_WRAP(bool, checkCall, "_ZN5clang8SemaCUDA9CheckCallENS_14SourceLocationEPNS_12FunctionDeclE",
            SemaCUDA &cuda, clang::SourceLocation place, FunctionDecl *callee) {
  const FunctionDecl *caller = cuda.SemaRef.getCurFunctionDecl(true);
  return (!callee->hasAttr<CUDAGlobalAttr>() && mayCallHost(caller, cuda.SemaRef)) ||
         preferenceFor(cuda, caller, callee) > SemaCUDA::CFP_WrongSide ||
         real_checkCall(cuda, place, callee);
}

} // namespace kcheck::frontend

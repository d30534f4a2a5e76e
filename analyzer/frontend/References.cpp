#include "analyzer/frontend/References.h"

#include "analyzer/frontend/Compiler.h"

#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/TypeLoc.h>
#include <clang/Basic/SourceManager.h>

namespace kcheck::frontend {
namespace {

using namespace clang;

class ReferenceFinder : public DynamicRecursiveASTVisitor {
public:
  explicit ReferenceFinder(llvm::function_ref<void(const NamedDecl &)> visit) : visit(visit) {}

  bool VisitDeclRefExpr(DeclRefExpr *reference) override {
    return found(reference->getFoundDecl());
  }
  bool VisitOverloadExpr(OverloadExpr *reference) override {
    for (const NamedDecl *candidate : reference->decls())
      found(candidate);
    return true;
  }
  bool VisitUsingDecl(UsingDecl *declaration) override {
    for (const UsingShadowDecl *shadow : declaration->shadows())
      found(shadow->getTargetDecl());
    return true;
  }
  bool VisitTypedefTypeLoc(TypedefTypeLoc type) override { return found(type.getDecl()); }
  bool VisitTagTypeLoc(TagTypeLoc type) override { return found(type.getDecl()); }
  bool VisitTemplateSpecializationType(TemplateSpecializationType *type) override {
    return found(type->getTemplateName().getAsTemplateDecl());
  }

private:
  bool found(const NamedDecl *target) {
    if (target)
      visit(*target);
    return true;
  }

  llvm::function_ref<void(const NamedDecl &)> visit;
};

} // namespace

void forEachReference(Decl &declaration, llvm::function_ref<void(const NamedDecl &)> visit) {
  ReferenceFinder(visit).TraverseDecl(&declaration);
}

std::optional<HeaderLine> headerLineOf(const SourceManager &sources, clang::SourceLocation place) {
  const std::string path = builtinPath(precompiledSource);
  bool isIncluded = false;
  for (place = sources.getExpansionLoc(place); place.isValid(); isIncluded = true) {
    if (sources.getFilename(place) == path)
      return HeaderLine{sources.getSpellingLineNumber(place), isIncluded};
    place = sources.getExpansionLoc(sources.getIncludeLoc(sources.getFileID(place)));
  }
  return std::nullopt;
}

} // namespace kcheck::frontend

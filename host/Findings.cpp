#include "host/Findings.h"

#include "analyzer/support/Reason.h"
#include "host/Host.h"

#include <clang/AST/ASTContext.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>

namespace kcheck::host {
namespace {

using clang::isa, clang::dyn_cast, clang::dyn_cast_or_null, clang::isa_and_nonnull;

std::string quoted(llvm::StringRef text) { return "'" + text.str() + "'"; }

const char *hintFor(Doubt doubt) {
  switch (doubt) {
  case Doubt::None: break;
  case Doubt::SharedTensor:
    return "this is safe only if another handle keeps the same tensor alive; else copy the "
           "elements";
  case Doubt::Moved:
    return "this is safe only if the elements move to an owner that lives longer; else copy them";
  case Doubt::OpaqueMethod:
    return "this is safe only if the method's result lies outside its object; else keep the object "
           "alive";
  case Doubt::Overwritten:
    return "this is safe only if a later call replaces the view; else copy the elements";
  }
  return "";
}

class Wording {
public:
  Wording(const Dangling &fault, const clang::ASTContext &context, Types &types)
      : origin(fault.origin), use(fault.use), context(context), types(types),
        function(dyn_cast_or_null<clang::FunctionDecl>(origin.boundTo)),
        declaration(dyn_cast_or_null<clang::DeclaratorDecl>(origin.boundTo)) {}

  report::Finding finding() const {
    const bool isCertain = origin.doubt == Doubt::None;
    report::Finding finding{
        .check = danglingShape,
        .status = isCertain ? report::Verdict::Refuted : report::Verdict::Unknown,
        .message = view() + (isCertain ? " outlives " : " may outlive ") + storage(),
        .buffer = function || !hasName() ? "" : nameOf(declaration).str(),
        .location = at(origin.boundAt->IgnoreImplicit()->getBeginLoc()),
        .hint = hintFor(origin.doubt),
        .reason = isCertain ? "" : reason::unknownLifetime.code};
    if (use)
      finding.causes.push_back({"use-after-scope",
                                "the view is used here, after the scope of " + local() + " ends",
                                at(use->getExprLoc())});
    finding.causes.push_back(fix());
    return finding;
  }

private:
  const Origin &origin;
  const clang::Expr *use;
  const clang::ASTContext &context;
  Types &types;
  const clang::FunctionDecl *function;
  const clang::DeclaratorDecl *declaration;

  SourceLocation at(clang::SourceLocation location) const {
    return locate(context.getSourceManager(), location);
  }

  bool hasName() const {
    return !nameOf(declaration).empty() && !declaration->isImplicit() &&
           !declaration->isInStdNamespace();
  }

  std::string local() const {
    return origin.variable->isImplicit() || nameOf(origin.variable).empty()
               ? "a temporary"
               : quoted(nameOf(origin.variable));
  }

  bool isBracedList() const {
    return origin.kind == Origin::Kind::Temporary && origin.temporary->getType()->isArrayType();
  }

  std::string spelled(clang::QualType type) const {
    // A template argument has lost the name that it was written with.
    if (type->isSpecificBuiltinType(clang::BuiltinType::Long))
      return "int64_t";
    return type.getUnqualifiedType().getAsString(context.getPrintingPolicy());
  }

  std::string view() const {
    if (function)
      return "the returned view";
    if (!hasName())
      return "this view";
    return (types.isView(declaration->getType()) ? "the view " : "a view in ") +
           quoted(nameOf(declaration));
  }

  std::string storage() const {
    if (origin.kind == Origin::Kind::Local)
      return (isa<clang::ParmVarDecl>(origin.variable) ? "the parameter "
              : local() == "a temporary"               ? ""
                                                       : "the local ") +
             local() + " that it points into";
    return (isBracedList() ? "the braced list"
                           : "the temporary " + quoted(spelled(origin.temporary->getType()))) +
           " that it points into, which ends with this statement";
  }

  clang::QualType viewType() const {
    return function      ? function->getReturnType()
           : declaration ? declaration->getType()
                         : origin.boundAt->getType();
  }

  std::string owningType(const std::string &article = "a ") const {
    const clang::QualType element =
        types.isView(viewType()) ? types.elementOf(viewType()) : clang::QualType();
    return element.isNull() ? "a container"
                            : article + quoted("std::vector<" + spelled(element) + ">");
  }

  /// The view's type as the declaration spells it, if exchanging just that text is enough.
  std::string replaceableType() const {
    const auto *variable = dyn_cast_or_null<clang::VarDecl>(declaration);
    const auto *field = dyn_cast_or_null<clang::FieldDecl>(declaration);
    const clang::Expr *value = variable ? variable->getInit()
                               : field  ? field->getInClassInitializer()
                                        : nullptr;
    if (value != origin.boundAt || !origin.temporary || !hasName() || !types.isView(viewType()) ||
        viewType()->isReferenceType() || viewType()->getContainedAutoType())
      return "";
    const auto *construction = dyn_cast<clang::CXXConstructExpr>(value->IgnoreImplicit());
    if (!construction || isa<clang::CXXTemporaryObjectExpr>(construction) ||
        construction->getNumArgs() != 1 ||
        nameOf(construction->getConstructor()->getParent()).starts_with_insensitive("optional"))
      return "";
    const clang::Expr *source = construction->getArg(0)->IgnoreImplicit();
    if (const auto *list = dyn_cast<clang::CXXStdInitializerListExpr>(source))
      source = list->getSubExpr()->IgnoreImplicit();
    if (source != origin.temporary->getSubExpr()->IgnoreImplicit() ||
        !(isBracedList() || types.isContainer(source->getType())))
      return "";
    return clang::Lexer::getSourceText(
               clang::CharSourceRange::getTokenRange(declaration->getTypeSpecStartLoc(),
                                                     declaration->getTypeSpecEndLoc()),
               context.getSourceManager(), context.getLangOpts())
        .str();
  }

  report::Cause fix() const {
    const auto advice = [&](const std::string &text, clang::SourceLocation location) {
      const bool isShown =
          location.isValid() && !context.getSourceManager().isInSystemHeader(location);
      return report::Cause{"fix-it", text, isShown ? std::optional(at(location)) : std::nullopt};
    };
    if (const std::string written = replaceableType(); !written.empty()) {
      const std::string owner = isBracedList() ? owningType("")
                                : isa<clang::VarDecl>(declaration)
                                    ? "'auto'"
                                    : quoted(spelled(origin.temporary->getType()));
      return advice("replace " + quoted(written) + " with " + owner,
                    declaration->getTypeSpecStartLoc());
    }
    if (function)
      return advice("return the elements themselves, in " + owningType(),
                    function->getReturnTypeSourceRange().getBegin());
    if (use && hasName())
      return advice("declare " + local() + " in a scope that lasts as long as " +
                        quoted(nameOf(declaration)),
                    origin.variable->getLocation());
    if (origin.kind == Origin::Kind::Local || isa_and_nonnull<clang::FieldDecl>(declaration))
      return advice("store a copy of the elements, in " + owningType(),
                    hasName() ? declaration->getBeginLoc() : clang::SourceLocation());
    return advice("keep " +
                      (isBracedList() ? "the elements in " + owningType()
                                      : std::string("the temporary in a variable")) +
                      " that lives as long as the view",
                  hasName() ? declaration->getBeginLoc() : clang::SourceLocation());
  }
};

} // namespace

SourceLocation locate(const clang::SourceManager &sources, clang::SourceLocation location) {
  const clang::PresumedLoc place = sources.getPresumedLoc(sources.getFileLoc(location), false);
  return place.isValid() ? SourceLocation{place.getFilename(), place.getLine(), place.getColumn()}
                         : SourceLocation();
}

std::vector<report::Finding> findingsFor(const std::vector<Dangling> &faults,
                                         const clang::ASTContext &context, Types &types) {
  std::vector<report::Finding> findings;
  findings.reserve(faults.size());
  for (const Dangling &fault : faults)
    findings.push_back(Wording(fault, context, types).finding());
  // Of those at one place, a certain one with the earliest use comes first.
  const auto rank = [](const report::Finding &finding) {
    return std::tie(finding.location, finding.status, finding.message,
                    finding.causes.front().location);
  };
  std::ranges::sort(findings, {}, rank);
  const auto repeats = std::ranges::unique(findings, {}, &report::Finding::location);
  findings.erase(repeats.begin(), repeats.end());
  return findings;
}

} // namespace kcheck::host

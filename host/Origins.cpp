#include "host/Origins.h"

namespace kcheck::host {

using namespace clang;
using Kind = Origin::Kind;

namespace {

/// A view of no elements reads nothing.
bool isEmpty(const MaterializeTemporaryExpr &temporary) {
  const Expr *value = unwrapped(temporary.getSubExpr());
  if (const auto *list = dyn_cast<InitListExpr>(value))
    return list->getType()->isArrayType() && list->getNumInits() == 0 && !list->hasArrayFiller();
  const auto *construction = dyn_cast<CXXConstructExpr>(value);
  return construction && construction->getNumArgs() == 0 &&
         llvm::is_contained({"vector", "SmallVector"},
                            nameOf(construction->getConstructor()->getParent()));
}

} // namespace

Origins joined(Origins first, Origins second) {
  first.merge(second);
  return first;
}

Origins fieldOf(const Origins &origins, const FieldPath &path) {
  constexpr size_t deepestSelection = 8;
  Origins result;
  for (Origin origin : origins) {
    const auto [rest, unmatched] = std::ranges::mismatch(origin.within, path);
    if (unmatched != path.end()) {
      if (rest != origin.within.end() || origin.kind != Kind::HeldByArgument)
        continue;
      origin.selected.insert(origin.selected.end(), unmatched, path.end());
    }
    origin.within.erase(origin.within.begin(), rest);
    if (origin.selected.size() <= deepestSelection)
      result.insert(std::move(origin));
  }
  return result;
}

const Expr *unwrapped(const Expr *expression) {
  while (true) {
    expression = expression->IgnoreParens();
    const Expr *inner = nullptr;
    if (const auto *full = dyn_cast<FullExpr>(expression))
      inner = full->getSubExpr();
    else if (const auto *bound = dyn_cast<CXXBindTemporaryExpr>(expression))
      inner = bound->getSubExpr();
    else if (const auto *argument = dyn_cast<CXXDefaultArgExpr>(expression))
      inner = argument->getExpr();
    else if (const auto *opaque = dyn_cast<OpaqueValueExpr>(expression))
      inner = opaque->getSourceExpr();
    else if (const auto *list = dyn_cast<InitListExpr>(expression))
      inner = list->isSemanticForm() && list->isTransparent() ? list->getInit(0) : nullptr;
    else if (const auto *binary = dyn_cast<BinaryOperator>(expression))
      inner = binary->isCommaOp() ? binary->getRHS() : nullptr;
    else if (const auto *cast = dyn_cast<CastExpr>(expression))
      inner = llvm::is_contained({CK_NoOp, CK_DerivedToBase, CK_UncheckedDerivedToBase,
                                  CK_ConstructorConversion, CK_UserDefinedConversion},
                                 cast->getCastKind())
                  ? cast->getSubExpr()
                  : nullptr;
    if (!inner)
      return expression;
    expression = inner;
  }
}

Origins nested(const Origins &origins, const FieldPath &path) {
  Origins result;
  for (Origin origin : origins) {
    origin.within.insert(origin.within.begin(), path.begin(), path.end());
    result.insert(std::move(origin));
  }
  return result;
}

bool Tracer::hasOwnThis() const {
  const auto *method = dyn_cast_or_null<CXXMethodDecl>(function);
  return method && !method->getParent()->isLambda();
}

std::optional<Place> Tracer::placeOf(const Expr *expression) {
  expression = unwrapped(expression);
  const auto pointee = [&](const Expr *pointer) -> std::optional<Place> {
    pointer = pointer->IgnoreParenImpCasts();
    if (isa<CXXThisExpr>(pointer))
      return Place{};
    if (const auto *name = dyn_cast<DeclRefExpr>(pointer))
      if (const auto *variable = dyn_cast<VarDecl>(name->getDecl()))
        return Place{{variable, true}};
    return std::nullopt;
  };
  if (const auto *unary = dyn_cast<UnaryOperator>(expression))
    return unary->getOpcode() == UO_Deref ? pointee(unary->getSubExpr()) : std::nullopt;
  if (const auto *member = dyn_cast<MemberExpr>(expression)) {
    const auto *field = dyn_cast<FieldDecl>(member->getMemberDecl());
    if (!field)
      return std::nullopt;
    std::optional<Place> place =
        member->isArrow() ? pointee(member->getBase()) : placeOf(member->getBase());
    if (place)
      place->path.push_back(field);
    return place;
  }
  const auto *name = dyn_cast<DeclRefExpr>(expression);
  const auto *variable = name ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
  if (!variable)
    return std::nullopt;
  std::optional<Place> aliased;
  if (variable->getType()->isReferenceType() && !isa<ParmVarDecl>(variable) &&
      variable->getInit() && resolving.insert(variable).second) {
    aliased = placeOf(variable->getInit());
    resolving.erase(variable);
  }
  return aliased.value_or(Place{{variable, false}});
}

Origins Tracer::storageOf(const VarDecl *variable) {
  if (!variable || !variable->hasLocalStorage() || variable->getDeclContext() != function ||
      variable->isInitCapture())
    return {};
  if (!variable->getType()->isReferenceType())
    return {{.kind = Kind::Local, .variable = variable}};
  if (isa<ParmVarDecl>(variable))
    return {{.kind = Kind::Argument, .variable = variable}};
  if (!variable->getInit() || !resolving.insert(variable).second)
    return {};
  Origins origins = storageOf(variable->getInit());
  resolving.erase(variable);
  return origins;
}

Origins Tracer::storageOf(const Expr *expression) {
  expression = unwrapped(expression);
  if (const auto *temporary = dyn_cast<MaterializeTemporaryExpr>(expression)) {
    const auto *keeper = dyn_cast_or_null<VarDecl>(temporary->getExtendingDecl());
    if (isEmpty(*temporary) || (keeper && !keeper->hasLocalStorage()))
      return {};
    return {{.kind = keeper ? Kind::Local : Kind::Temporary,
             .temporary = temporary,
             .variable = keeper}};
  }
  if (const auto *name = dyn_cast<DeclRefExpr>(expression)) {
    // Another binding may name what a reference in a tuple refers to.
    if (const auto *binding = dyn_cast<BindingDecl>(name->getDecl()))
      return binding->getType()->isReferenceType()
                 ? Origins()
                 : storageOf(dyn_cast_or_null<VarDecl>(binding->getDecomposedDecl()));
    return storageOf(dyn_cast<VarDecl>(name->getDecl()));
  }
  if (const auto *member = dyn_cast<MemberExpr>(expression)) {
    const auto *field = dyn_cast<FieldDecl>(member->getMemberDecl());
    if (!field || field->getType()->isReferenceType())
      return {};
    return member->isArrow() ? targetsOf(member->getBase()) : storageOf(member->getBase());
  }
  if (const auto *subscript = dyn_cast<ArraySubscriptExpr>(expression))
    return targetsOf(subscript->getBase());
  if (const auto *unary = dyn_cast<UnaryOperator>(expression))
    return unary->getOpcode() == UO_Deref ? targetsOf(unary->getSubExpr()) : Origins();
  if (const auto *choice = dyn_cast<AbstractConditionalOperator>(expression))
    return joined(storageOf(choice->getTrueExpr()), storageOf(choice->getFalseExpr()));
  if (const auto *call = dyn_cast<CallExpr>(expression); call && call->isGLValue())
    return resultOf(*call, true);
  return {};
}

Origins Tracer::targetsOf(const Expr *expression) {
  if (!expression)
    return {};
  expression = unwrapped(expression);
  if (const std::optional<Place> place = placeOf(expression)) {
    const auto known = state.find(place->root);
    return known == state.end() ? Origins() : fieldOf(known->second, place->path);
  }
  if (isa<CXXThisExpr>(expression))
    return hasOwnThis() ? Origins{{.kind = Kind::Argument}} : Origins();
  if (const auto *temporary = dyn_cast<MaterializeTemporaryExpr>(expression))
    return targetsOf(temporary->getSubExpr());
  if (const auto *cast = dyn_cast<CastExpr>(expression))
    return targetsOfCast(*cast);
  if (const auto *member = dyn_cast<MemberExpr>(expression)) {
    const auto *field = dyn_cast<FieldDecl>(member->getMemberDecl());
    return field && !member->isArrow() ? fieldOf(targetsOf(member->getBase()), {field}) : Origins();
  }
  if (const auto *unary = dyn_cast<UnaryOperator>(expression))
    return unary->getOpcode() == UO_AddrOf ? storageOf(unary->getSubExpr()) : Origins();
  if (const auto *binary = dyn_cast<BinaryOperator>(expression))
    return binary->isAdditiveOp() && binary->getType()->isPointerType()
               ? joined(targetsOf(binary->getLHS()), targetsOf(binary->getRHS()))
               : Origins();
  if (const auto *choice = dyn_cast<AbstractConditionalOperator>(expression))
    return joined(targetsOf(choice->getTrueExpr()), targetsOf(choice->getFalseExpr()));
  if (const auto *list = dyn_cast<CXXStdInitializerListExpr>(expression))
    return joined(storageOf(list->getSubExpr()), targetsOf(list->getSubExpr()));
  if (const auto *list = dyn_cast<InitListExpr>(expression))
    return targetsOfList(list->getType(), list->inits());
  if (const auto *list = dyn_cast<CXXParenListInitExpr>(expression))
    return targetsOfList(list->getType(), list->getInitExprs());
  if (const auto *construction = dyn_cast<CXXConstructExpr>(expression))
    return targetsOfConstruction(*construction);
  if (const auto *call = dyn_cast<CallExpr>(expression); call && types.isTracked(call->getType()))
    return resultOf(*call, false);
  return {};
}

Origins Tracer::targetsOfCast(const CastExpr &cast) {
  if (cast.getCastKind() == CK_ArrayToPointerDecay)
    return storageOf(cast.getSubExpr());
  return types.isTracked(cast.getType()) ? targetsOf(cast.getSubExpr()) : Origins();
}

Origins Tracer::targetsOfList(QualType type, ArrayRef<const Expr *> items) {
  const CXXRecordDecl *record = type->getAsCXXRecordDecl();
  // An array's items and a class's bases come without a field.
  std::vector<FieldPath> paths(record ? record->getNumBases() : items.size());
  if (record && !record->isUnion())
    for (const FieldDecl *field : record->fields())
      if (!field->isUnnamedBitField())
        paths.push_back(types.isView(type) ? FieldPath() : FieldPath{field});
  Origins origins;
  for (const auto [item, path] : llvm::zip(items, paths))
    if (item && (types.isView(type) || types.holdsView(item->getType())))
      origins.merge(nested(targetsOf(item), path));
  return origins;
}

Origins Tracer::viewOf(QualType view, const Expr *source) {
  const QualType type = source->getType();
  const bool isElement = source->isGLValue() && types.isElementOf(view, type);
  if (!isElement && types.isPointerLike(type))
    return targetsOf(source);
  return isElement || (source->isGLValue() && types.mayOwn(type)) ? storageOf(source) : Origins();
}

} // namespace kcheck::host

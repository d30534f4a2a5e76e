#include "host/Origins.h"

// The part of Tracer that looks through calls and constructors.
namespace kcheck::host {

using namespace clang;
using Kind = Origin::Kind;

namespace {

/// Whether PyTorch's function always makes a new tensor object. Many return their argument if they
/// can, as contiguous() and to() do.
bool makesNewTensor(const CallExpr &call) {
  const FunctionDecl *callee = call.getDirectCallee();
  const auto *scope =
      callee ? dyn_cast<NamespaceDecl>(callee->getEnclosingNamespaceContext()) : nullptr;
  if (nameOf(scope) != "at" && nameOf(scope) != "torch")
    return false;
  StringRef name = nameOf(callee);
  name.consume_front("new_");
  name.consume_back("_like");
  static constexpr StringRef makers[] = {
      "empty",   "zeros",     "ones",      "full",    "rand",   "randn",  "arange",
      "clone",   "t",         "transpose", "permute", "view",   "expand", "reshape",
      "squeeze", "unsqueeze", "slice",     "select",  "narrow", "cat",    "stack",
      "sum",     "mean",      "matmul",    "mm",      "add",    "mul",    "empty_strided"};
  return llvm::is_contained(makers, name) ||
         llvm::is_contained({OO_Plus, OO_Minus, OO_Star, OO_Slash},
                            callee->getOverloadedOperator());
}

bool givesElement(const FunctionDecl &function) {
  static constexpr StringRef accessors[] = {"data",  "begin", "end", "cbegin", "cend",
                                            "front", "back",  "at",  "value",  "get"};
  return llvm::is_contained(accessors, nameOf(&function)) ||
         llvm::is_contained({OO_Subscript, OO_Star, OO_Arrow}, function.getOverloadedOperator());
}

Origins doubted(const Origins &origins, Doubt doubt) {
  Origins result;
  for (Origin origin : origins) {
    origin.doubt = std::max(origin.doubt, doubt);
    result.insert(std::move(origin));
  }
  return result;
}

} // namespace

struct Tracer::Call {
  const FunctionDecl &callee;
  ArrayRef<const Expr *> arguments;
  /// A method's object, or a pointer to it.
  const Expr *object = nullptr;

  bool hasPointer() const { return object->getType()->isPointerType(); }
  QualType objectType() const {
    return hasPointer() ? object->getType()->getPointeeType() : object->getType();
  }
};

Origins Tracer::targetsOfConstruction(const CXXConstructExpr &construction) {
  const QualType type = construction.getType();
  const CXXConstructorDecl &constructor = *construction.getConstructor();
  const ArrayRef<const Expr *> arguments(construction.getArgs(), construction.getNumArgs());
  if (!types.isTracked(type))
    return {};
  if (types.isPointerLike(type)) {
    for (const Expr *argument : arguments)
      if (!llvm::is_contained({"in_place_t", "nullopt_t"},
                              nameOf(argument->getType()->getAsCXXRecordDecl())))
        return viewOf(type, argument);
    return {};
  }
  if (constructor.isCopyOrMoveConstructor() &&
      (!constructor.isUserProvided() || types.isContainer(type)))
    return targetsOf(arguments.front());
  if (!types.isContainer(type)) {
    const Summary *summary = summaries(constructor);
    return summary ? substitute(summary->targets, {constructor, arguments}) : Origins();
  }
  Origins origins;
  for (const Expr *argument : arguments) {
    // A container copies the items of a braced list.
    if (const auto *list = dyn_cast<CXXStdInitializerListExpr>(unwrapped(argument)))
      argument = list->getSubExpr();
    const QualType given = argument->getType();
    const bool isRange = types.isPointerLike(given) && types.holdsView(types.elementOf(given));
    if (types.holdsView(given) && !isRange)
      origins.merge(targetsOf(argument));
  }
  return origins;
}

Origins Tracer::storageOfObject(const Call &call) {
  return call.hasPointer() ? targetsOf(call.object) : storageOf(call.object);
}

Origins Tracer::targetsOfObject(const Call &call) {
  if (!call.hasPointer())
    return targetsOf(call.object);
  const Expr *pointer = unwrapped(call.object);
  if (const auto self = state.find(Root()); isa<CXXThisExpr>(pointer) && self != state.end())
    return self->second;
  const auto *arrow = dyn_cast<CXXOperatorCallExpr>(pointer);
  return arrow && arrow->getOperator() == OO_Arrow && types.isView(arrow->getArg(0)->getType())
             ? targetsOf(arrow->getArg(0))
             : Origins();
}

Origins Tracer::storageOfTensor(const Call &call) {
  Origins origins;
  for (Origin origin : storageOfObject(call)) {
    const Expr *value = origin.temporary ? origin.temporary->getSubExpr()
                        : origin.kind == Kind::Local && !isa<ParmVarDecl>(origin.variable)
                            ? origin.variable->getInit()
                            : nullptr;
    // A copy shares the sizes with the tensor that it was copied from.
    const auto *maker = value ? dyn_cast<CallExpr>(unwrapped(value)) : nullptr;
    if (!maker || !types.isTensor(maker->getType()))
      continue;
    if (origin.kind == Kind::Local || !makesNewTensor(*maker))
      origin.doubt = Doubt::SharedTensor;
    origins.insert(std::move(origin));
  }
  return origins;
}

Origins Tracer::substitute(const Origins &summary, const Call &call) {
  Origins origins;
  for (const Origin &origin : summary) {
    const bool isHeld = origin.kind == Kind::HeldByArgument;
    Origins actual;
    if (const auto *parameter = cast_or_null<ParmVarDecl>(origin.variable)) {
      if (const unsigned index = parameter->getFunctionScopeIndex(); index < call.arguments.size())
        actual = isHeld ? targetsOf(call.arguments[index]) : storageOf(call.arguments[index]);
    } else if (call.object) {
      actual = isHeld ? targetsOfObject(call) : storageOfObject(call);
    }
    origins.merge(doubted(nested(fieldOf(actual, origin.selected), origin.within), origin.doubt));
  }
  return origins;
}

Origins Tracer::resultOfStandardFunction(const Call &call, bool wantsStorage) {
  const StringRef name = nameOf(&call.callee);
  const bool returnsArgument =
      llvm::is_contained({"move", "forward", "as_const", "min", "max"}, name) &&
      call.callee.getReturnType()->isReferenceType();
  Origins origins;
  for (const Expr *argument : call.arguments) {
    const QualType type = argument->getType();
    if (returnsArgument)
      origins.merge(wantsStorage ? storageOf(argument) : targetsOf(argument));
    else if (llvm::is_contained({"data", "begin", "end", "cbegin", "cend"}, name))
      origins.merge(viewOf({}, argument));
    else if (name == "addressof")
      origins.merge(storageOf(argument));
    else if (llvm::is_contained({"make_optional", "make_pair", "make_tuple", "as_bytes"}, name) &&
             types.holdsView(type))
      origins.merge(targetsOf(argument));
  }
  return origins;
}

Origins Tracer::resultOfViewMethod(const Call &call, bool wantsStorage) {
  const QualType result = call.callee.getReturnType().getNonReferenceType();
  const bool unwrapsOptional = types.isView(call.objectType()) && types.isView(result);
  // Otherwise the result is the view again, or a part of it.
  const bool isElement = types.isElementOf(call.objectType(), result) || !types.isTracked(result) ||
                         (call.callee.getReturnType()->isReferenceType() &&
                          givesElement(call.callee) && !unwrapsOptional);
  if (wantsStorage)
    return isElement ? targetsOfObject(call) : Origins();
  if (isElement)
    return {};
  if (nameOf(&call.callee) == "value_or" && call.arguments.size() == 1)
    return joined(targetsOfObject(call), viewOf(result, call.arguments.front()));
  return targetsOfObject(call);
}

Origins Tracer::resultOf(const CallExpr &expression, bool wantsStorage) {
  const FunctionDecl *callee = expression.getDirectCallee();
  if (!callee)
    return {};
  Call call{*callee, {expression.getArgs(), expression.getNumArgs()}};
  const auto *method = dyn_cast<CXXMethodDecl>(callee);
  if (const auto *memberCall = dyn_cast<CXXMemberCallExpr>(&expression)) {
    call.object = memberCall->getImplicitObjectArgument();
  } else if (method && isa<CXXOperatorCallExpr>(expression) &&
             !method->isExplicitObjectMemberFunction()) {
    call.object = call.arguments.front();
    call.arguments = call.arguments.drop_front();
  }

  if (!call.object && callee->isInStdNamespace())
    return resultOfStandardFunction(call, wantsStorage);
  const QualType result = callee->getReturnType();
  // Whether the question is about memory that the result refers to, and not about a copy's.
  const bool refers = wantsStorage || (types.isPointerLike(result) && !result->isReferenceType());
  if (call.object && types.isPointerLike(call.objectType()))
    return resultOfViewMethod(call, wantsStorage);
  if (call.object && types.isContainer(call.objectType()))
    return refers && givesElement(*callee) ? storageOfObject(call) : Origins();
  if (call.object && types.isTensor(call.objectType()))
    return refers && types.isView(result) ? storageOfTensor(call) : Origins();

  const bool isVirtual = method && method->isVirtual();
  if (const Summary *summary = isVirtual ? nullptr : summaries(*callee))
    return substitute(wantsStorage ? summary->storage : summary->targets, call);
  if (!call.object || !refers || !types.mayOwn(call.objectType()))
    return {};
  // A plain getter is taken to show its object's own data.
  return doubted(storageOfObject(call),
                 call.arguments.empty() && !isVirtual ? Doubt::None : Doubt::OpaqueMethod);
}

} // namespace kcheck::host

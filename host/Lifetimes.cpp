#include "host/Lifetimes.h"

#include <clang/AST/ParentMap.h>
#include <clang/AST/StmtCXX.h>
#include <clang/Analysis/CFG.h>

namespace kcheck::host {

using namespace clang;
using Kind = Origin::Kind;

namespace {

void forEachNode(const Stmt *node, llvm::function_ref<void(const Stmt &)> visit) {
  if (!node)
    return;
  visit(*node);
  for (const Stmt *child : node->children())
    forEachNode(child, visit);
}

/// The two sides, or nulls for any other statement.
std::pair<const Expr *, const Expr *> assignmentIn(const Stmt &statement) {
  if (const auto *binary = dyn_cast<BinaryOperator>(&statement))
    if (binary->getOpcode() == BO_Assign)
      return {binary->getLHS(), binary->getRHS()};
  if (const auto *call = dyn_cast<CXXOperatorCallExpr>(&statement))
    if (call->getOperator() == OO_Equal)
      return {call->getArg(0), call->getArg(1)};
  return {};
}

bool isAt(const Origin &origin, const FieldPath &path) {
  return std::ranges::mismatch(path, origin.within).in1 == path.end();
}

bool appends(const NamedDecl *method) {
  return llvm::is_contained({"push_back", "emplace_back", "push_front", "emplace_front"},
                            nameOf(method));
}

void change(Origins &origins, llvm::function_ref<void(Origin &)> edit) {
  Origins changed;
  for (Origin origin : origins) {
    edit(origin);
    changed.insert(std::move(origin));
  }
  origins = std::move(changed);
}

/// Returns whether `into` grew.
bool join(State &into, const State &from) {
  bool grew = false;
  for (const auto &[root, origins] : from)
    for (const Origin &origin : origins)
      grew |= into[root].insert(origin).second;
  return grew;
}

} // namespace

/// One function's analysis. Origins only accumulate where paths meet, so a fault that is seen
/// before the fixed point is still one at it.
class Lifetimes::Flow {
public:
  Flow(Lifetimes &owner, const FunctionDecl *function, bool reports)
      : owner(owner), types(owner.types), function(function), reports(reports),
        tracer(types, function, state, *this) {}

  Summary summary;

  const Summary *operator()(const FunctionDecl &callee) const { return owner.summaryOf(callee); }

  bool run() {
    CFG::BuildOptions options;
    options.AddLifetime = true;
    options.setAllAlwaysAdd();
    const std::unique_ptr<CFG> graph =
        CFG::buildCFG(function, function->getBody(), &owner.context, options);
    if (!graph)
      return false;
    parents.emplace(function->getBody());
    enter();

    std::vector<State> atStart(graph->getNumBlockIDs());
    atStart[graph->getEntry().getBlockID()] = state;
    // Blocks are numbered from the exit. All are visited, since no edge leads to a catch.
    std::map<unsigned, const CFGBlock *, std::greater<>> pending;
    for (const CFGBlock *block : *graph)
      pending.emplace(block->getBlockID(), block);
    while (!pending.empty()) {
      const CFGBlock &block = *pending.extract(pending.begin()).mapped();
      state = atStart[block.getBlockID()];
      for (const CFGElement &element : block)
        step(element);
      for (const CFGBlock *next : block.succs())
        if (next && !block.hasNoReturnElement() && join(atStart[next->getBlockID()], state))
          pending.emplace(next->getBlockID(), next);
    }
    state = atStart[graph->getExit().getBlockID()];
    leave();
    return true;
  }

  /// Reports what is gone by the end of the statement, and returns the rest.
  Origins bind(const ValueDecl *target, QualType type, const Expr &value, Origins origins) {
    if (!types.holdsView(type))
      return origins;
    if (reports)
      owner.bindings.insert(value.getBeginLoc());
    change(origins, [&](Origin &origin) {
      origin.boundAt = &value;
      origin.boundTo = origin.within.empty() || target == function ? target : origin.within.back();
    });
    reportIf(origins, [](const Origin &o) { return o.kind == Kind::Temporary || o.hasEnded; });
    return origins;
  }

  Origins bind(const ValueDecl *target, QualType type, const Expr &value) {
    return bind(target, type, value, tracer.targetsOf(&value));
  }

private:
  Lifetimes &owner;
  Types &types;
  const FunctionDecl *function;
  bool reports;
  State state;
  Tracer tracer;
  std::optional<ParentMap> parents;
  /// Locals whose heap storage may have passed to another owner.
  std::set<const VarDecl *> moved;

  /// Also removes them, so that copies of one view do not repeat its report.
  void reportIf(Origins &origins, llvm::function_ref<bool(const Origin &)> dangles,
                const Expr *use = nullptr) {
    std::erase_if(origins, [&](Origin origin) {
      if (!dangles(origin))
        return false;
      if (moved.contains(origin.variable))
        origin.doubt = Doubt::Moved;
      if (reports && origin.boundAt)
        owner.faults.push_back({std::move(origin), use});
      return true;
    });
  }

  void noteMoves(const Stmt *code) {
    forEachNode(code, [&](const Stmt &node) {
      const auto *call = dyn_cast<CallExpr>(&node);
      if (!call ||
          !llvm::is_contained({"move", "swap", "release"}, nameOf(call->getDirectCallee())))
        return;
      forEachNode(call, [&](const Stmt &part) {
        if (const auto *name = dyn_cast<DeclRefExpr>(&part))
          if (const auto *variable = dyn_cast<VarDecl>(name->getDecl()))
            if (variable->getType().isDestructedType())
              moved.insert(variable);
      });
    });
  }

  void enter() {
    noteMoves(function->getBody());
    for (const ParmVarDecl *parameter : function->parameters())
      if (types.isTracked(parameter->getType()))
        state[{parameter, false}] = {{.kind = Kind::HeldByArgument, .variable = parameter}};
    const auto *constructor = dyn_cast<CXXConstructorDecl>(function);
    if (!constructor) {
      if (const auto *method = dyn_cast<CXXMethodDecl>(function))
        if (!method->getParent()->isLambda())
          state[Root()] = {{.kind = Kind::HeldByArgument}};
      return;
    }
    for (const CXXCtorInitializer *initializer : constructor->inits())
      noteMoves(initializer->getInit());
    for (const CXXCtorInitializer *initializer : constructor->inits()) {
      const FieldDecl *field = initializer->getAnyMember();
      const Expr &value = *initializer->getInit();
      if (initializer->isWritten() && types.holdsView(value.getType()))
        state[Root()].merge(
            nested(bind(field, value.getType(), value), field ? FieldPath{field} : FieldPath()));
    }
  }

  bool outlivesCall(const Root &root) const {
    const VarDecl *variable = root.variable;
    if (root.isPointee)
      return !variable || isa<ParmVarDecl>(variable);
    return !variable->hasLocalStorage() || variable->getDeclContext() != function ||
           (isa<ParmVarDecl>(variable) && variable->getType()->isReferenceType());
  }

  void leave() {
    for (auto &[root, origins] : state)
      if (outlivesCall(root))
        reportIf(origins, [](const Origin &origin) { return origin.kind == Kind::Local; });
    if (isa<CXXConstructorDecl>(function))
      summary.targets = state[Root()];
    for (Origins *origins : {&summary.targets, &summary.storage})
      std::erase_if(*origins, [](const Origin &origin) {
        return origin.kind == Kind::Local || origin.kind == Kind::Temporary;
      });
  }

  void step(const CFGElement &element) {
    if (const auto end = element.getAs<CFGLifetimeEnds>()) {
      state.erase({end->getVarDecl(), false});
      for (auto &[root, origins] : state)
        change(origins, [&](Origin &origin) {
          origin.hasEnded |= origin.kind == Kind::Local && origin.variable == end->getVarDecl();
        });
    } else if (const auto statement = element.getAs<CFGStmt>()) {
      step(*statement->getStmt());
    }
  }

  void step(const Stmt &statement) {
    if (const auto [target, value] = assignmentIn(statement); target) {
      assign(statement, *target, *value);
    } else if (const auto *declarations = dyn_cast<DeclStmt>(&statement)) {
      for (const Decl *declaration : declarations->decls())
        if (const auto *variable = dyn_cast<VarDecl>(declaration))
          declare(*variable);
    } else if (const auto *exit = dyn_cast<ReturnStmt>(&statement); exit && exit->getRetValue()) {
      giveBack(*exit->getRetValue());
    } else if (const auto *call = dyn_cast<CXXMemberCallExpr>(&statement)) {
      insert(*call);
    } else if (const auto *allocation = dyn_cast<CXXNewExpr>(&statement)) {
      if (const Expr *value = allocation->getInitializer())
        bind(nullptr, allocation->getAllocatedType(), *value);
    } else if (isa<CXXThrowExpr>(statement)) {
      state.clear();
    } else if (isa<DeclRefExpr, MemberExpr, CXXThisExpr, UnaryOperator>(statement)) {
      mention(cast<Expr>(statement));
    }
  }

  void declare(const VarDecl &variable) {
    if (!types.isTracked(variable.getType()))
      return;
    const Expr *value = variable.getInit();
    if (value && variable.getType()->isReferenceType() && tracer.placeOf(value))
      return;
    Origins origins = value ? bind(&variable, variable.getType(), *value) : Origins();
    state[{&variable, false}] = std::move(origins);
  }

  void forget(const Place &place) {
    std::erase_if(state[place.root], [&](const Origin &o) { return isAt(o, place.path); });
  }

  void store(const Expr &target, const Expr &value, Origins origins, bool replaces) {
    const std::optional<Place> place = tracer.placeOf(&target);
    // A pointer is followed only as a local variable.
    if (!types.holdsView(target.getType()) &&
        (!place || !place->path.empty() || place->root.isPointee))
      return;
    const ValueDecl *name = nullptr;
    if (place)
      name = place->path.empty() ? static_cast<const ValueDecl *>(place->root.variable)
                                 : place->path.back();
    origins = bind(name, target.getType(), value, std::move(origins));
    if (!place)
      return;
    if (replaces)
      forget(*place);
    state[place->root].merge(nested(origins, place->path));
  }

  void assign(const Stmt &statement, const Expr &target, const Expr &value) {
    const QualType type = target.getType();
    if (!types.isTracked(type))
      return;
    const auto *call = dyn_cast<CallExpr>(&statement);
    const FunctionDecl *callee = call ? call->getDirectCallee() : nullptr;
    Origins origins;
    if (types.isPointerLike(type))
      origins = tracer.viewOf(type, &value);
    else if (const auto *list = dyn_cast<CXXStdInitializerListExpr>(value.IgnoreImplicit()))
      origins = types.isContainer(type) ? tracer.targetsOf(list->getSubExpr()) : Origins();
    else if (types.isContainer(type) || !callee || !callee->isUserProvided())
      origins = tracer.targetsOf(&value);
    store(target, value, std::move(origins), true);
  }

  /// Handles `views.push_back(x)` and `optional.emplace(x)`.
  void insert(const CXXMemberCallExpr &call) {
    const Expr *object = call.getImplicitObjectArgument();
    if (!object || call.getNumArgs() != 1)
      return;
    const Expr &target = *object->IgnoreParenImpCasts(), &value = *call.getArg(0);
    const QualType type = target.getType();
    if (types.isView(type) && nameOf(call.getMethodDecl()) == "emplace") {
      store(target, value, tracer.viewOf(type, &value), true);
    } else if (types.isContainer(type) && types.holdsView(type) && appends(call.getMethodDecl())) {
      const QualType item = types.elementOf(type);
      if (types.isView(item))
        store(target, value, tracer.viewOf(item, &value), false);
      else if (types.holdsView(value.getType()))
        store(target, value, tracer.targetsOf(&value), false);
    }
  }

  void giveBack(const Expr &value) {
    const QualType type = function->getReturnType();
    if (type->isReferenceType())
      summary.storage.merge(tracer.storageOf(&value));
    if (!types.isTracked(type))
      return;
    Origins origins = bind(function, type, value);
    // An object that has both a view and its storage takes them along.
    std::erase_if(origins, [&](const Origin &origin) {
      return origin.kind == Kind::Local && !types.isView(type) &&
             origin.variable->getType()->getAsCXXRecordDecl() == type->getAsCXXRecordDecl();
    });
    if (types.holdsView(type))
      reportIf(origins, [](const Origin &origin) { return origin.kind == Kind::Local; });
    summary.targets.merge(origins);
  }

  enum class Use { None, Read, MayOverwrite };

  Use useByMethod(const Expr &object, const CXXMethodDecl &method) {
    if (method.isConst())
      return Use::Read;
    if (appends(&method))
      return Use::None;
    const bool isKnown = types.isView(object.getType()) || types.isContainer(object.getType());
    const bool empties = llvm::is_contained(
        {"clear", "reset", "emplace", "assign", "resize", "erase", "swap", "pop_back", "pop_front"},
        nameOf(&method));
    return empties || isa<CXXThisExpr>(object) || (!isKnown && !method.param_empty())
               ? Use::MayOverwrite
               : Use::Read;
  }

  Use useOf(const Expr &expression, const Place &place) {
    const Stmt *parent = parents->getParentIgnoreParenImpCasts(const_cast<Expr *>(&expression));
    if (!parent)
      return Use::Read;
    if (const Expr *target = assignmentIn(*parent).first)
      if (target->IgnoreParenImpCasts() == &expression)
        return Use::None;
    if (const auto *member = dyn_cast<MemberExpr>(parent)) {
      const auto *method = dyn_cast<CXXMethodDecl>(member->getMemberDecl());
      return method ? useByMethod(expression, *method) : Use::None;
    }
    if (const auto *unary = dyn_cast<UnaryOperator>(parent))
      return unary->getOpcode() == UO_AddrOf ? Use::MayOverwrite : Use::None;
    // A conversion to const or a copy would stand between the two.
    if (parents->getParentIgnoreParens(&expression) != parent ||
        expression.getType().isConstQualified())
      return Use::Read;
    if (const auto *lambda = dyn_cast<LambdaExpr>(parent)) {
      bool assigns = false;
      forEachNode(lambda->getBody(), [&](const Stmt &node) {
        if (const Expr *target = assignmentIn(node).first)
          if (const std::optional<Place> assigned = tracer.placeOf(target))
            assigns |= assigned->root == place.root;
      });
      return assigns ? Use::MayOverwrite : Use::Read;
    }
    const auto *call = dyn_cast<CallExpr>(parent);
    const FunctionDecl *callee = call ? call->getDirectCallee() : nullptr;
    const bool onlyReads = !call || isa<CXXOperatorCallExpr>(call) ||
                           (callee && callee->isInStdNamespace() && nameOf(callee) != "swap");
    return onlyReads ? Use::Read : Use::MayOverwrite;
  }

  void mention(const Expr &expression) {
    const std::optional<Place> place =
        isa<CXXThisExpr>(expression) ? Place() : tracer.placeOf(&expression);
    const auto known = place ? state.find(place->root) : state.end();
    if (known == state.end() || known->second.empty())
      return;
    const Use use = useOf(expression, *place);
    if (use == Use::Read && (isa<CXXThisExpr>(expression) || types.holdsView(expression.getType())))
      reportIf(
          known->second, [&](const Origin &o) { return o.hasEnded && isAt(o, place->path); },
          &expression);
    else if (use == Use::MayOverwrite && isa<CXXThisExpr>(expression))
      change(known->second, [](Origin &origin) {
        if (origin.kind == Kind::Local)
          origin.doubt = Doubt::Overwritten;
      });
    else if (use == Use::MayOverwrite)
      forget(*place);
  }
};

bool Lifetimes::checkFunction(const FunctionDecl &function) {
  return Flow(*this, &function, true).run();
}

void Lifetimes::checkInitializer(const ValueDecl &declaration, const Expr &value) {
  if (types.holdsView(declaration.getType()))
    Flow(*this, nullptr, true).bind(&declaration, declaration.getType(), value);
}

const Summary *Lifetimes::summaryOf(const FunctionDecl &function) {
  const FunctionDecl *definition = nullptr;
  if (!function.getBody(definition) || definition->isDependentContext())
    return nullptr;
  const auto [entry, isNew] = summaries.try_emplace(definition);
  if (isNew) {
    Flow flow(*this, definition, false);
    if (flow.run())
      entry->second = std::move(flow.summary);
  }
  return entry->second ? &*entry->second : nullptr;
}

} // namespace kcheck::host

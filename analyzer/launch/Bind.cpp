#include "analyzer/launch/Bind.h"

#include "analyzer/launch/Facts.h"
#include "analyzer/launch/PointerTables.h"
#include "analyzer/launch/Storage.h"
#include "analyzer/launch/TensorMap.h"
#include "analyzer/launch/Toolchain.h"
#include "analyzer/support/InputError.h"
#include "analyzer/support/Spelling.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <deque>
#include <functional>

namespace kcheck::launch {
namespace {

constexpr size_t maxRank = 64, maxTargets = 4096;

/// Orders names so that each follows those it uses. Names without an entry are leaves.
std::vector<std::string>
dependencyOrder(const std::vector<std::string> &names,
                const std::map<std::string, std::vector<std::string>> &uses) {
  std::vector<std::string> order;
  std::map<std::string, bool> finished;
  const std::function<void(const std::string &)> visit = [&](const std::string &name) {
    if (!uses.contains(name))
      return;
    if (const auto [state, isNew] = finished.try_emplace(name, false); !isNew) {
      if (!state->second)
        throw InputError("'" + name + "' depends on itself");
      return;
    }
    llvm::for_each(uses.at(name), visit);
    finished[name] = true;
    order.push_back(name);
  };
  llvm::for_each(names, visit);
  return order;
}

Extent extentOf(const std::array<uint64_t, 3> &sizes) {
  return {Expr::of(sizes[0]), Expr::of(sizes[1]), Expr::of(sizes[2])};
}

class Binder {
public:
  Binder(const Launch &launch, const Signature &signature, const CompiledNames &compiled)
      : launch(launch), signature(signature), compiled(compiled),
        specs(signature.parameters.size()) {}

  BoundLaunch run() {
    result = {.arch = launch.arch.empty() ? "" : firstArchitecture(launch.arch),
              .assumptions = launch.assumptions,
              .grid = launch.grid,
              .block = launch.block,
              .cluster = launch.cluster,
              .mayGetCluster = launch.mayGetCluster,
              .sharedBytes = launch.sharedBytes};
    bindDims();
    for (const auto [index, parameter] : llvm::enumerate(signature.parameters)) {
      result.arguments.push_back(
          {.key = defaultKey(signature, compiled, index), .displayName = parameter.name});
      if (parameter.kind == Parameter::Kind::Integer && !parameter.isInTensorMap)
        scope.push_back(parameter.name);
    }
    for (const ArgumentSpec &spec : launch.arguments)
      specs[findParameter(signature, spec.key, compiled)] = &spec;
    forEachSpec(&Binder::addTargets);
    forEachSpec(&Binder::bindArgument);
    forEachSpec(&Binder::bindAlias);
    checkScalarsAreAcyclic();
    bindTensorMaps();
    bindVariables(launch.variables, signature, result);
    for (const StatedVariable &variable : result.variables)
      inContext("variable '" + variable.name + "'", [&] { checkNames(factsOf(variable.view)); });
    inContext("assume", [&] { checkNames(launch.assumptions); });
    inContext("grid", [&] { checkNames(launch.grid.value_or(Extent{})); });
    inContext("block", [&] { checkNames(launch.block.value_or(Extent{})); });
    inContext("cluster", [&] { checkNames(launch.cluster.value_or(Extent{})); });
    applyKernelsCluster();
    inContext("shared memory", [&] { checkNames(launch.sharedBytes); });
    return std::move(result);
  }

private:
  const Launch &launch;
  const Signature &signature;
  const CompiledNames &compiled;
  /// By argument; null where the launch says nothing.
  std::vector<const ArgumentSpec *> specs;
  /// Those of tables and their targets.
  std::deque<ArgumentSpec> derivedSpecs;
  /// The names that an expression may use.
  std::vector<std::string> scope;
  BoundLaunch result;

  void applyKernelsCluster() {
    if (!signature.requiredCluster)
      return;
    const Extent required = extentOf(*signature.requiredCluster);
    result.cluster = launch.cluster.value_or(required);
    if (!signature.gridCountsClusters)
      return;
    for (unsigned axis = 0; result.grid && axis < 3; ++axis)
      if (required[axis] != Expr::of(1))
        (*result.grid)[axis] = Expr::binary(Expr::Op::Mul, (*result.grid)[axis], required[axis]);
    // Such a kernel may be launched with blocks of 1, which stands for its own size.
    if (signature.requiredBlock && result.block == extentOf({1, 1, 1}))
      result.block = extentOf(*signature.requiredBlock);
  }

  /// Null for the target of a table.
  const Parameter *parameterAt(unsigned index) const {
    return index < signature.parameters.size() ? &signature.parameters[index] : nullptr;
  }

  void addTargets(unsigned index, const ArgumentSpec &spec) {
    if (spec.pointers.empty())
      return;
    if (!launch.call.empty())
      throw InputError("a host function takes tensors, not a table of the device's addresses");
    const Parameter *parameter = parameterAt(index);
    ArgumentSpec &table = derivedSpecs.emplace_back(spec);
    specs[index] = &table;
    for (ArgumentSpec &target :
         takeTargets(table, spec.name.empty() ? result.arguments[index].displayName : spec.name,
                     parameter ? parameter->innerPointee : std::nullopt)) {
      result.arguments[index].buffer.pointers.push_back(specs.size());
      result.arguments.emplace_back();
      specs.push_back(&derivedSpecs.emplace_back(std::move(target)));
    }
    if (specs.size() - signature.parameters.size() > maxTargets)
      throw InputError("a launch's tables may hold at most " + std::to_string(maxTargets) +
                       " pointers");
  }

  void bindTensorMaps() {
    for (unsigned i = 0; i < signature.parameters.size(); ++i)
      inContext("argument '" + result.arguments[i].key + "'", [&] {
        const Parameter &parameter = signature.parameters[i];
        const auto stated = specs[i] ? specs[i]->tensorMap : std::nullopt;
        if (parameter.isInTensorMap && parameter.kind == Parameter::Kind::Pointer)
          tensor_map::bindFields(signature, i, stated, result);
        else if (stated)
          throw InputError("the parameter is not a tensor map that is passed by value");
      });
  }

  void forEachSpec(void (Binder::*step)(unsigned, const ArgumentSpec &)) {
    for (unsigned i = 0; i < specs.size(); ++i)
      if (specs[i])
        inContext("argument '" + specs[i]->key + "'", [&] { (this->*step)(i, *specs[i]); });
  }

  void checkNames(llvm::ArrayRef<Expr> exprs) const {
    for (const Expr &expr : exprs)
      for (const std::string &name : namesIn(expr))
        if (!llvm::is_contained(scope, name))
          throw InputError("'" + name + "' is not defined" + spellingHint(name, scope) +
                           " (declare a size with --dim " + name + "=LO..HI or under \"dims\")");
  }

  /// Tools that sort an object's keys may put a dim before the ones it uses.
  void bindDims() {
    std::map<std::string, std::vector<std::string>> uses;
    for (const Dim &dim : launch.dims)
      scope.push_back(dim.name);
    for (const Dim &dim : launch.dims)
      inContext("dim '" + dim.name + "'", [&] {
        if (parseExpr(dim.name) != Expr::named(dim.name))
          throw InputError("that is not a name");
        checkNames({dim.range.min, dim.range.max});
        checkNotEmpty(dim.range);
        uses[dim.name] = namesIn(dim.range.min);
        llvm::append_range(uses[dim.name], namesIn(dim.range.max));
      });
    for (const std::string &name : dependencyOrder(scope, uses))
      result.dims.push_back(*std::ranges::find(launch.dims, name, &Dim::name));
  }

  void checkScalarsAreAcyclic() const {
    std::map<std::string, std::vector<std::string>> uses;
    for (const auto &[parameter, argument] : llvm::zip(signature.parameters, result.arguments))
      if (argument.kind == Argument::Kind::Integer)
        uses[parameter.name] = namesIn(argument.integer);
    for (const Dim &dim : result.dims)
      uses.erase(dim.name);
    dependencyOrder(scope, uses);
  }

  void bindArgument(unsigned index, const ArgumentSpec &spec) {
    const Parameter *parameter = parameterAt(index);
    Argument &argument = result.arguments[index];
    argument.key = spec.key;
    if (!spec.name.empty())
      argument.displayName = spec.name;
    if (!parameter || parameter->kind == Parameter::Kind::Pointer) {
      bindPointer(index, spec);
      return;
    }
    if (spec.describesBuffer() || (spec.value && spellsNull(*spec.value)))
      throw InputError("the parameter is a scalar, not a pointer; give it a value");
    if (!spec.value)
      return;
    if (parameter->kind == Parameter::Kind::Float) {
      argument.kind = Argument::Kind::Float;
      argument.real = parseReal(*spec.value);
    } else {
      argument.kind = Argument::Kind::Integer;
      argument.integer = parseExpr(*spec.value);
      checkNames(argument.integer);
    }
  }

  void bindPointer(unsigned index, const ArgumentSpec &spec) {
    Argument &argument = result.arguments[index];
    if (spec.value) {
      if (!spellsNull(*spec.value))
        throw InputError("the parameter is a pointer; give it a shape, a size in bytes, or null");
      if (spec.hasSize())
        throw InputError("a null pointer has no size");
      argument.kind = Argument::Kind::Null;
      return;
    }
    if (spec.strides && (!spec.shape || spec.shape->size() != spec.strides->size()))
      throw InputError("there must be one stride for each size of the shape");
    if (spec.shape && spec.shape->size() > maxRank)
      throw InputError("a shape may have at most " + std::to_string(maxRank) + " sizes");
    if (spec.contents && !spec.shape)
      throw InputError("contents need a shape");
    const bool isSorted = spec.sorted.value_or(false);
    if (isSorted && (!spec.shape || spec.shape->empty()))
      throw InputError("'sorted' needs a shape with at least one axis");
    const Role role = spec.role.value_or(Role::Input);
    if (role == Role::Output && !spec.shape)
      throw InputError("an output needs a shape, which says what must be written");
    if (role != Role::Input && (spec.values || spec.contents || isSorted))
      throw InputError(std::string("the role '") + nameOf(role) +
                       "' says that it is uninitialised, so it has no values or contents");
    if (!spec.hasSize())
      return;

    argument.kind = Argument::Kind::Buffer;
    Buffer &buffer = argument.buffer;
    buffer.owner = index;
    buffer.role = role;
    buffer.element = elementType(index, spec);
    buffer.hasShape = spec.shape.has_value();
    buffer.hasStrides = spec.strides.has_value();
    buffer.hasStatedStorage = spec.bytes || spec.alias;
    buffer.shape = spec.shape.value_or(std::vector<Expr>());
    buffer.strides = spec.strides ? *spec.strides : contiguousStrides(buffer.shape);
    buffer.offset = spec.offset.value_or(Expr::of(0));
    buffer.storageBytes = spec.bytes
                              ? *spec.bytes
                              : Expr::binary(Expr::Op::Mul, storageElements(buffer, result.dims),
                                             Expr::of(buffer.element.bytes));
    checkNames(buffer.shape);
    checkNames(buffer.strides);
    checkNames({buffer.offset, buffer.storageBytes});
    bindFacts(spec, result.dims, buffer);
    if (buffer.element.kind == ElementType::Kind::Bool && !spec.values && !spec.contents)
      buffer.values = {{Expr::of(0), Expr::of(1)}};
    checkNames(factsOf(buffer));
  }

  ElementType elementType(unsigned index, const ArgumentSpec &spec) const {
    for (const unsigned source : {index, ownerOf(index)}) {
      if (specs[source]->dtype)
        return *specs[source]->dtype;
      if (const Parameter *parameter = parameterAt(source); parameter && parameter->pointee)
        return *parameter->pointee;
    }
    // Counting bytes instead would shrink the buffer and raise false alarms.
    if (spec.shape || spec.values || spec.offset.value_or(Expr::of(0)) != Expr::of(0))
      throw InputError("the pointer does not say what its elements are; give a dtype, as in "
                       "--dtype " +
                       (parameterAt(index) ? spec.key : spec.key.substr(0, spec.key.rfind('['))) +
                       R"(=f32 or "dtype": "f32")");
    return parseDtype("u8");
  }

  unsigned ownerOf(unsigned index) const {
    for (size_t steps = 0; specs[index]->alias; ++steps) {
      const std::string &target = *specs[index]->alias;
      if (steps == specs.size())
        throw InputError("its aliases form a cycle");
      const auto named = llvm::find_if(
          specs, [&](auto *s) { return s && (s->name == target || s->key == target); });
      const bool isParameter =
          compiled.empty()
              ? llvm::any_of(signature.parameters, [&](auto &p) { return p.name == target; })
              : llvm::is_contained(compiled, target);
      index = named != specs.end() && !isParameter && !target.empty()
                  ? named - specs.begin()
                  : findParameter(signature, target, compiled);
      if (!specs[index] || !specs[index]->hasSize())
        throw InputError("it is an alias of '" + target + "', which has no shape or size");
    }
    return index;
  }

  void bindAlias(unsigned index, const ArgumentSpec &spec) {
    if (!spec.alias)
      return;
    if (spec.bytes)
      throw InputError("an alias has no size of its own; state the bytes of '" + *spec.alias + "'");
    Buffer &buffer = result.arguments[index].buffer;
    buffer.owner = ownerOf(index);
    buffer.storageBytes = result.arguments[buffer.owner].buffer.storageBytes;
  }
};

} // namespace

BoundLaunch bind(Launch launch, const Signature &signature, const CompiledNames &compiled) {
  resolveArguments(launch, signature, compiled);
  useOwnNames(launch, signature, compiled);
  return Binder(launch, signature, compiled).run();
}

} // namespace kcheck::launch

#include "host/launcher/LaunchArguments.h"

#include "analyzer/launch/Facts.h"
#include "analyzer/model/LoweredKernel.h"
#include "host/interpreter/Arithmetic.h"
#include "host/launcher/Contents.h"

namespace kcheck::host {
namespace {

using launch::ArgumentSpec;
using launch::Expr;
using launch::Parameter;
using Space = Object::Space;

std::optional<SourceLocation> placeOf(const llvm::Instruction *instruction) {
  return instruction ? std::optional(frontend::locate(*instruction)) : std::nullopt;
}

class Describer {
public:
  Describer(Run &run, MadeLaunch &made) : run(run), paths(run.paths), made(made) {}

  void add(const Parameter &parameter, const Value &value) {
    if (parameter.isInTensorMap)
      return;
    // Even an empty one keeps a dim of the same name from giving it a value.
    ArgumentSpec spec{.key = parameter.name};
    if (parameter.kind == Parameter::Kind::Pointer)
      describePointer(parameter, value, spec);
    else if (parameter.kind == Parameter::Kind::Float && value.isNumber() && parameter.bits >= 32)
      spec.value = realAsText(value.bits, parameter.bits / 8);
    else if (parameter.kind == Parameter::Kind::Integer && parameter.bits <= 64 &&
             value.object == 0)
      describeInteger(parameter, value, spec);
    made.launch.arguments.push_back(std::move(spec));
  }

private:
  Expr exprOf(Term term) { return paths.exprOf(term, made.launch); }

  std::vector<Expr> exprsOf(const std::vector<Term> &terms) {
    std::vector<Expr> exprs;
    exprs.reserve(terms.size());
    for (const Term term : terms)
      exprs.push_back(exprOf(term));
    return exprs;
  }

  void describeInteger(const Parameter &parameter, const Value &value, ArgumentSpec &spec) {
    const unsigned width = std::max(parameter.bits, 8U);
    const bool isSigned = parameter.sign == Parameter::Sign::Signed;
    if (value.isExact())
      spec.value = toString(
          exprOf(isSigned ? paths.asSigned(value, width) : paths.asUnsigned(value, width)));
  }

  void describePointer(const Parameter &parameter, const Value &address, ArgumentSpec &spec) {
    if (address.isNull())
      spec.value = "null";
    if (address.object == 0)
      return;
    const Object &object = run.memory[address.object];
    const std::string name = "'" + parameter.name + "'";
    // A shadow may be that of a managed variable.
    if (object.mayBeFreed ||
        (object.global && (frontend::isShadow(*object.global) || !object.bytes.isExact())))
      return;
    if (object.isFreed || object.space == Space::Host || object.space == Space::Stack) {
      spec.bytes = Expr::of(0);
      made.origins[spec.key] =
          object.isFreed ? report::Cause{"freed", name + " points to memory that is freed here",
                                         placeOf(object.freedAt)}
                         : report::Cause{"host-memory",
                                         name + " points to the host's memory, not the device's",
                                         placeOf(object.madeAt)};
      return;
    }
    if (!address.isExact() || !object.bytes.isExact())
      return;

    const Term bytes = paths.lowBits(object.bytes);
    const auto [view, hasShape] = viewAt(parameter, address, bytes);
    if (view.element != parameter.pointee)
      spec.dtype = view.element;
    if (hasShape)
      spec.shape = exprsOf(view.sizes);
    if (hasShape && !isContiguous(view))
      spec.strides = exprsOf(view.strides);
    if (!view.offset.isNumber(0))
      spec.offset = exprOf(view.offset);
    if (const auto [owner, isNew] = owners.try_emplace(address.object, spec.key); !isNew)
      spec.alias = owner->second;
    else if (!hasShape || !endsWithStorage(view, bytes))
      spec.bytes = exprOf(bytes);
    if (describeElements(run, object.cells, address, view, hasShape, spec, made.launch))
      made.faithful.insert(spec.key);
    if (object.writes == 0 && object.cells.runs().empty())
      spec.role = launch::Role::Scratch;
    if (object.madeAt)
      made.origins[spec.key] = {"allocation",
                                name + " gets its " + toString(exprOf(bytes)) + " bytes here",
                                placeOf(object.madeAt)};
  }

  /// A tensor's own, or else all the storage from its start, or else just a place.
  std::pair<View, bool> viewAt(const Parameter &parameter, const Value &address, Term bytes) {
    if (const View *own = run.viewOf(address))
      return {*own, true};
    const Term start = paths.asSigned(address);
    launch::ElementType element = parameter.pointee.value_or(launch::parseDtype("u8"));
    if (!paths.isKnown(isZero(floorMod(start, element.bytes))))
      element = launch::parseDtype("u8");
    const Term count = floorDiv(bytes, element.bytes);
    return {{element, floorDiv(start, element.bytes), {count}, {paths.number(1)}},
            start.isNumber(0) && count * element.bytes == bytes};
  }

  static bool isContiguous(const View &view) {
    Term expected = view.offset.number(1);
    for (size_t axis = view.sizes.size(); axis-- > 0; expected = expected * view.sizes[axis])
      if (view.strides[axis] != expected && !view.sizes[axis].isNumber(1))
        return false;
    return true;
  }

  bool endsWithStorage(const View &view, Term bytes) {
    Term last = view.offset;
    for (const auto &[size, stride] : llvm::zip_equal(view.sizes, view.strides)) {
      if (!paths.isKnown(both(nonNegative(size - 1), nonNegative(stride))))
        return false;
      last = last + (size - 1) * stride;
    }
    return (last + 1) * view.element.bytes == bytes;
  }

  Run &run;
  Paths &paths;
  MadeLaunch &made;
  /// By object.
  std::map<unsigned, std::string> owners;
};

View viewOf(Paths &paths, const launch::Variable &variable) {
  const auto inElements = [&](uint64_t bytes) {
    return paths.number(bytes / variable.element.bytes);
  };
  View view{variable.element, inElements(variable.byteOffset)};
  for (const auto &[size, strideBytes] : variable.axes) {
    view.sizes.push_back(paths.number(size));
    view.strides.push_back(inElements(strideBytes));
  }
  return view;
}

} // namespace

void describeArguments(Run &run, const KernelUse &use, Values values, MadeLaunch &made) {
  Describer describer(run, made);
  for (const auto &[parameter, value] :
       llvm::zip_equal(use.kernel->source.signature.parameters, values))
    describer.add(parameter, value);
}

void describeVariables(Run &run, const KernelUse &use, MadeLaunch &made) {
  const frontend::Kernel &kernel = use.kernel->source;
  const launch::Launch &call = run.session.call->stated;
  launch::BoundLaunch stated{.dims = run.session.call->bound.dims};
  launch::bindVariables(call.variables, kernel.signature, stated);
  for (const launch::Variable &variable : kernel.signature.variables) {
    const llvm::GlobalVariable *onDevice = kernel.module->getNamedGlobal(variable.symbol);
    const llvm::GlobalVariable *shadow = run.session.codes.module.getNamedGlobal(variable.symbol);
    const auto given =
        std::ranges::find(stated.variables, variable.name, &launch::StatedVariable::name);
    const bool isGiven = given != stated.variables.end();
    if (!onDevice || (variable.keepsInitializer && !isGiven))
      continue;
    // The host writes to a managed variable by its name.
    const unsigned seen = shadow ? run.interpreter.objectOf(*shadow) : 0;
    const bool isLost = !shadow || !frontend::isShadow(*shadow) || run.variablesAreLost ||
                        (seen != 0 && run.memory[seen].writes > 0);
    const Value copy = isLost ? Value() : run.deviceCopyOf(run.interpreter.constant(*shadow));
    if (isGiven &&
        (variable.keepsInitializer || (!isLost && run.memory[copy.object].writes == 0))) {
      made.launch.variables.push_back(call.variables[given - stated.variables.begin()]);
      made.faithful.insert(variable.name);
      continue;
    }
    if (isLost || variable.element.kind == launch::ElementType::Kind::Aggregate)
      continue;
    const Object &object = run.memory[copy.object];
    // Before any other function, earlier calls may have set it.
    Cells cells;
    if (call.call == "main" && stated.variables.empty() && onDevice->hasInitializer())
      cells = run.interpreter.cellsOf(*onDevice->getInitializer());
    for (const auto &[start, each] : object.cells.runs())
      cells.paste(start, each.bytes(), object.cells.slice(start, each.bytes()));
    ArgumentSpec spec{.key = variable.name};
    if (describeElements(run, cells, copy, viewOf(run.paths, variable), true, spec, made.launch))
      made.faithful.insert(variable.name);
    if (spec.contents || spec.values)
      made.launch.variables.push_back(std::move(spec));
  }
}

} // namespace kcheck::host

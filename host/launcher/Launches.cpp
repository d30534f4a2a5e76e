#include "analyzer/launch/Architecture.h"
#include "analyzer/launch/Manifest.h"
#include "analyzer/model/LoweredKernel.h"
#include "host/interpreter/Arithmetic.h"
#include "host/launcher/LaunchArguments.h"
#include "report/Wording.h"

#include <llvm/ADT/StringExtras.h>

namespace kcheck::host {
namespace {

using launch::Expr;
using Op = Expr::Op;

constexpr size_t mostLaunches = 4096;

/// Reads each parameter from the array of addresses that a launch is given.
std::vector<Value> readParameters(Run &run, const launch::Signature &signature,
                                  const Value &addresses) {
  std::vector<Value> values;
  for (const launch::Parameter &parameter : signature.parameters) {
    const Value whole =
        run.memory.load(advanced(run.paths, addresses, Value::of(8 * Int(parameter.position))), 8);
    values.push_back(run.memory.load(advanced(run.paths, whole, Value::of(parameter.byteOffset)),
                                     (parameter.bits + 7) / 8));
  }
  return values;
}

std::string spell(const launch::Extent &extent) {
  size_t used = extent.size();
  while (used > 1 && extent[used - 1] == Expr::of(1))
    --used;
  const std::string sizes =
      llvm::join(llvm::map_range(llvm::ArrayRef(extent).take_front(used),
                                 [](const Expr &size) { return toString(size); }),
                 ", ");
  return used == 1 ? sizes : "(" + sizes + ")";
}

/// Reports what keeps the launch from being stated, or from happening. Returns whether all is well.
bool checkGeometry(Run &run, const llvm::Function &stub, const KernelUse &use,
                   const Geometry &geometry) {
  Paths &paths = run.paths;
  const std::string name = "'" + use.kernel->source.name + "'";
  const auto isKnown = [&](const char *what, Values sizes) {
    const auto *open =
        llvm::find_if(sizes, [](const Value &size) { return !size.isExact() || size.object != 0; });
    if (open == sizes.end())
      return true;
    report::Finding finding{.check = "launch-config",
                            .message =
                                what + (" of " + name) + " depends on a value that is not known",
                            .location = run.here(),
                            .reason = reason::unknownHostValue.code};
    if (open->origin)
      finding.causes.push_back(
          {"host-value", "the value comes from here", frontend::locate(*open->origin)});
    run.session.add(std::move(finding));
    return false;
  };
  if (!isKnown("the grid", geometry.grid) || !isKnown("the block", geometry.block) ||
      (geometry.cluster && !isKnown("the cluster", *geometry.cluster)) ||
      !isKnown("the shared memory", geometry.sharedBytes))
    return false;

  for (unsigned axis = 0; axis < 3; ++axis)
    if (!paths.decide(~isZero(paths.asUnsigned(geometry.grid[axis], 32)))) {
      run.fault("launch-config", [&] {
        return std::string("gridDim.") + "xyz"[axis] + " is 0, so the launch of " + name + " fails";
      });
      return false;
    }

  const Term dynamic = paths.asUnsigned(geometry.sharedBytes);
  const auto stated = run.sharedLimits.find(&stub);
  if (dynamic.isNumber(0) ||
      (stated != run.sharedLimits.end() && !isKnown("the limit on shared memory", stated->second)))
    return dynamic.isNumber(0);
  const auto [least, most] = use.kernel->source.footprint.staticShared;
  const bool optsIn = stated != run.sharedLimits.end();
  const Term limit = optsIn ? paths.asSigned(stated->second)
                            : paths.number(Int(launch::portableSharedBytes) - Int(least));
  if (!paths.decide(lessEqual(dynamic, limit))) {
    run.fault("launch-config", [&] {
      return name + " is launched with " + toString(paths.valueInExample(dynamic)) +
             " bytes of dynamic shared memory, but may have " +
             toString(paths.valueInExample(limit)) + (optsIn ? ", as set with" : " without") +
             " cudaFuncAttributeMaxDynamicSharedMemorySize";
    });
    return false;
  }
  if (!optsIn && !paths.isKnown(lessEqual(dynamic + Int(most - least), limit)))
    run.session.add(
        {.check = "launch-config",
         .message = name + " may need more than 48 KiB of shared memory, and nothing opts in",
         .location = run.here(),
         .reason = reason::unknownLayout.code});
  return true;
}

/// An overflow counts as it does in a kernel: if it bears on an address or a guard.
void checkOverflows(Run &run, const KernelUse &use, const Geometry &geometry, Values values) {
  const frontend::Kernel &kernel = use.kernel->source;
  const auto check = [&](const Value &value, const std::string &what) {
    if (value.overflow)
      run.fault(
          "index-overflow",
          [&] {
            return "a signed integer overflows on the way to " + what + " of '" + kernel.name + "'";
          },
          value.overflow);
  };
  for (unsigned axis = 0; axis < 3; ++axis) {
    check(geometry.grid[axis], "the grid");
    check(geometry.block[axis], "the block");
  }
  check(geometry.sharedBytes, "the shared memory");
  for (const auto &[parameter, value] : llvm::zip_equal(kernel.signature.parameters, values))
    if (value.object != 0) {
      check(value, "the pointer '" + parameter.name + "'");
      check(run.memory[value.object].bytes, "the size of the buffer '" + parameter.name + "'");
    } else if (value.overflow && parameter.position < use.kernel->function.arg_size() &&
               use.kernel->flow.feeds(*use.kernel->function.getArg(parameter.position))) {
      check(value, "the argument '" + parameter.name + "'");
    }
}

MadeLaunch describeLaunch(Run &run, const std::string &symbol, const KernelUse &use,
                          const Geometry &geometry, Values values) {
  const launch::Launch &call = run.session.call->stated;
  MadeLaunch made{.launch = {.source = call.source,
                             .flags = call.flags,
                             .arch = call.arch,
                             .kernel = symbol,
                             .checks = call.checks,
                             .dims = call.dims,
                             .assumptions = call.assumptions},
                  .isCertain = run.interpreter.isCertain()};
  launch::Launch &launch = made.launch;
  const auto extentOf = [&](const std::array<Value, 3> &sizes) {
    launch::Extent extent;
    for (auto [expr, size] : llvm::zip_equal(extent, sizes))
      expr = run.paths.exprOf(run.paths.asUnsigned(size, 32), launch);
    return extent;
  };
  launch.grid = extentOf(geometry.grid);
  launch.block = extentOf(geometry.block);
  if (geometry.cluster)
    launch.cluster = extentOf(*geometry.cluster);
  launch.sharedBytes = run.paths.exprOf(run.paths.asUnsigned(geometry.sharedBytes), launch);
  describeArguments(run, use, values, made);
  describeVariables(run, use, made);
  run.paths.describe(launch);

  for (const launch::Dim &dim : launch.dims)
    if (const auto real = run.realValues.find(dim.name); real != run.realValues.end()) {
      Expr any = Expr::of(0);
      for (const Int value : real->second)
        any = Expr::binary(Op::Or, Expr::binary(Op::Equal, Expr::named(dim.name), Expr::of(value)),
                           any);
      made.onRealGpus.push_back(std::move(any));
    }
  const std::string shared =
      launch.sharedBytes == Expr::of(0) ? "" : ", " + toString(launch.sharedBytes);
  made.place = {"launch",
                use.kernel->source.name + "<<<" + spell(*launch.grid) + ", " +
                    spell(*launch.block) + shared + ">>>",
                run.here()};
  return made;
}

bool isOnlyOfHost(const Object &object) {
  return llvm::is_contained({Object::Space::Host, Object::Space::Stack}, object.space) &&
         !(object.global && frontend::isShadow(*object.global));
}

void forgetWhatIsWritten(Run &run, const KernelUse &use, Values values) {
  bool isAnywhere = use.writesAnywhere;
  std::set<unsigned> objects;
  for (const unsigned index : use.writtenParameters) {
    const Value &address = values[index];
    isAnywhere |= address.object == 0 ? !address.isNull() : run.forgetIfReused(address.object);
    objects.insert(address.object);
  }
  for (const std::string &symbol : use.writtenSymbols)
    if (const llvm::GlobalVariable *shadow = run.session.codes.module.getNamedGlobal(symbol);
        shadow && frontend::isShadow(*shadow)) {
      const Value address = run.interpreter.constant(*shadow);
      objects.insert(run.deviceCopyOf(address).object);
      run.forgetShadow(address.object);
    }
  if (isAnywhere)
    return run.forgetDeviceMemory();
  for (const unsigned each : objects)
    if (each != 0 && !isOnlyOfHost(run.memory[each]))
      run.memory.forget(each);
}

/// `made` is null if the launch was not stated.
std::vector<Outputs::Use> usesIn(Run &run, const KernelUse &use, Values values,
                                 const MadeLaunch *made) {
  std::vector<Outputs::Use> uses;
  for (const auto &[index, parameter, value] :
       llvm::enumerate(use.kernel->source.signature.parameters, values)) {
    if (value.object == 0 || parameter.kind != launch::Parameter::Kind::Pointer)
      continue;
    const Object &object = run.memory[value.object];
    if (object.space != Object::Space::Device && object.space != Object::Space::Mapped)
      continue;
    const View *view = run.viewOf(value);
    const bool isUntouched = object.cells.runs().empty();
    uses.push_back({.key = parameter.name,
                    .object = value.object,
                    .mayWrite = use.writesAnywhere || use.writtenParameters.contains(index),
                    .isWhole = made &&
                               llvm::any_of(made->launch.arguments,
                                            [&](const launch::ArgumentSpec &spec) {
                                              return spec.key == parameter.name && spec.shape;
                                            }) &&
                               std::ranges::count(values, value.object, &Value::object) == 1 &&
                               (!view || run.covers(*view, value.object)),
                    .isUntouched = isUntouched,
                    .isPartlyWritten = !isUntouched && run.hasGaps(value.object)});
  }
  return uses;
}

std::string keyOf(const MadeLaunch &made) {
  std::string reliance;
  for (const auto &[key, checks] : made.reliedOnBy)
    reliance += key + llvm::join(checks, ",");
  return reliance + report::describe(*made.place.location) + (made.isCertain ? " " : "? ") +
         llvm::join(made.faithful, ",") + json::compact(launch::toManifest(made.launch));
}

} // namespace

Value Run::deviceCopyOf(const Value &shadow) {
  const Object &object = memory[shadow.object];
  if (!object.global || !frontend::isShadow(*object.global) || !shadow.offset().isNull())
    throw Stuck{reason::undefinedBehaviour,
                "the host code takes for a symbol what is no variable of the device"};
  unsigned &copy = deviceCopies[object.global->getName().str()];
  if (copy == 0) {
    copy = memory.allocate(Object::Space::Device, object.bytes, nullptr).object;
    memory[copy].isStatic = true;
  }
  return Value::addressOf(copy);
}

void Run::forgetShadow(unsigned object) {
  if (const Object &shadow = memory[object];
      shadow.global && frontend::isShadow(*shadow.global) && !shadow.cells.runs().empty())
    memory.forget(object);
}

void Run::launch(const Value &kernel, const Geometry &geometry, const Value &arguments) {
  const llvm::Function *stub = interpreter.functionAt(kernel);
  if (!stub || frontend::kernelLaunchedBy(*stub).empty() || !session.call)
    throw Stuck{reason::unknownHostValue, "the host code launches a kernel that is not known"};
  const std::string symbol = frontend::kernelLaunchedBy(*stub).str();
  const KernelUse &use = session.kernels[symbol];
  const std::vector<Value> values = readParameters(*this, use.kernel->source.signature, arguments);
  for (const auto &[parameter, value] :
       llvm::zip_equal(use.kernel->source.signature.parameters, values)) {
    forgetIfReused(value.object);
    if (!parameter.pointee || parameter.pointee->kind != launch::ElementType::Kind::Float)
      memory.lend(value, unknown());
  }
  if (!interpreter.launchesAreCovered)
    checkOverflows(*this, use, geometry, values);
  std::optional<size_t> index;
  if (!interpreter.launchesAreCovered && checkGeometry(*this, *stub, use, geometry)) {
    MadeLaunch made = describeLaunch(*this, symbol, use, geometry, values);
    if (seen.insert(keyOf(made)).second) {
      ++interpreter.distinctLaunches;
      index = launches.size();
      launches.push_back(std::move(made));
    }
    if (session.result.launches.size() + launches.size() > mostLaunches)
      throw Stuck{reason::tooLarge, "the host code makes more than 4,096 different launches"};
  }
  for (const Outputs::Use &each : usesIn(*this, use, values, index ? &launches.back() : nullptr))
    outputs.note(each, interpreter.isCertain() ? index : std::nullopt);
  forgetWhatIsWritten(*this, use, values);
}

void Run::finish() {
  if (memory.earlyWrite)
    doubt(reason::unknownHostValue,
          "the host code writes to pinned or managed memory that the device may still be reading",
          memory.earlyWrite);
  // On another path from the same launch, a later one may write the rest.
  for (const size_t index : outputs.finish(launches, session.result.openChecks)) {
    launch::Launch &launch = launches[index].launch;
    launch.assumptions = session.call->stated.assumptions;
    paths.describe(launch);
    launches[index].isCertain = interpreter.isCertain();
  }
  for (MadeLaunch &made : launches)
    if (session.seen.insert(keyOf(made)).second)
      session.result.launches.push_back(std::move(made));
  launches.clear();
}

} // namespace kcheck::host

#include "replay/ConcreteLaunch.h"

#include "analyzer/launch/Architecture.h"
#include "analyzer/launch/Facts.h"
#include "analyzer/launch/Storage.h"
#include "analyzer/support/InputError.h"
#include "replay/SortedFill.h"

#include <llvm/ADT/APFloat.h>

#include <algorithm>
#include <cmath>

namespace kcheck::replay {
namespace {

using Kind = launch::Argument::Kind;

Int valueOfBits(Int bits, const launch::Parameter &parameter) {
  const Int span = pow2(std::min(parameter.bits, 64U)), value = floorMod(bits, span);
  const bool isSigned = parameter.sign != launch::Parameter::Sign::Unsigned && parameter.bits > 1;
  return isSigned && value >= span / 2 ? value - span : value;
}

uint64_t bitsOfReal(double real, unsigned width) {
  llvm::APFloat value(real);
  bool inexact = false;
  if (width < 64)
    value.convert(width == 32 ? llvm::APFloat::IEEEsingle() : llvm::APFloat::IEEEhalf(),
                  llvm::APFloat::rmNearestTiesToEven, &inexact);
  return value.bitcastToAPInt().getZExtValue();
}

/// Evaluates expressions in which a name is a dim or an integer parameter.
class Evaluator {
public:
  Evaluator(const launch::Signature &signature, const launch::BoundLaunch &launch,
            const Scenario &scenario)
      : signature(signature), launch(launch), scenario(scenario), known(scenario.dims) {}

  Int operator()(const launch::Expr &expr) {
    bindNames(expr);
    return launch::evaluate(expr, known);
  }

  void bind(const std::string &name, Int value) { known[name] = value; }

  Int integer(unsigned index) {
    if (launch.arguments[index].kind == Kind::Integer)
      return (*this)(launch.arguments[index].integer);
    const auto given = scenario.scalars.find(index);
    return given == scenario.scalars.end()
               ? 0
               : valueOfBits(given->second, signature.parameters[index]);
  }

private:
  void bindNames(const launch::Expr &expr) {
    for (const launch::Expr &operand : expr.operands)
      bindNames(operand);
    if (expr.op != launch::Expr::Op::Name || known.contains(expr.name))
      return;
    const auto dim = std::ranges::find(launch.dims, expr.name, &launch::Dim::name);
    const auto parameter =
        std::ranges::find(signature.parameters, expr.name, &launch::Parameter::name);
    if (dim != launch.dims.end())
      known.emplace(expr.name, (*this)(dim->range.min));
    else if (parameter != signature.parameters.end())
      known.emplace(expr.name, integer(parameter - signature.parameters.begin()));
  }

  const launch::Signature &signature;
  const launch::BoundLaunch &launch;
  const Scenario &scenario;
  launch::Bindings known;
};

std::optional<Int> fillOf(const launch::Buffer &buffer, Scenario::Fill fill, Evaluator &evaluate) {
  const bool isSigned = buffer.element.kind == launch::ElementType::Kind::Signed;
  const Int span = pow2(std::min<uint64_t>(buffer.element.bytes, 8) * 8);
  const Int aim = fill == Scenario::Fill::One;
  std::optional<Int> best;
  for (const launch::Range &range : buffer.values) {
    Int least = evaluate(range.min), greatest = evaluate(range.max);
    if (isSigned || buffer.element.kind == launch::ElementType::Kind::Unsigned) {
      least = std::max(least, isSigned ? -span / 2 : 0);
      greatest = std::min(greatest, (isSigned ? span / 2 : span) - 1);
    }
    if (least > greatest)
      continue;
    const Int nearest = std::clamp(aim, least, greatest);
    if (fill == Scenario::Fill::Least)
      best = std::min(least, best.value_or(least));
    else if (fill == Scenario::Fill::Greatest)
      best = std::max(greatest, best.value_or(greatest));
    else if (!best || magnitude(nearest - aim) < magnitude(*best - aim))
      best = nearest;
  }
  return best;
}

/// For a buffer that may hold anything.
std::optional<Int> freeFillOf(const launch::ElementType &element, Scenario::Fill fill) {
  using Kind = launch::ElementType::Kind;
  using enum Scenario::Fill;
  if (fill < One || element.kind == Kind::Aggregate || element.bytes > 8)
    return std::nullopt;
  if (element.kind != Kind::Float)
    return fill == One                                      ? 1
           : fill == Lowest && element.kind == Kind::Signed ? -pow2(8 * element.bytes - 1)
                                                            : 0;
  if (element.bytes < 2)
    return std::nullopt;
  return launch::bitsOfReal(fill == One ? 1 : fill == Lowest ? -HUGE_VAL : std::nan(""), element);
}

void describeBuffer(const launch::BoundLaunch &launch, const launch::Buffer &buffer,
                    Scenario::Fill fill, Evaluator &evaluate, ConcreteArgument &argument) {
  const Int elementBytes = buffer.element.bytes;
  argument.owner = buffer.owner;
  argument.element = buffer.element;
  argument.storageBytes = std::max<Int>(evaluate(buffer.storageBytes), 0);
  argument.offset = checkedMul(evaluate(buffer.offset), elementBytes);
  argument.viewBegin = buffer.hasShape ? argument.offset : argument.offset % elementBytes;
  argument.viewEnd = buffer.hasShape ? argument.offset + elementBytes : argument.storageBytes;
  for (size_t i = 0; i < buffer.shape.size() && i < buffer.strides.size(); ++i) {
    const Int steps = std::max<Int>(argument.shape.emplace_back(evaluate(buffer.shape[i])) - 1, 0);
    const Int stride = argument.strides.emplace_back(evaluate(buffer.strides[i]));
    const Int reach = checkedMul(checkedMul(steps, stride), elementBytes);
    Int &end = reach < 0 ? argument.viewBegin : argument.viewEnd;
    end = checkedAdd(end, reach);
  }
  argument.viewBegin = std::clamp<Int>(argument.viewBegin, 0, argument.storageBytes);
  argument.viewEnd = std::clamp(argument.viewEnd, argument.viewBegin, argument.storageBytes);
  argument.role = buffer.role;
  argument.isPartial = buffer.hasShape && (!launch::isDense(buffer) || argument.viewBegin != 0 ||
                                           argument.viewEnd != argument.storageBytes ||
                                           llvm::is_contained(argument.shape, 0));
  const std::optional<Int> least = fillOf(buffer, Scenario::Fill::Least, evaluate);
  argument.pointers = buffer.pointers;
  argument.isFixed = !buffer.contents.empty() || !buffer.pointers.empty() ||
                     (least && least == fillOf(buffer, Scenario::Fill::Greatest, evaluate));
  const bool isFree = std::ranges::none_of(launch.arguments, [&](const launch::Argument &view) {
    return view.buffer.owner == buffer.owner &&
           (!view.buffer.values.empty() || (view.buffer.isSorted && fill > Scenario::Fill::One));
  });
  argument.fill = isFree ? freeFillOf(buffer.element, fill) : fillOf(buffer, fill, evaluate);
  if (buffer.isSorted)
    argument.fill = argument.fill.value_or(0);
}

void addContents(const launch::Buffer &view, Contents cell, Evaluator &evaluate,
                 std::vector<Contents> &cells) {
  cell.bytes = view.element.bytes;
  for (const auto &[place, value] : view.contents) {
    cell.byteOffset = place * cell.bytes;
    cell.value = evaluate(value);
    cells.push_back(cell);
  }
}

/// Gives each element of a variable one of its `values`.
void addFill(const launch::StatedVariable &variable, Scenario::Fill fill, Evaluator &evaluate,
             std::vector<Contents> &cells) {
  const launch::Buffer &view = variable.view;
  const std::optional<Int> value = fillOf(view, fill, evaluate);
  if (!value)
    return;
  constexpr size_t mostElements = 1 << 20;
  std::vector<Int> places{view.offset.number};
  for (const auto &[size, stride] : llvm::zip_equal(view.shape, view.strides)) {
    if (size.number * places.size() > mostElements)
      throw InputError("'" + variable.name + "' is too large to fill with its values");
    for (const Int first : std::exchange(places, {}))
      for (Int index = 0; index < size.number; ++index)
        places.push_back(first + index * stride.number);
  }
  const auto bytes = static_cast<unsigned>(view.element.bytes);
  for (const Int place : places)
    cells.push_back({{}, variable.symbol, place * bytes, bytes, *value});
}

uint64_t inRange(Int value, Int least, Int greatest, const std::string &what) {
  if (value < least || value > greatest)
    throw InputError("no GPU starts a launch with " + toString(value) + " as " + what);
  return static_cast<uint64_t>(value);
}

struct Axis {
  Int size, stride;
};

/// Whether steps along the axes, whose strides are positive and fall, add up to `distance`.
bool isReachable(llvm::ArrayRef<Axis> axes, Int distance) {
  if (axes.empty())
    return distance == 0;
  Int rest = 0;
  for (const auto &[size, stride] : axes.drop_front())
    rest += (size - 1) * stride;
  const auto [size, stride] = axes.front();
  for (Int steps = std::min(floorDiv(distance, stride), size - 1);
       steps >= 0 && distance - steps * stride <= rest; --steps)
    if (isReachable(axes.drop_front(), distance - steps * stride))
      return true;
  return false;
}

} // namespace

bool ConcreteArgument::holds(Int byteOffset, Int bytes) const {
  const Int elementBytes = element.bytes;
  Int first = offset / elementBytes;
  llvm::SmallVector<Axis, 6> axes;
  for (const auto &[size, stride] : llvm::zip_equal(shape, strides)) {
    if (size <= 0)
      return false;
    first += std::min<Int>(stride, 0) * (size - 1);
    if (size > 1 && stride != 0)
      axes.push_back({size, magnitude(stride)});
  }
  std::ranges::sort(axes, std::greater(), &Axis::stride);
  for (Int at = floorDiv(byteOffset, elementBytes); at * elementBytes < byteOffset + bytes; ++at)
    if (!isReachable(axes, at - first))
      return false;
  return true;
}

std::optional<Scenario> withDims(const launch::Signature &signature,
                                 const launch::BoundLaunch &launch, Scenario scenario,
                                 bool fromGreatest, const std::function<Int()> &distance) {
  Evaluator evaluate(signature, launch, scenario);
  for (const auto &[name, range] : launch.dims) {
    const Int least = evaluate(range.min), greatest = evaluate(range.max);
    if (least > greatest)
      return std::nullopt;
    const Int step = distance() % (greatest - least + 1);
    scenario.dims.emplace(name, fromGreatest ? greatest - step : least + step);
    evaluate.bind(name, scenario.dims.at(name));
  }
  const auto holds = [&](const launch::Expr &assumption) { return evaluate(assumption) != 0; };
  return std::ranges::all_of(launch.assumptions, holds) ? std::optional(scenario) : std::nullopt;
}

ConcreteLaunch::ConcreteLaunch(const launch::Signature &signature,
                               const launch::BoundLaunch &launch, const Scenario &scenario) try {
  if (!launch.grid || !launch.block)
    throw InputError("a replay needs a grid and a block");
  constexpr Int mostThreads = 1024;
  Evaluator evaluate(signature, launch, scenario);
  for (size_t axis = 0; axis < 3; ++axis)
    grid[axis] = inRange(evaluate((*launch.grid)[axis]), 0, pow2(31) - 1, "a size of its grid");
  if (isEmpty())
    return;
  for (size_t axis = 0; axis < 3; ++axis)
    block[axis] = inRange(evaluate((*launch.block)[axis]), 1, mostThreads, "a size of its block");
  inRange(threadsPerBlock(), 1, mostThreads, "the number of threads in a block");
  if (launch.cluster) {
    cluster.emplace();
    for (size_t axis = 0; axis < 3; ++axis)
      (*cluster)[axis] =
          inRange(evaluate((*launch.cluster)[axis]), 1, grid[axis], "a size of its cluster");
  }
  sharedUnitBytes = launch::architecture(launch.arch).sharedUnitBytes;
  sharedBytes = inRange(evaluate(launch.sharedBytes), 0, pow2(31) - 1, "its shared memory's size");

  parameterCount = signature.parameters.size();
  for (unsigned i = 0; i < launch.arguments.size(); ++i) {
    const launch::Argument &given = launch.arguments[i];
    ConcreteArgument &argument = arguments.emplace_back();
    argument.kind = given.kind;
    if (given.kind == Kind::Buffer)
      describeBuffer(launch, given.buffer, scenario.fill, evaluate, argument);
    else if (given.kind == Kind::Float)
      argument.bits = bitsOfReal(given.real, signature.parameters[i].bits);
    else if (given.kind != Kind::Null)
      argument.bits = static_cast<uint64_t>(evaluate.integer(i));
  }

  for (const launch::StatedVariable &variable : launch.variables)
    addFill(variable, scenario.fill, evaluate, contents);
  llvm::append_range(contents, scenario.contents);
  for (const auto &[index, argument] : llvm::enumerate(launch.arguments))
    if (argument.buffer.isSorted)
      fillInOrder(launch, index, evaluate(argument.buffer.rowPitch), scenario.contents, arguments);
  for (const auto &[index, argument] : llvm::enumerate(launch.arguments))
    addContents(argument.buffer, {index}, evaluate, contents);
  for (const launch::StatedVariable &variable : launch.variables)
    addContents(variable.view, {.global = variable.symbol}, evaluate, contents);
} catch (const IntOverflow &overflow) {
  throw InputError(overflow.what());
}

} // namespace kcheck::replay

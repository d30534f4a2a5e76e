#include "verify/causes/Coordinates.h"

#include "analyzer/model/Views.h"
#include "analyzer/term/Polynomial.h"

#include <llvm/ADT/SmallVectorExtras.h>

namespace kcheck::verify {
namespace {

using model::Access;
using model::Object;

Term plainOffset(model::KernelModel &model, const Access &access) {
  return model.prover.under(access.point.guard)
      ->simplify(wrapInto(access.offset, term::Interval::ofSigned(access.addressBits)));
}

struct Axis {
  /// The stride is in bytes.
  Term size, stride;
  std::optional<size_t> place;
};

/// Outermost first; empty for an object with one axis, or with a stride that is not positive.
std::vector<Axis> statedAxes(const Object &object) {
  std::vector<Axis> axes;
  for (const auto &[place, stride] : llvm::enumerate(stridesOf(object))) {
    if (object.shape[place].isNumber(1))
      continue;
    if (stride->range.hi <= 0)
      return {};
    axes.push_back({object.shape[place], stride, place});
  }
  if (axes.size() < 2)
    return {};
  std::vector<Axis> ordered;
  for (const size_t at : model::likelyOrder(llvm::map_to_vector(axes, std::mem_fn(&Axis::stride))))
    ordered.insert(ordered.begin(), axes[at]);
  return ordered;
}

/// A stride that the threads below it fill exactly is a tile's, and what overlaps it is a halo.
bool isRowStride(const Digit &digit, llvm::ArrayRef<Digit> below) {
  return !digit.stride.isNumber() ||
         (llvm::any_of(
              below,
              [](const Digit &low) { return (low.value->roles & term::ThreadIndex) != 0; }) &&
          llvm::none_of(below, [&](const Digit &low) {
            return low.width == digit.step / low.step && digit.step % low.step == 0;
          }));
}

std::vector<Axis> suggestedAxes(Suspect &suspect, const Access &access, const Object &object) {
  const std::vector<Digit> digits = digitsOf(suspect, access);
  const Term element = object.bytes.number(object.elementBytes);
  std::vector<Axis> axes;
  Term outer = object.bytes;
  const auto split = [&](Term stride) {
    const auto [count, rest] = longDivision(outer, stride);
    if (rest.isNumber(0) && !count.isNumber(1)) {
      axes.push_back({count, stride});
      outer = stride;
    }
  };
  for (size_t at = digits.size(); at-- > 0;)
    if (digits[at].stride->range.lo >= 0 &&
        isRowStride(digits[at], llvm::ArrayRef(digits).take_front(at)))
      split(digits[at].stride);
  split(element);
  return outer == element && object.start.isNumber(0) ? axes : std::vector<Axis>();
}

/// Unrolling leaves the steps of a loop as the constants of several accesses.
std::vector<Int> constantsBeside(const model::KernelModel &model, const Access &access) {
  const auto variablePart = [](Term offset) { return offset - term::Polynomial(offset).constant; };
  const Term own = variablePart(access.offset);
  std::vector<Int> constants;
  for (const Access &other : model.accesses)
    if (other.object == access.object && variablePart(other.offset) == own)
      constants.push_back(term::Polynomial(other.offset).constant);
  return constants;
}

/// How many bytes along its row the access lies from the first of those that unrolling made, where
/// each takes up from the threads of the one before.
Int unrolledAlongRow(Suspect &suspect, const Access &access, Term row) {
  const std::vector<Digit> digits = digitsOf(suspect, access);
  if (digits.empty() || !row.isNumber() || (digits.front().value->roles & term::ThreadIndex) == 0)
    return 0;
  const Int chunk = digits.front().step * digits.front().width;
  const std::vector<Int> constants = constantsBeside(*suspect.analysis.model, access);
  const Int own = term::Polynomial(access.offset).constant;
  Int distance = 0;
  while (chunk % row->constant != 0 && llvm::is_contained(constants, own - distance - chunk))
    distance += chunk;
  return distance;
}

} // namespace

term::Terms stridesOf(const Object &object) {
  term::Terms strides(object.shape.size());
  Term dense = object.bytes.number(object.elementBytes);
  for (size_t axis = strides.size(); axis-- > 0; dense = dense * object.shape[axis])
    strides[axis] =
        object.strides.empty() ? dense : object.strides[axis] * Int(object.elementBytes);
  return strides;
}

std::vector<Digit> digitsOf(Suspect &suspect, const Access &access) {
  model::KernelModel &model = *suspect.analysis.model;
  const auto context = model.prover.under(access.point.guard);
  std::vector<Digit> digits;
  const term::Polynomial offset(plainOffset(model, access));
  for (const auto &[coefficient, monomial] : offset.summands) {
    Digit digit{model.store.number(1), model.store.number(coefficient)};
    for (const Term atom : factors(monomial)) {
      Term &part = atom.isLaunchConstant() ? digit.stride : digit.value;
      part = part * atom;
    }
    const term::Interval range = context->range(digit.value);
    digit.step = magnitude(suspect.atFault(digit.stride));
    digit.width = range.bounded() ? std::min(range.hi - range.lo + 1, pow2(48)) : pow2(48);
    if (!digit.value.isNumber() && digit.step != 0)
      digits.push_back(digit);
  }
  std::ranges::sort(digits, {}, &Digit::step);
  return digits;
}

bool hasRegularStrides(Suspect &suspect, const Access &access, Int objectBytes) {
  const model::KernelModel &model = *suspect.analysis.model;
  const Object &object = model.objects[access.object];
  const auto isWholeRows = [&](Int step) {
    const std::vector<Axis> axes = statedAxes(object);
    return axes.empty() ? objectBytes % step == 0 : llvm::any_of(axes, [&](const Axis &axis) {
      const Int stride = suspect.atFault(axis.stride);
      return stride > Int(object.elementBytes) && (step % stride == 0 || stride % step == 0);
    });
  };
  const auto unrolledSpan = [&](Int step) {
    const std::vector<Int> constants = constantsBeside(model, access);
    const Int least = std::ranges::min(constants);
    return std::ranges::max(
        llvm::map_to_vector(constants, [&](Int constant) { return (constant - least) % step; }));
  };
  Int span = suspect.atFault(access.bytes);
  for (const Digit &digit : digitsOf(suspect, access)) {
    if (digit.step > span && !isWholeRows(digit.step) &&
        digit.step > span + unrolledSpan(digit.step))
      return false;
    span = checkedAdd(std::max(span, digit.step), checkedMul(digit.step, digit.width - 1));
  }
  return true;
}

Coordinate flatCoordinate(Suspect &suspect, const Access &access) {
  model::KernelModel &model = *suspect.analysis.model;
  const Object &object = model.objects[access.object];
  const Int element = object.elementBytes;
  return {floorDiv(plainOffset(model, access) - object.start, element),
          floorDiv(object.bytes - object.start, element),
          floorDiv(access.bytes + element - 1, element)};
}

bool loadedOnesFit(Suspect &suspect, const Access &access, llvm::ArrayRef<Coordinate> coordinates) {
  return llvm::all_of(coordinates, [&](const Coordinate &coordinate) {
    return (coordinate.index->roles & (term::Contents | term::Approximation)) == 0 ||
           suspect.analysis.model->prover.proves(access.point.guard, coordinate.holdsAll());
  });
}

std::vector<Coordinate> coordinatesOf(Suspect &suspect, const Access &access) {
  model::KernelModel &model = *suspect.analysis.model;
  const Object &object = model.objects[access.object];
  std::vector<Axis> axes = statedAxes(object);
  if (axes.empty())
    axes = suggestedAxes(suspect, access, object);
  const Coordinate flat = flatCoordinate(suspect, access);
  if (axes.size() < 2 || effects::accessesOf(*access.point.site)[access.index].collective)
    return {flat};

  const auto context = model.prover.under(access.point.guard);
  const Int unrolled = unrolledAlongRow(suspect, access, axes[axes.size() - 2].stride);
  Term rest = plainOffset(model, access) - object.start - unrolled;
  std::vector<Coordinate> coordinates;
  for (const auto &[axis, inner] : llvm::zip(axes, llvm::drop_begin(axes))) {
    auto [index, below] = longDivision(rest, axis.stride);
    if (index.isLaunchConstant() && axis.stride == inner.size * inner.stride) {
      // The kernel counts through both as one.
      inner = {axis.size * inner.size, inner.stride};
      continue;
    }
    // The neighbour before a row's start is not the last element of the row before.
    if (const term::Interval range = context->range(below);
        axis.stride.isNumber() && range.bounded() &&
        range.lo + range.hi + suspect.atFault(access.bytes) > 2 * axis.stride->constant) {
      index = index + 1;
      below = below - axis.stride;
    }
    coordinates.push_back({index, axis.size, model.store.number(1), axis.place});
    rest = below;
  }
  const Axis &last = axes.back();
  coordinates.push_back(
      {floorDiv(rest + unrolled, last.stride), last.size, flat.lanes, last.place});
  return coordinates;
}

} // namespace kcheck::verify

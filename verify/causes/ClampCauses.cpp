#include "analyzer/term/Floats.h"
#include "analyzer/term/Polynomial.h"
#include "analyzer/term/Rewrite.h"
#include "verify/causes/Coordinates.h"
#include "verify/causes/Guesses.h"

#include <llvm/Support/Format.h>

#include <cmath>

namespace kcheck::verify {
namespace {

using term::FloatFormat;
using term::FloatOp;
using term::Kind;
using Code = FloatOp::Code;

/// The outermost part of a term that passes the test; null if there is none.
Term findPart(Term whole, llvm::function_ref<bool(Term)> test) {
  Term found;
  term::visit(whole, [&](Term part) {
    if (!found && test(part))
      found = part;
    return !found;
  });
  return found;
}

bool isConversion(Term term) { return term.is(Kind::Float) && FloatOp::of(term).yieldsInteger(); }

/// The value that a float would have under the witness if no step towards it were rounded.
long double unrounded(term::Evaluator &evaluate, Term value, FloatFormat format) {
  const double held = toDouble(format, floorMod(evaluate(value), pow2(bitWidth(format))));
  if (value.is(Kind::Select))
    return unrounded(evaluate, value[evaluate.holds(value[0]) ? 1 : 2], format);
  if (!value.is(Kind::Float)) {
    // A bfloat16 is widened by a shift.
    const Term narrow = findPart(value, [](Term part) { return part.is(Kind::Float); });
    if (!narrow || isConversion(narrow) ||
        toDouble(FloatOp::of(narrow).format, evaluate(narrow)) != held)
      return held;
    return unrounded(evaluate, narrow, FloatOp::of(narrow).format);
  }
  const FloatOp op = FloatOp::of(value);
  const auto operand = [&](size_t index) { return unrounded(evaluate, value[index], op.source); };
  switch (op.code) {
  case Code::Add: return operand(0) + operand(1);
  case Code::Sub: return operand(0) - operand(1);
  case Code::Mul: return operand(0) * operand(1);
  case Code::Div: return operand(0) / operand(1);
  case Code::Fma: return operand(0) * operand(1) + operand(2);
  case Code::Sqrt: return std::sqrt(operand(0));
  case Code::Negate: return -operand(0);
  case Code::Min: return std::fmin(operand(0), operand(1));
  case Code::Max: return std::fmax(operand(0), operand(1));
  case Code::FromInt: return static_cast<long double>(evaluate(value[0]));
  // With the conversion to an integer, these are the last rounding.
  case Code::Ceil:
  case Code::RoundEven:
  case Code::RoundAway:
  case Code::Floor:
  case Code::Trunc:
  case Code::Flush:
  case Code::Convert:
  case Code::Nudge: return operand(0);
  default: return held;
  }
}

/// The innermost coordinate that the witness leaves, if all of it is made of such parts.
std::optional<Coordinate> leftCoordinate(Suspect &suspect, llvm::function_ref<bool(Term)> isLoose) {
  if (!suspect.overrun() || !findPart(suspect.item.obligation.access->offset, isLoose))
    return std::nullopt;
  const std::vector<Coordinate> all = coordinatesOf(suspect, *suspect.item.obligation.access);
  for (const Coordinate &coordinate : llvm::reverse(all))
    if (!suspect.atFault.holds(coordinate.holdsAll()))
      return findPart(coordinate.index, isLoose) ? std::optional(coordinate) : std::nullopt;
  return std::nullopt;
}

/// With each coordinate clamped that is made of such parts alone.
bool provesClamped(Suspect &suspect, llvm::function_ref<bool(Term)> isLoose) {
  return suspect.provesEdited([&](Analysis &, Item &item) {
    const model::Access *access = item.obligation.access;
    if (!access)
      return;
    for (const Coordinate &coordinate : coordinatesOf(suspect, *access))
      if (!coordinate.index.isNumber() &&
          llvm::all_of(term::Polynomial(coordinate.index).summands,
                       [&](const auto &part) { return bool(findPart(part.monomial, isLoose)); }))
        item.obligation.narrower = both(item.guard(), coordinate.holdsAll());
  });
}

std::string clampAdvice(const Coordinate &coordinate) {
  return "; in range if it is clamped to 0.." + toString(coordinate.size - coordinate.lanes);
}

} // namespace

Guess blameFloat(Suspect &suspect) {
  const std::optional<Coordinate> left = leftCoordinate(suspect, isConversion);
  if (!left)
    return std::nullopt;
  const Term conversion = findPart(left->index, isConversion);
  const Int index = suspect.atFault(conversion);
  const long double exact =
      unrounded(suspect.atFault, conversion[0], FloatOp::of(conversion).format);
  const auto real = static_cast<long double>(index);
  const bool isRounded = exact < real && exact > real * 0.99L - 1;
  // A clamp would only hide a wrong scale.
  if ((!isRounded && (conversion->roles & term::Contents) == 0) ||
      !provesClamped(suspect, isConversion))
    return std::nullopt;
  if (!isRounded)
    return suspect.because("clamp",
                           "nothing keeps this index, which comes from a float, from being " +
                               toString(suspect.atFault(left->index)) + clampAdvice(*left));
  // Enough digits to tell it from the integer.
  const int decimals = std::clamp(2 - static_cast<int>(std::log10(real - exact)), 1, 18);
  std::string shown;
  llvm::raw_string_ostream(shown) << llvm::format("%.*Lf", decimals, exact);
  return suspect.because("float-rounding", "float arithmetic rounds " + shown + " up to " +
                                               toString(index) + clampAdvice(*left));
}

Guess blameSearch(Suspect &suspect) {
  model::KernelModel &model = *suspect.analysis.model;
  const auto isLoopResult = [&](Term term) {
    const auto origin = model.approximations.find(term);
    return origin != model.approximations.end() &&
           std::string_view(origin->second.reason.code) == reason::loopValue.code;
  };
  const std::optional<Coordinate> left = leftCoordinate(suspect, isLoopResult);
  if (!left)
    return std::nullopt;
  // A value that still moves, or goes further, is no search's answer.
  const llvm::Instruction *origin = model.approximations[findPart(left->index, isLoopResult)].site;
  const llvm::Loop *loop = origin ? model.kernel.loops.getLoopFor(origin->getParent()) : nullptr;
  if (!loop || loop->contains(suspect.item.obligation.point.site) ||
      !model.prover.proves(suspect.item.guard(), both(nonNegative(left->index + 1),
                                                      lessEqual(left->index, left->size))) ||
      !provesClamped(suspect, isLoopResult))
    return std::nullopt;
  return suspect.because("clamp",
                         "this loop can end at " +
                             (suspect.atFault(left->index) < 0 ? "-1" : toString(left->size)) +
                             ", as a search does that finds nothing" + clampAdvice(*left),
                         origin);
}

} // namespace kcheck::verify

#include "analyzer/term/Polynomial.h"
#include "verify/TermsAsExprs.h"
#include "verify/causes/AddressParts.h"
#include "verify/causes/Coordinates.h"
#include "verify/causes/Guesses.h"
#include "verify/causes/Work.h"

namespace kcheck::verify {
namespace {

using llvm::Instruction;
using Part = AddressParts::Part;
using PartsOfAKind = std::vector<Part> AddressParts::*;

std::vector<Part> partsOf(const Suspect &suspect, PartsOfAKind kind) {
  AddressParts parts;
  if (suspect.object() && suspect.trace.root)
    parts.add(suspect.trace, *suspect.trace.root, suspect.analysis.model->store.number(1));
  return parts.*kind;
}

/// Of all the addresses that are in doubt. Unrolling and generators repeat a mistake.
std::vector<Part> partsInDoubt(const Suspect &suspect, PartsOfAKind kind) {
  AddressParts parts;
  for (const Item &item : suspect.analysis.items)
    if (const model::Access *access = item.obligation.access;
        access && item.verdict != report::Verdict::Proved)
      parts.add(suspect.trace, *effects::accessesOf(*access->point.site)[access->index].pointer,
                suspect.analysis.model->store.number(1));
  return parts.*kind;
}

/// Tries the change at the part's place in the source, and then wherever its value recurs.
bool provesWith(Suspect &suspect, PartsOfAKind kind, const Part &part, Term replacement,
                Suspect::Demand demand) {
  if (part.instruction().getOpcode() == Instruction::Shl && kind == &AddressParts::strides) {
    if (!replacement.isNumber() || !std::has_single_bit(uint64_t(replacement->constant)))
      return false;
    replacement = replacement.number(std::countr_zero(uint64_t(replacement->constant)));
  }
  const std::optional<launch::Expr> expr = asExpr(suspect.analysis.model->launch, replacement);
  if (!expr)
    return false;
  const SourceLocation place = frontend::locate(part.instruction());
  model::Repairs here{.operands = {{part.operand, *expr}}}, everywhere = here;
  for (const Part &other : partsInDoubt(suspect, kind)) {
    if (other.instruction().getOpcode() != part.instruction().getOpcode() ||
        other.operand->getOperandNo() != part.operand->getOperandNo())
      continue;
    const bool isHere = frontend::locate(other.instruction()) == place;
    if (isHere && (other.value == part.value || kind == &AddressParts::swizzles))
      here.operands[other.operand] = *expr;
    if (other.value == part.value || kind == &AddressParts::swizzles)
      everywhere.operands[other.operand] = *expr;
  }
  return suspect.proves(suspect.analysis.launch, here, demand) ||
         (everywhere.operands.size() > here.operands.size() &&
          suspect.proves(suspect.analysis.launch, everywhere, demand));
}

/// Null if it does not come out even.
Term exactQuotient(Term dividend, Term divisor) {
  if (divisor.isNumber(0))
    return {};
  const auto [quotient, rest] = longDivision(dividend, divisor);
  return rest.isNumber(0) ? quotient : Term();
}

/// A bound on how many bytes any thread goes past the end; nothing if none is known.
std::optional<Int> greatestExcess(const Suspect &suspect) {
  const model::Access &access = *suspect.item.obligation.access;
  const auto context = suspect.analysis.model->prover.under(access.point.guard);
  const term::Interval range =
      context->range(context->simplify(access.offset + access.bytes - suspect.object()->bytes));
  return range.bounded() ? std::optional(range.hi) : std::nullopt;
}

/// Strides for an object without axes that divide it into whole rows: the launch's integers, and
/// the next few numbers below the present one.
llvm::SmallSetVector<Term, 8> wholeStrides(const Suspect &suspect, const Part &stride) {
  const Term bytes = suspect.object()->bytes;
  llvm::SmallSetVector<Term, 8> strides;
  for (const Term scalar : suspect.analysis.model->launch.scalars)
    if (scalar && !scalar.isTruthValue() && scalar->range.lo >= 0 &&
        exactQuotient(bytes, scalar * stride.scale))
      strides.insert(scalar);
  if (!stride.value.isNumber() || !stride.scale.isNumber() || !bytes.isNumber() ||
      stride.scale->constant < 1)
    return strides;
  constexpr Int mostSteps = 1 << 16;
  constexpr size_t mostStrides = 12;
  const Int present = stride.value->constant, least = std::max<Int>(present - mostSteps, 1);
  for (Int less = present - 1; less >= least && strides.size() < mostStrides; --less)
    if (bytes->constant % (less * stride.scale->constant) == 0)
      strides.insert(bytes.number(less));
  return strides;
}

/// "'pitch' = 254", or "254".
std::string nameOperand(const Suspect &suspect, const Part &part) {
  const llvm::Value *value = part.operand->get();
  if (const auto *widened = llvm::dyn_cast<llvm::CastInst>(value))
    value = widened->getOperand(0);
  const auto index = frontend::parameterOf(suspect.analysis.model->launch.signature, *value);
  const std::string name = index ? suspect.analysis.launch.arguments[*index].displayName : "";
  const std::string shown = toString(part.value);
  return name.empty() || name == shown ? shown : "'" + name + "' = " + shown;
}

/// What a stride multiplies; null if that is not known.
Term rowsOf(const Suspect &suspect, const Part &stride) {
  return stride.isAdvance() ? Term()
                            : suspect.trace.termOf(*stride.instruction().getOperand(
                                  1 - stride.operand->getOperandNo()));
}

/// For a product that another buffer shares, and for which it is right.
bool provesForItsObject(Suspect &suspect, const Part &stride, Term wanted) {
  const Term rows = rowsOf(suspect, stride);
  return rows && suspect.provesEdited([&](Analysis &, Item &item) {
    if (!item.isAbout(effects::FaultKind::OutOfBounds) ||
        item.obligation.object != suspect.item.obligation.object)
      return;
    const model::Access &access = *item.obligation.access;
    const Term offset = access.offset - rows * (stride.value - wanted) * stride.scale;
    item.obligation.sufficient = item.obligation.goal =
        both(nonNegative(offset), lessEqual(offset + access.bytes, suspect.object()->bytes));
  });
}

bool isStride(Suspect &suspect, const Part &stride, Term wanted, bool isStated) {
  const model::Object &object = *suspect.object();
  const Int less = suspect.atFault((stride.value - wanted) * stride.scale);
  if (less == 0 || (less < 0 && (suspect.overrun() || !isStated)))
    return false;
  const Term row = wanted * stride.scale;
  const bool mustFit = !isStated || row.isNumber(object.elementBytes);
  // Rows of one element leave no room for the indices below them.
  const Int present = suspect.atFault(stride.value * stride.scale);
  if (row.isNumber(object.elementBytes) &&
      llvm::any_of(digitsOf(suspect, *suspect.item.obligation.access),
                   [&](const Digit &digit) { return digit.step < present; }))
    return false;
  if (less > 0 && suspect.overrun() && suspect.trace.hasValues && !stride.isAdvance()) {
    const Term rows = rowsOf(suspect, stride);
    const Int saved = rows ? checkedMul(less, suspect.atFault(rows)) : 0;
    if (saved < suspect.excess() || (mustFit && saved > greatestExcess(suspect).value_or(saved)))
      return false;
  }
  // A stride that is too long leaves a gap where the second row starts.
  if (less > 0 && suspect.overrun() && !isSkipped(suspect, suspect.atFault(object.start + row)))
    return false;
  return provesWith(suspect, &AddressParts::strides, stride, wanted,
                    mustFit ? reachesTheEdge : staysReachable) ||
         (!mustFit && less > 0 && suspect.overrun() && provesForItsObject(suspect, stride, wanted));
}

} // namespace

Guess blameStride(Suspect &suspect) {
  const std::vector<Part> parts = partsOf(suspect, &AddressParts::strides);
  if (parts.empty() || suspect.excess() < 0 || suspect.item.isAbout(effects::FaultKind::Misaligned))
    return std::nullopt;
  const model::Object &object = *suspect.object();
  const auto because = [&](const Part &stride, Term wanted, const std::string &evidence) {
    const bool isInBytes = stride.scale.isNumber(1) && object.elementBytes > 1;
    return suspect.because("stride",
                           "this stride is " + nameOperand(suspect, stride) +
                               (isInBytes ? " bytes" : "") + ", but " + evidence +
                               "; in range with " + toString(wanted),
                           &stride.instruction());
  };
  const std::string name = "'" + object.displayName + "'";
  const term::Terms stated = stridesOf(object);
  for (const auto &[axis, bytes] : llvm::enumerate(stated))
    for (const Part &stride : parts)
      if (const Term wanted = exactQuotient(bytes, stride.scale);
          wanted && !object.shape[axis].isNumber(1) && isStride(suspect, stride, wanted, true))
        return because(stride, wanted,
                       name + " has a stride of " +
                           toString(floorDiv(bytes, Int(object.elementBytes))) + " along axis " +
                           std::to_string(axis));
  for (const Part &stride : parts)
    for (const Term wanted : wholeStrides(suspect, stride))
      if (!llvm::is_contained(stated, stride.value * stride.scale) &&
          isStride(suspect, stride, wanted, false))
        return because(stride, wanted,
                       "that skips elements of " + name + ", which " + toString(wanted) +
                           " divides exactly");
  return std::nullopt;
}

Guess blameSwappedIndices(Suspect &suspect) {
  if (!suspect.overrun() || suspect.overrun()->shape.size() != 2)
    return std::nullopt;
  model::KernelModel &model = *suspect.analysis.model;
  const auto fitsSwapped = [&](const model::Access &access) {
    const std::vector<Coordinate> at = coordinatesOf(suspect, access);
    const auto fills = [&](Term index, Term size) {
      return model.prover.proves(access.point.guard,
                                 both(nonNegative(index), lessThan(index, size))) &&
             !model.prover.proves(access.point.guard, lessThan(index + 1, size));
    };
    return at.size() == 2 && at[0].axis && at[1].lanes.isNumber(1) &&
           fills(at[0].index, at[1].size) && fills(at[1].index, at[0].size);
  };
  const auto swap = [&](Analysis &, Item &item) {
    if (item.obligation.access && !item.isAbout(effects::FaultKind::Misaligned) &&
        fitsSwapped(*item.obligation.access))
      item.verdict = report::Verdict::Proved;
  };
  if (!fitsSwapped(*suspect.item.obligation.access) || !suspect.provesEdited(swap))
    return std::nullopt;
  const model::Object &object = *suspect.overrun();
  return suspect.because("swapped-indices",
                         "the indices into '" + object.displayName + "' run over " +
                             toString(object.shape[1]) + " by " + toString(object.shape[0]) +
                             ", but it is " + toString(object.shape[0]) + " by " +
                             toString(object.shape[1]) + "; in range if they change places");
}

Guess blameOffset(Suspect &suspect) {
  const std::vector<Part> parts = partsOf(suspect, &AddressParts::offsets);
  if (parts.empty() || !suspect.overrun() || suspect.excess() == 0)
    return std::nullopt;
  const model::Object &object = *suspect.overrun();
  const bool atStart = suspect.excess() < 0;
  // The accesses are shifted if they leave out as much at the other end.
  if (!isSkipped(suspect, suspect.atFault(atStart ? object.bytes - 1 : object.start)))
    return std::nullopt;
  for (const Part &offset : parts) {
    const Int scale = suspect.atFault(offset.scale);
    if (scale == 0)
      continue;
    const Int step = (scale > 0) == atStart ? 1 : -1;
    term::Terms candidates{offset.value + step};
    if (!candidates.front().isNumber(0) &&
        !suspect.item.obligation.access->offset.isLaunchConstant())
      candidates.push_back(offset.value.number(0));
    for (const Term wanted : candidates)
      if (provesWith(suspect, &AddressParts::offsets, offset, wanted, reachesBothEdges))
        return suspect.because("offset",
                               "this offset of " + nameOperand(suspect, offset) +
                                   " also skips the " + (atStart ? "last" : "first") +
                                   " element of '" + object.displayName +
                                   "'; in range, from end to end, with " + toString(wanted),
                               &offset.instruction());
  }
  return std::nullopt;
}

Guess blameSwizzle(Suspect &suspect) {
  for (const Part &flipped : partsOf(suspect, &AddressParts::swizzles)) {
    const Instruction &swizzle = flipped.instruction();
    // That finds a partner, as in a butterfly, and is not there to be left out.
    if (!suspect.object()->isShared() && llvm::isa<llvm::Constant>(swizzle.getOperand(1)))
      continue;
    const auto before =
        suspect.trace.signedValue(*swizzle.getOperand(1 - flipped.operand->getOperandNo()));
    const auto after = suspect.trace.signedValue(swizzle);
    if (before && after && *after > *before &&
        provesWith(suspect, &AddressParts::swizzles, flipped, flipped.scale.number(0),
                   keepsItsWork))
      return suspect.because(
          "swizzle",
          "this XOR turns " + toString(*before) + " into " + toString(*after) +
              ", beyond the length that it is meant to permute; in range without it",
          &swizzle);
  }
  return std::nullopt;
}

Guess blameBound(Suspect &suspect) {
  for (const Part &bound : partsOf(suspect, &AddressParts::bounds)) {
    const model::Object &object = *suspect.object();
    const term::Terms strides = stridesOf(object);
    const auto *axis = llvm::find(strides, bound.scale);
    const Term count = axis != strides.end() ? object.shape[axis - strides.begin()]
                                             : exactQuotient(object.bytes, bound.scale);
    if (!count)
      continue;
    const bool isModulus = bound.instruction().isIntDivRem();
    const Term wanted = isModulus ? count : count - 1;
    if (suspect.atFault(bound.value - wanted) > 0 &&
        provesWith(suspect, &AddressParts::bounds, bound, wanted, keepsItsWork))
      return suspect.because("bound",
                             std::string(isModulus ? "this modulus" : "this limit") + " of " +
                                 nameOperand(suspect, bound) + " is too high for '" +
                                 object.displayName + "'; in range with " + toString(wanted),
                             &bound.instruction());
  }
  return std::nullopt;
}

} // namespace kcheck::verify

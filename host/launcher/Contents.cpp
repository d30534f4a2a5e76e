#include "host/launcher/Contents.h"

#include <llvm/Support/Format.h>

namespace kcheck::host {
namespace {

using Kind = Value::Kind;
using Element = launch::ElementType;
using launch::Expr;

constexpr Int mostIntegers = 1 << 16, mostFloats = 1 << 10;

bool isInteger(const Element &element) {
  return element.kind != Element::Kind::Float && element.kind != Element::Kind::Aggregate &&
         element.bytes <= 8;
}

Interval rangeOf(const Element &element) {
  return element.kind == Element::Kind::Signed
             ? Interval::ofSigned(8 * element.bytes)
             : Interval::ofUnsigned(element.kind == Element::Kind::Bool ? 1 : 8 * element.bytes);
}

/// The part of the cells that the storage can have.
Cells storedIn(Run &run, const Cells &cells, const Value &bytes) {
  const Int most = bytes.isExact() ? run.paths.range(run.paths.lowBits(bytes)).hi : intLimit;
  return cells.slice(0, static_cast<uint64_t>(std::clamp<Int>(most, 0, Cells::everything)));
}

/// The caller's data, if that is all there is.
std::optional<Value> givenIn(Run &run, const Cells &cells, const Value &bytes,
                             const Element &element) {
  if (cells.runs().size() != 1 || !bytes.isExact())
    return std::nullopt;
  const auto &[start, only] = *cells.runs().begin();
  return start == 0 && run.paths.range(run.paths.lowBits(bytes)).hi <= only.bytes() &&
                 only.value.is(Kind::Given) && (only.size == element.bytes || !isInteger(element))
             ? std::optional(only.value)
             : std::nullopt;
}

/// Nothing unless it is known, without a further split of the path.
std::optional<Interval> rangeOf(Run &run, const Value &value, const Element &element) {
  if (value.object != 0)
    return std::nullopt;
  const unsigned width = 8 * element.bytes;
  Interval range;
  if (value.is(Kind::Bits))
    range = Interval::point(element.kind == Element::Kind::Signed ? Int(value.signedBits(width))
                                                                  : Int(value.bits));
  else if (value.is(Kind::Range))
    range = {value.signedBits(), value.high};
  else if (value.is(Kind::Symbol))
    range = run.paths.range(value.term);
  return range.within(rangeOf(element)) ? std::optional(range) : std::nullopt;
}

/// Of all the elements in the first `bytes` bytes.
std::optional<Interval> hullOf(Run &run, const Cells &cells, Int bytes, const Element &element) {
  Interval hull{0, -1};
  uint64_t at = 0;
  for (const auto &[start, each] : cells.runs()) {
    // A run of smaller pieces repeats too, as after a memset.
    const uint64_t end = start + each.bytes();
    while (at < end && Int(at) + element.bytes <= bytes) {
      const std::optional<Interval> range = rangeOf(run, cells.read(at, element.bytes), element);
      if (!range)
        return std::nullopt;
      hull = term::hull(hull, *range);
      const bool repeats = at >= start && element.bytes % each.size == 0;
      at += element.bytes * std::max<uint64_t>(repeats ? (end - at) / element.bytes : 1, 1);
    }
  }
  return Int(at) + element.bytes > bytes && !hull.empty() ? std::optional(hull) : std::nullopt;
}

std::optional<Interval> hullOf(Run &run, const Cells &cells, const Value &bytes,
                               const Element &element) {
  if (!isInteger(element) || !bytes.isExact())
    return std::nullopt;
  return hullOf(run, cells, run.paths.range(run.paths.lowBits(bytes)).hi, element);
}

std::optional<launch::Listing> listingOf(Run &run, const Cells &cells, const View &view,
                                         launch::Launch &launch) {
  const Element &element = view.element;
  const bool isReal = element.kind == Element::Kind::Float && element.bytes >= 4;
  const auto isNumber = [](Term term) { return term.isNumber(); };
  if ((!isReal && !isInteger(element)) || !view.offset.isNumber() ||
      !llvm::all_of(view.sizes, isNumber) || !llvm::all_of(view.strides, isNumber))
    return std::nullopt;
  Int count = 1;
  for (const Term size : view.sizes) {
    count *= size->constant;
    if (count > (isReal ? mostFloats : mostIntegers) || count <= 0)
      return std::nullopt;
  }
  launch::Listing listing;
  for (Int item = 0; item < count; ++item) {
    Int place = view.offset->constant, rest = item;
    for (size_t axis = view.sizes.size(); axis-- > 0; rest /= view.sizes[axis]->constant)
      place += rest % view.sizes[axis]->constant * view.strides[axis]->constant;
    const Value value = cells.read(static_cast<uint64_t>(place * element.bytes), element.bytes);
    const std::optional<Interval> range = isReal ? std::nullopt : rangeOf(run, value, element);
    if (isReal && value.isNumber())
      listing.items.push_back(realAsText(value.bits, element.bytes));
    else if (range && value.isNumber())
      listing.items.push_back(toString(range->lo));
    else if (range && value.is(Kind::Symbol))
      listing.items.push_back(toString(run.paths.exprOf(value.term, launch)));
    else
      return std::nullopt;
  }
  return listing;
}

} // namespace

std::string realAsText(uint64_t bits, uint64_t bytes) {
  std::string text;
  llvm::raw_string_ostream(text) << llvm::format(
      bytes == 4 ? "%.9g" : "%.17g",
      bytes == 4 ? std::bit_cast<float>(static_cast<uint32_t>(bits)) : std::bit_cast<double>(bits));
  return text;
}

bool describeElements(Run &run, const Cells &all, const Value &address, const View &view,
                      bool hasShape, launch::ArgumentSpec &spec, launch::Launch &launch) {
  const Value &bytes = run.memory[address.object].bytes;
  const Cells cells = storedIn(run, all, bytes);
  if (const std::optional<Value> given = givenIn(run, cells, bytes, view.element)) {
    const auto values = run.statedValues(address, *given);
    const auto fits = [&](const launch::Range &range) {
      const Interval allowed = rangeOf(view.element);
      return run.paths.isKnown(both(inRange(run.paths.termOf(range.min), allowed),
                                    inRange(run.paths.termOf(range.max), allowed)));
    };
    if (!values || (!values->empty() && (!isInteger(view.element) || !llvm::all_of(*values, fits))))
      return false;
    const auto restated = [&](const Expr &end) {
      return run.paths.exprOf(run.paths.termOf(end), launch);
    };
    for (const auto &[least, greatest] : *values)
      (spec.values ? *spec.values : spec.values.emplace())
          .push_back({restated(least), restated(greatest)});
    if (run.session.call->bound.arguments[given->bits].buffer.isSorted) {
      if (!hasShape || !run.isStatedView(address, *given))
        return false;
      spec.sorted = true;
    }
    return !run.interpreter.hasTestedData;
  }
  const std::optional<Interval> hull = hullOf(run, cells, bytes, view.element);
  if (!hull || !hull->isPoint())
    if (std::optional<launch::Listing> listing =
            hasShape ? listingOf(run, cells, view, launch) : std::nullopt) {
      spec.contents = std::move(listing);
      return true;
    }
  if (hull)
    spec.values = {{{Expr::of(hull->lo), Expr::of(hull->hi)}}};
  return hull && hull->isPoint();
}

Value anyElementOf(Run &run, const Value &address, const Element &converted) {
  const View *view = run.viewOf(address);
  if (!view)
    return run.unknown();
  const Object &source = run.memory[address.object];
  const Cells cells = storedIn(run, source.cells, source.bytes);
  if (std::optional<Value> given = givenIn(run, cells, source.bytes, view->element)) {
    const auto values = run.statedValues(address, *given);
    const auto fits = [&](const launch::Range &range) {
      return isInteger(view->element) && isInteger(converted) &&
             run.paths.isKnown(both(inRange(run.paths.termOf(range.min), rangeOf(converted)),
                                    inRange(run.paths.termOf(range.max), rangeOf(converted))));
    };
    // A wider type has values that no element turns into.
    const bool isOnto = !isInteger(converted) || !isInteger(view->element) ||
                        rangeOf(converted).within(rangeOf(view->element));
    given->high = 0;
    return values && (values->empty() ? isOnto : llvm::all_of(*values, fits)) ? *given
                                                                              : run.unknown();
  }
  const std::optional<Interval> hull = hullOf(run, cells, source.bytes, view->element);
  const unsigned width = 8 * converted.bytes;
  return hull && isInteger(converted) && hull->within(rangeOf(converted)) &&
                 hull->within(Interval::ofSigned(width))
             ? Value::within(*hull, width)
             : run.unknown();
}

} // namespace kcheck::host

#include "analyzer/launch/Facts.h"

#include "analyzer/launch/PastedForms.h"
#include "analyzer/launch/Storage.h"
#include "analyzer/support/InputError.h"
#include "analyzer/support/Spelling.h"

#include <llvm/ADT/APFloat.h>
#include <llvm/ADT/StringExtras.h>

#include <cmath>

namespace kcheck::launch {
namespace {

using Kind = ElementType::Kind;

Int fixedValue(Expr expr, const std::vector<Dim> &dims) {
  for (const Dim &dim : llvm::reverse(dims))
    if (dim.range.min == dim.range.max)
      expr = substitute(expr, {{dim.name, dim.range.min}});
  if (!namesIn(expr).empty())
    throw InputError("contents need a fixed shape, strides and offset, but '" + toString(expr) +
                     "' may vary");
  return evaluate(expr, {});
}

std::string spell(const std::vector<Int> &sizes) {
  return "[" +
         llvm::join(llvm::map_range(sizes, [](Int size) { return kcheck::toString(size); }), ", ") +
         "]";
}

Expr parseElement(const std::string &text, const ElementType &element) {
  if (element.kind == Kind::Float)
    return Expr::of(bitsOfReal(parseReal(text), element));
  Expr value = parseExpr(text);
  const Int span = element.kind == Kind::Bool ? 2 : pow2(8 * element.bytes);
  const Int least = element.kind == Kind::Signed ? -span / 2 : 0;
  if (value.op == Expr::Op::Number && (value.number < least || value.number >= least + span))
    throw InputError(text + " does not fit an element of type " + element.name);
  return value;
}

void bindContents(const Listing &listing, const std::vector<Dim> &dims, Buffer &view) {
  const ElementType &element = view.element;
  if (element.kind == Kind::Aggregate || element.bytes > 8 ||
      (element.kind == Kind::Float && element.bytes == 1))
    throw InputError("contents are numbers, but the elements are " + element.name);
  std::vector<Int> shape, strides;
  Int count = 1;
  for (const auto &[size, stride] : llvm::zip_equal(view.shape, view.strides)) {
    count = std::min(
        count * std::clamp<Int>(shape.emplace_back(fixedValue(size, dims)), 0, pow2(48)), pow2(48));
    strides.push_back(fixedValue(stride, dims));
  }
  if (count != Int(listing.items.size()) ||
      (listing.nesting.size() > 1 && count != 0 && listing.nesting != shape))
    throw InputError("the contents have the shape " +
                     spell(listing.nesting.empty() ? std::vector<Int>{Int(listing.items.size())}
                                                   : listing.nesting) +
                     ", not " + spell(shape));

  const Int offset = fixedValue(view.offset, dims);
  for (const auto &[number, text] : llvm::enumerate(listing.items)) {
    Int place = offset, rest = number;
    for (size_t axis = shape.size(); axis-- > 0; rest /= shape[axis])
      place = checkedAdd(place, checkedMul(rest % shape[axis], strides[axis]));
    const Expr value = parseElement(text, element);
    if (view.contents.try_emplace(place, value).first->second != value)
      throw InputError("the strides put two different contents in one place");
  }
}

void bindValues(const std::vector<Range> &values, Buffer &view) {
  if (view.element.kind == Kind::Float || view.element.kind == Kind::Aggregate)
    throw InputError("values describe integers, but the elements are " + view.element.name);
  if (values.empty())
    throw InputError("the list of values is empty");
  llvm::for_each(values, checkNotEmpty);
  view.values = values;
}

/// The distance between rows, which each of the outer strides is a multiple of.
Expr rowPitchOf(const Buffer &view) {
  const Expr one = Expr::of(1), &last = view.strides.back();
  std::vector<Expr> outer;
  for (size_t axis = 0; axis + 1 < view.shape.size(); ++axis)
    if (view.shape[axis] != one && view.strides[axis] != Expr::of(0))
      outer.push_back(view.strides[axis]);
  if (outer.empty() && last.op == Expr::Op::Number && last.number > 0)
    return Expr::of(0);
  const auto isMultiple = [&](const Expr &stride) {
    const Expr &pitch = outer.back();
    return stride == pitch || (stride.op == Expr::Op::Number && pitch.op == Expr::Op::Number &&
                               stride.number % pitch.number == 0);
  };
  if (last == one && (!view.hasStrides || isDense(view)))
    return view.shape.back();
  if (last == one && llvm::all_of(outer, isMultiple))
    return outer.back();
  throw InputError("'sorted' needs one row with a fixed positive stride, or rows with the stride 1 "
                   "that lie a whole number of pitches apart");
}

void checkContentsAreSorted(const Listing &listing, Int length, const Buffer &view) {
  std::optional<Int> before;
  for (const auto &[number, text] : llvm::enumerate(listing.items)) {
    const Expr value = parseElement(text, view.element);
    if (value.op != Expr::Op::Number)
      throw InputError("sorted contents must be plain numbers");
    const Int rank = rankOf(value.number, view.element);
    if (Int(number) % length != 0 && rank < before)
      throw InputError("the contents are not sorted: they fall to " + text);
    before = rank;
  }
}

void bindOrder(const ArgumentSpec &spec, const std::vector<Dim> &dims, Buffer &view) {
  const ElementType &element = view.element;
  if (element.kind == Kind::Aggregate || element.bytes > 8 ||
      (element.kind == Kind::Float && element.bytes == 1))
    throw InputError("'sorted' describes numbers, but the elements are " + element.name);
  if (spec.contents)
    return checkContentsAreSorted(*spec.contents, fixedValue(view.shape.back(), dims), view);
  view.isSorted = true;
  view.rowPitch = rowPitchOf(view);
}

/// Takes a symbol, a qualified name, or the end of one if that is unique.
const Variable &findVariable(const Signature &signature, const std::string &key) {
  std::vector<const Variable *> matches;
  std::vector<std::string> names;
  for (const Variable &variable : signature.variables) {
    if (variable.name == key || (variable.symbol == key && !variable.isField))
      return variable;
    if (variable.name.ends_with("::" + key))
      matches.push_back(&variable);
    names.push_back(variable.name);
  }
  if (matches.empty())
    throw InputError("the source has no __constant__ or __device__ variable of that name that the "
                     "host can set" +
                     spellingHint(key, names));
  if (matches.size() > 1)
    throw InputError("it may be '" + matches[0]->name + "' or '" + matches[1]->name + "'");
  return *matches.front();
}

Buffer viewOf(const Variable &variable) {
  const auto inElements = [&](uint64_t bytes) { return Expr::of(bytes / variable.element.bytes); };
  Buffer view{.element = variable.element,
              .hasShape = true,
              .hasStrides = true,
              .offset = inElements(variable.byteOffset),
              .hasStatedStorage = variable.isField};
  for (const auto &[size, strideBytes] : variable.axes) {
    view.shape.push_back(Expr::of(size));
    view.strides.push_back(inElements(strideBytes));
  }
  return view;
}

} // namespace

void bindFacts(const ArgumentSpec &spec, const std::vector<Dim> &dims, Buffer &view) {
  if (spec.contents && spec.values)
    throw InputError("it has both contents and values; keep one");
  if (spec.contents)
    bindContents(*spec.contents, dims, view);
  if (spec.values)
    bindValues(*spec.values, view);
  if (spec.sorted.value_or(false))
    bindOrder(spec, dims, view);
}

void bindVariables(const std::vector<ArgumentSpec> &specs, const Signature &signature,
                   BoundLaunch &launch) {
  for (const ArgumentSpec &spec : specs)
    inContext("variable '" + spec.key + "'", [&] {
      const Variable &variable = findVariable(signature, spec.key);
      if (std::ranges::count(launch.variables, variable.name, &StatedVariable::name) != 0)
        throw InputError("it is stated twice");
      Buffer view = viewOf(variable);
      const auto field = llvm::find_if(signature.variables, [&](const Variable &other) {
        return other.name.starts_with(variable.name + ".");
      });
      if ((spec.contents || spec.values) && field != signature.variables.end())
        throw InputError("it has parts; state each one, such as '" + field->name + "'");
      bindFacts(spec, launch.dims, view);
      launch.variables.push_back({variable.name, variable.symbol, std::move(view)});
    });
  // Whoever sets one field of a variable may set the others.
  for (const Variable &variable : signature.variables)
    if (variable.keepsInitializer &&
        std::ranges::count(launch.variables, variable.symbol, &StatedVariable::symbol) == 0)
      launch.initialized.push_back(variable.symbol);
}

std::vector<Expr> factsOf(const Buffer &view) {
  std::vector<Expr> exprs;
  for (const auto &[least, greatest] : view.values)
    exprs.insert(exprs.end(), {least, greatest});
  llvm::append_range(exprs, llvm::make_second_range(view.contents));
  return exprs;
}

Listing parseListing(std::string_view text) {
  Listing listing{{""}};
  int depth = 0;
  for (const char c : unwrapList(text)) {
    depth += int(c == '(') - int(c == ')');
    if (c == ',' && depth == 0)
      listing.items.emplace_back();
    else if (c != '[' && c != ']' && c != '{' && c != '}')
      listing.items.back() += c;
  }
  for (std::string &item : listing.items)
    item = llvm::StringRef(item).trim().str();
  if (listing.items.back().empty())
    listing.items.pop_back();
  return listing;
}

uint64_t bitsOfReal(double real, const ElementType &element) {
  llvm::APFloat value(real);
  bool inexact = false;
  value.convert(element.bytes == 8       ? llvm::APFloat::IEEEdouble()
                : element.bytes == 4     ? llvm::APFloat::IEEEsingle()
                : element.name == "bf16" ? llvm::APFloat::BFloat()
                                         : llvm::APFloat::IEEEhalf(),
                llvm::APFloat::rmNearestTiesToEven, &inexact);
  return value.bitcastToAPInt().getZExtValue();
}

Int rankOf(Int bits, const ElementType &element) {
  const Int span = pow2(8 * element.bytes), word = floorMod(bits, span);
  if (element.kind != Kind::Float)
    return element.kind == Kind::Signed && word >= span / 2 ? word - span : word;
  const Int size = word % (span / 2);
  if (size > bitsOfReal(HUGE_VAL, element))
    return span;
  return word == size ? size : -size;
}

double parseReal(std::string_view number) {
  llvm::StringRef text = number;
  double value = 0;
  if (llvm::to_float(text, value) || (text.consume_back("f") && llvm::to_float(text, value)))
    return value;
  throw InputError("a floating-point value is a plain number, such as 0.5 or 1e-5");
}

void checkNotEmpty(const Range &range) {
  if (range.min.op == Expr::Op::Number && range.max.op == Expr::Op::Number &&
      range.min.number > range.max.number)
    throw InputError("the range " + toString(range.min) + ".." + toString(range.max) + " is empty");
}

} // namespace kcheck::launch

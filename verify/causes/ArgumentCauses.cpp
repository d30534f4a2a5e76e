#include "verify/TermsAsExprs.h"
#include "verify/causes/Coordinates.h"
#include "verify/causes/Guesses.h"
#include "verify/causes/Work.h"

#include <llvm/ADT/StringExtras.h>

namespace kcheck::verify {
namespace {

using launch::Expr;
using Op = Expr::Op;

std::string showList(const std::vector<Expr> &exprs) {
  return "[" +
         llvm::join(llvm::map_range(exprs, [](const Expr &expr) { return toString(expr); }), ", ") +
         "]";
}

/// Such an index does not follow the sizes, and its kernel is slow to model again.
bool isApproximate(const Suspect &suspect) {
  return (suspect.item.obligation.goal->roles & term::Approximation) != 0;
}

/// The stated integer arguments behind the fault.
llvm::SmallSetVector<unsigned, 8> integersBehind(const Suspect &suspect) {
  llvm::SmallSetVector<unsigned, 8> indices;
  for (const llvm::Instruction *instruction : llvm::reverse(suspect.trace.slice))
    for (const llvm::Value *operand : instruction->operands())
      if (const auto index =
              frontend::parameterOf(suspect.analysis.model->launch.signature, *operand);
          index &&
          suspect.analysis.launch.arguments[*index].kind == launch::Argument::Kind::Integer)
        indices.insert(*index);
  return indices;
}

/// Whether an access steps through the rows of a buffer by this value, as its shape says.
bool isRightStride(Suspect &suspect, Term value) {
  const model::KernelModel &model = *suspect.analysis.model;
  return llvm::any_of(model.accesses, [&](const model::Access &access) {
    const model::Object &object = model.objects[access.object];
    const Term row = value * Int(object.elementBytes);
    return object.shape.size() > 1 && object.bytes && llvm::is_contained(stridesOf(object), row) &&
           llvm::is_contained(
               llvm::map_range(digitsOf(suspect, access), std::mem_fn(&Digit::stride)), row);
  });
}

Guess blameSwappedArguments(Suspect &suspect, llvm::ArrayRef<unsigned> integers) {
  const std::vector<Term> &values = suspect.analysis.model->launch.scalars;
  const auto extents = llvm::to_vector(llvm::make_filter_range(integers, [&](unsigned index) {
    return llvm::any_of(suspect.analysis.model->objects.all(),
                        [&](const model::Object &object) {
                          return llvm::is_contained(object.shape, values[index]);
                        }) &&
           !isRightStride(suspect, values[index]);
  }));
  for (const auto &[at, one] : llvm::enumerate(extents))
    for (const unsigned other : llvm::drop_begin(extents, at + 1)) {
      launch::BoundLaunch launch = suspect.analysis.launch;
      std::swap(launch.arguments[one].integer, launch.arguments[other].integer);
      if (values[one] != values[other] && suspect.proves(launch, {}, reachesTheEdge))
        return suspect.because("argument", "in range if the launch swaps '" +
                                               launch.arguments[one].displayName + "' and '" +
                                               launch.arguments[other].displayName + "'");
    }
  return std::nullopt;
}

/// A size that takes an object from whole rows to a broken one only hides what is wrong.
bool isPlausibleSize(Suspect &suspect, Int bytes) {
  const model::Access &access = *suspect.item.obligation.access;
  const std::vector<Digit> digits = digitsOf(suspect, access);
  const auto isBroken = [&](const Digit &row) {
    const auto fillsIt = [&](const Digit &low) {
      return (low.value->roles & term::ThreadIndex) != 0 && low.step * low.width == row.step;
    };
    return suspect.overrun()->bytes->constant % row.step == 0 && bytes % row.step != 0 &&
           (suspect.overrun()->shape.size() > 1 || llvm::none_of(digits, fillsIt));
  };
  return hasRegularStrides(suspect, access, bytes) && llvm::none_of(digits, isBroken);
}

} // namespace

Guess blameLayout(Suspect &suspect) {
  const model::Object *object = suspect.overrun();
  if (!object || !object->argument)
    return std::nullopt;
  launch::BoundLaunch launch = suspect.analysis.launch;
  launch::Buffer &buffer = launch.arguments[*object->argument].buffer;
  const std::vector<Expr> stated = buffer.strides;
  if (!buffer.hasStrides || buffer.hasStatedStorage)
    return std::nullopt;
  Expr count = Expr::of(1);
  for (size_t axis = buffer.shape.size(); axis-- > 0;) {
    buffer.strides[axis] = count;
    count = Expr::binary(Op::Mul, count, buffer.shape[axis]);
  }
  buffer.storageBytes = Expr::binary(Op::Mul, Expr::binary(Op::Add, count, buffer.offset),
                                     Expr::of(buffer.element.bytes));
  if (buffer.strides == stated || !suspect.proves(launch))
    return std::nullopt;
  return suspect.because(
      "strides", "the storage of '" + object->displayName + "' has strides " + showList(stated) +
                     ", which the kernel does not follow; in range with strides " +
                     showList(buffer.strides));
}

Guess blameArgument(Suspect &suspect) {
  const model::Object *object = suspect.object();
  if (!object || isApproximate(suspect))
    return std::nullopt;
  const model::LaunchTerms &terms = suspect.analysis.model->launch;
  const auto integers = integersBehind(suspect);
  if (Guess swapped = blameSwappedArguments(suspect, integers.getArrayRef()))
    return swapped;
  if (!hasRegularStrides(suspect, *suspect.item.obligation.access, suspect.atFault(object->bytes)))
    return std::nullopt;
  // The number of elements, of vectors, and along each axis.
  llvm::SmallSetVector<Term, 8> sizes;
  sizes.insert(floorDiv(object->bytes - object->start, Int(object->elementBytes)));
  sizes.insert(floorDiv(object->bytes - object->start, suspect.item.obligation.access->bytes));
  sizes.insert_range(object->shape);
  unsigned triesLeft = 8;
  for (const unsigned index : integers)
    for (const Term size : sizes) {
      const std::optional<Expr> wanted = asExpr(terms, size);
      if (!wanted || suspect.atFault(terms.scalars[index] - size) <= 0 || triesLeft == 0)
        continue;
      --triesLeft;
      launch::BoundLaunch launch = suspect.analysis.launch;
      launch::Argument &argument = launch.arguments[index];
      const Expr stated = std::exchange(argument.integer, *wanted);
      if (suspect.proves(launch, {}, keepsItsWork))
        return suspect.because("argument", "'" + argument.displayName + "' is " + toString(stated) +
                                               ", which is more than '" + object->displayName +
                                               "' holds; in range with " + toString(*wanted));
    }
  return std::nullopt;
}

Guess blameDimAtEdge(Suspect &suspect) {
  if (isApproximate(suspect))
    return std::nullopt;
  for (const auto &[name, size] : suspect.analysis.model->launch.dims) {
    // Dropping one of few values drops much of the work.
    constexpr Int fewest = 4;
    const Int value = suspect.atFault(size);
    const bool isLeast = value == size->range.lo;
    if (!size.isLeaf() || size->range.hi - size->range.lo + 1 < fewest ||
        (!isLeast && value != size->range.hi))
      continue;
    launch::BoundLaunch launch = suspect.analysis.launch;
    const Int next = isLeast ? value + 1 : value - 1;
    launch.assumptions.push_back(Expr::binary(isLeast ? Op::GreaterEqual : Op::LessEqual,
                                              Expr::named(name), Expr::of(next)));
    if (suspect.proves(launch, {}, staysReachable))
      return suspect.because("dim", "only " + name + " = " + toString(value) + " fails; in range " +
                                        (isLeast ? "from " : "up to ") + name + " = " +
                                        toString(next));
  }
  return std::nullopt;
}

Guess blameSize(Suspect &suspect) {
  if (!suspect.overrun() || !suspect.overrun()->bytes.isNumber() || suspect.excess() < 0)
    return std::nullopt;
  const model::Object &object = *suspect.overrun();
  model::KernelModel &model = *suspect.analysis.model;
  const auto concerns = [&](const Item &item) {
    return item.isAbout(effects::FaultKind::OutOfBounds) &&
           model.objects[*item.obligation.object].storage == object.storage;
  };
  Int enough = 0;
  for (const Item &item : suspect.analysis.items)
    if (item.verdict != report::Verdict::Proved && concerns(item)) {
      const model::Access &access = *item.obligation.access;
      const auto context = model.prover.under(item.guard());
      enough = std::max(enough, context->range(context->simplify(access.offset + access.bytes)).hi);
    }
  const Int unit = object.kind == model::Object::Kind::DynamicShared ? 1 : object.elementBytes;
  const auto provesWith = [&](Int count) {
    return suspect.provesEdited([&](Analysis &, Item &item) {
      if (!concerns(item))
        return;
      const model::Access &access = *item.obligation.access;
      item.obligation.sufficient = item.obligation.goal = both(
          nonNegative(access.offset), nonNegative(-access.offset - access.bytes + count * unit));
    });
  };
  // Far beyond the present size, it is the index that is wrong.
  const Int present = object.bytes->constant / unit;
  const Int most = std::min(ceilDiv(enough, unit), std::max<Int>(16 * present, 65536));
  if (!provesWith(most))
    return std::nullopt;
  const Int needed = provesWith(most - 1) ? lastSafe(most - 1, present, provesWith) : most;
  if (!isPlausibleSize(suspect, needed * unit))
    return std::nullopt;
  if (object.kind == model::Object::Kind::DynamicShared)
    return suspect.because("shared-size", "in range with " + toString(needed) +
                                              " bytes of dynamic shared memory instead of " +
                                              toString(present));
  const bool isView = object.start && !object.start.isNumber(0);
  return suspect.because(object.isShared() ? "shared-size" : "buffer-size",
                         std::string("in range if ") + (isView ? "the storage of '" : "'") +
                             object.displayName + "' has " + toString(needed) +
                             " elements instead of " + toString(present));
}

Guess blameArrayShape(Suspect &suspect) {
  const model::Object *array = suspect.overrun();
  if (!array || array->kind != model::Object::Kind::Shared || array->shape.size() < 2)
    return std::nullopt;
  std::vector<Int> needed;
  needed.reserve(array->shape.size());
  for (const Term size : array->shape)
    needed.push_back(size->constant);
  model::KernelModel &model = *suspect.analysis.model;
  for (const model::Access &access : model.accesses) {
    if (access.object != suspect.item.obligation.object)
      continue;
    const auto context = model.prover.under(access.point.guard);
    for (const Coordinate &coordinate : coordinatesOf(suspect, access)) {
      const term::Interval end = context->range(coordinate.index + coordinate.lanes);
      // Far beyond the present size, it is the index that is wrong.
      if (!coordinate.axis || context->range(coordinate.index).lo < 0 ||
          end.hi > 4 * coordinate.size->constant)
        return std::nullopt;
      needed[*coordinate.axis] = std::max(needed[*coordinate.axis], end.hi);
    }
  }
  const auto grow = [&](Analysis &, Item &item) {
    if (item.obligation.object == suspect.item.obligation.object &&
        (item.isAbout(effects::FaultKind::OutOfBounds) ||
         item.isAbout(effects::FaultKind::Subscript)))
      item.verdict = report::Verdict::Proved;
  };
  if (!suspect.provesEdited(grow))
    return std::nullopt;
  std::string shape;
  for (const Int size : needed)
    shape += "[" + toString(size) + "]";
  return suspect.because("shared-size",
                         "in range if '" + array->displayName + "' is declared " + shape);
}

} // namespace kcheck::verify

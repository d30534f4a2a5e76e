#include "analyzer/term/Rewrite.h"
#include "verify/TermsAsExprs.h"
#include "verify/causes/Causes.h"

namespace kcheck::verify {
namespace {

using launch::Expr;
using Op = Expr::Op;
using Status = solver::Decision::Status;

std::string showList(const std::vector<Expr> &exprs) {
  std::string text;
  for (const Expr &expr : exprs)
    text += (text.empty() ? "" : ", ") + toString(expr);
  return "[" + text + "]";
}

/// The last value from `safe` towards `unsafe` that passes the test.
Int lastSafe(Int safe, Int unsafe, llvm::function_ref<bool(Int)> isSafe) {
  while (magnitude(unsafe - safe) > 1) {
    const Int middle = safe + (unsafe - safe) / 2;
    (isSafe(middle) ? safe : unsafe) = middle;
  }
  return safe;
}

bool concerns(const Analysis &analysis, const Item &item, unsigned storage) {
  return item.isAbout(effects::FaultKind::OutOfBounds) &&
         analysis.model->objects[*item.obligation.object].storage == storage;
}

std::optional<Explanation> blameGrid(Suspect &suspect, unsigned axis) {
  const Term size = suspect.analysis.model->launch.grid[axis];
  launch::BoundLaunch launch = suspect.analysis.launch;
  const auto provesWith = [&](Int count) {
    (*launch.grid)[axis] = Expr::of(count);
    return suspect.proves(launch);
  };
  if (size.isNumber()) {
    // The witness is in the first block that faults, or near it.
    const Int failing = std::min<Int>(suspect.item.scenario->block[axis] + 1, size->constant);
    if (failing <= 1 || !(provesWith(failing - 1) ||
                          (provesWith(1) && provesWith(lastSafe(1, failing - 1, provesWith)))))
      return std::nullopt;
  } else {
    const std::optional<Expr> fewer = asExpr(suspect.analysis.model->launch, size - 1);
    if (!fewer || size->range.lo <= 1)
      return std::nullopt;
    (*launch.grid)[axis] = *fewer;
    if (!suspect.proves(launch))
      return std::nullopt;
  }
  if (!suspect.keepsItsWork(launch))
    return std::nullopt;
  return suspect.because("grid", std::string("the grid is too large; in range with gridDim.") +
                                     "xyz"[axis] + " = " + toString((*launch.grid)[axis]) +
                                     " instead of " +
                                     toString((*suspect.analysis.launch.grid)[axis]));
}

/// A tail: threads run past the end, but none of the first thread of a block in the first
/// iteration.
std::optional<Explanation> blameTail(Suspect &suspect) {
  if (suspect.analysis.session.resources.exhausted())
    return std::nullopt;
  Analysis guarded(suspect.analysis.session, suspect.analysis.launch);
  const model::KernelModel &model = *guarded.model;
  std::set<const llvm::Instruction *> sites;
  for (Item &item : guarded.items) {
    if (!item.isAbout(effects::FaultKind::OutOfBounds) ||
        guarded.solverFor(item).prove(item.guard(), item.obligation.sufficient))
      continue;
    const model::Access &access = *item.obligation.access;
    const Term size = model.objects[access.object].bytes;
    term::Terms first{item.guard()};
    for (const Term leaf : term::leavesOf(access.offset))
      if (leaf->roles == term::ThreadIndex || leaf->roles == term::Counter)
        first.push_back(isZero(leaf));
    if (first.size() == 1 ||
        !guarded.solverFor(item).prove(allOf(*size->store, first), lessThan(access.offset, size)))
      continue;
    item.obligation.narrower = lessEqual(access.offset + access.bytes, size);
    sites.insert(access.point.site);
  }
  if (!sites.contains(suspect.item.obligation.point.site) || !guarded.provesAll())
    return std::nullopt;
  const model::Object &object = *suspect.overrun();
  const std::string limit = toString(floorDiv(object.bytes - object.start, object.elementBytes));
  const size_t others = sites.size() - 1;
  return suspect.because(
      "tail-guard", "nothing stops the last threads at the end of '" + object.displayName +
                        "'; in range if this access is made only for indices below " + limit +
                        (others == 0 ? "" : ", and " + std::to_string(others) + " more likewise"));
}

bool overrunsEnd(const Suspect &suspect) {
  return suspect.overrun() && suspect.item.scenario &&
         (!suspect.item.fault || suspect.item.fault->byteOffset >= 0);
}

std::optional<launch::Range> safeValues(Suspect &suspect, unsigned argument,
                                        const term::Interval &possible) {
  launch::BoundLaunch launch = suspect.analysis.launch;
  const auto provesWith = [&](const Expr &lo, const Expr &hi) {
    launch.arguments[argument].buffer.values = {{lo, hi}};
    return suspect.proves(launch);
  };
  const Int start = provesWith(Expr::of(0), Expr::of(0)) ? 0 : 1;
  if (start == 1 && !provesWith(Expr::of(1), Expr::of(1)))
    return std::nullopt;

  // An index is most often meant for some axis of another buffer.
  std::optional<Expr> top;
  std::vector<Expr> tried;
  for (const launch::Argument &other : suspect.analysis.launch.arguments)
    for (const Expr &size : other.buffer.shape)
      if (!top && tried.size() < 8 && !llvm::is_contained(tried, size)) {
        tried.push_back(size);
        const Expr last = Expr::binary(Op::Sub, size, Expr::of(1));
        if (size != Expr::of(start) && provesWith(Expr::of(start), last) &&
            !provesWith(Expr::of(start), size))
          top = last;
      }
  const auto provesUpTo = [&](Int hi) { return provesWith(Expr::of(start), Expr::of(hi)); };
  if (!top && provesUpTo(possible.hi))
    top = Expr::of(possible.hi);
  if (!top) {
    // Most limits are small, and a wide range is the slowest to fail.
    const Int most = std::min(possible.hi, pow2(32));
    Int safe = start, next = 2;
    for (; next < most && provesUpTo(next); next *= next)
      safe = next;
    top = Expr::of(lastSafe(safe, std::min(next, most), provesUpTo));
  }
  // Python's negative indices.
  const Expr bottom = Expr::binary(Op::Sub, Expr::of(-1), *top);
  return launch::Range{possible.lo < 0 && provesWith(bottom, *top) ? bottom : Expr::of(start),
                       *top};
}

} // namespace

std::optional<Explanation> blameContents(Suspect &suspect) {
  const model::KernelModel &model = *suspect.analysis.model;
  // A range of integers says nothing useful about bit patterns that are read as floats.
  std::set<unsigned> tried;
  term::visit({suspect.item.obligation.goal, suspect.item.guard()}, [&](Term part) {
    if (part.is(term::Kind::Float) && term::FloatOp::of(part).code != term::FloatOp::Code::FromInt)
      for (const Term operand : part->operands)
        if (operand.is(term::Kind::Load))
          if (const auto argument = model.objects[model.tables[operand->constant].object].argument)
            tried.insert(*argument);
    return true;
  });
  for (const Term leaf : term::leavesOf({suspect.item.obligation.goal, suspect.item.guard()})) {
    if (!leaf.is(term::Kind::Load))
      continue;
    const model::Object &object = model.objects[model.tables[leaf->constant].object];
    if (!object.argument || !tried.insert(*object.argument).second)
      continue;
    using Kind = launch::ElementType::Kind;
    const launch::ElementType &element =
        suspect.analysis.launch.arguments[*object.argument].buffer.element;
    if (element.kind != Kind::Signed && element.kind != Kind::Unsigned)
      continue;
    const auto possible = element.kind == Kind::Signed
                              ? term::Interval::ofSigned(8 * element.bytes)
                              : term::Interval::ofUnsigned(8 * element.bytes);
    if (const auto range = safeValues(suspect, *object.argument, possible))
      return suspect.because("contents", "safe if '" + object.displayName + "' holds " +
                                             toString(range->min) + ".." + toString(range->max));
  }
  return std::nullopt;
}

std::optional<Explanation> blameStrides(Suspect &suspect) {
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

std::optional<Explanation> blameGridOrTail(Suspect &suspect) {
  if (!overrunsEnd(suspect) || suspect.analysis.session.resources.exhausted())
    return std::nullopt;
  const term::Terms leaves = term::leavesOf(suspect.item.obligation.access->offset);
  for (unsigned axis = 0; axis < 3; ++axis)
    if (llvm::is_contained(leaves, suspect.analysis.model->launch.blockIndex[axis]))
      if (auto found = blameGrid(suspect, axis))
        return found;
  return blameTail(suspect);
}

std::optional<Explanation> blameSize(Suspect &suspect) {
  if (!overrunsEnd(suspect) || !suspect.overrun()->bytes.isNumber() ||
      suspect.analysis.session.resources.exhausted())
    return std::nullopt;
  const model::Object &object = *suspect.overrun();
  Analysis larger(suspect.analysis.session, suspect.analysis.launch);
  Int enough = 0;
  for (const Item &item : larger.items)
    if (concerns(larger, item, object.storage)) {
      const model::Access &access = *item.obligation.access;
      const auto context = larger.model->prover.under(item.guard());
      enough = std::max(enough, context->range(context->simplify(access.offset + access.bytes)).hi);
    }
  const Int unit = object.kind == model::Object::Kind::DynamicShared ? 1 : object.elementBytes;
  const auto provesWith = [&](Int count) {
    for (Item &item : larger.items)
      if (concerns(larger, item, object.storage)) {
        const model::Access &access = *item.obligation.access;
        item.verdict = report::Verdict::Unknown;
        item.obligation.sufficient = item.obligation.goal = both(
            nonNegative(access.offset), nonNegative(-access.offset - access.bytes + count * unit));
      }
    return larger.provesAll();
  };
  // Far beyond the present size, it is the index that is wrong.
  const Int present = object.bytes->constant / unit;
  const Int most = std::min(ceilDiv(enough, unit), std::max<Int>(16 * present, 65536));
  if (!provesWith(most))
    return std::nullopt;
  const Int needed = provesWith(most - 1) ? lastSafe(most - 1, present, provesWith) : most;
  if (object.kind == model::Object::Kind::DynamicShared)
    return suspect.because("shared-size", "in range with " + toString(needed) +
                                              " bytes of dynamic shared memory instead of " +
                                              toString(present));
  return suspect.because(object.isShared() ? "shared-size" : "buffer-size",
                         "in range if '" + object.displayName + "' has " + toString(needed) +
                             " elements instead of " + toString(present));
}

} // namespace kcheck::verify

#include "analyzer/model/Coverage.h"
#include "analyzer/model/Views.h"
#include "analyzer/term/Digits.h"
#include "analyzer/term/Rewrite.h"
#include "checks/Check.h"

#include <llvm/ADT/SmallVectorExtras.h>

namespace kcheck::checks {
namespace {

using model::Object;
using Box = std::vector<std::pair<Int, Int>>;

Int volumeOf(const Box &box) {
  Int volume = 1;
  for (const auto &[least, greatest] : box)
    volume *= greatest - least + 1;
  return volume;
}

Box wholeOf(llvm::ArrayRef<Int> shape) {
  Box box;
  for (const Int size : shape)
    box.emplace_back(0, size - 1);
  return box;
}

std::string describe(const Fault &fault) {
  const Box &box = fault.detail.box, whole = wholeOf(fault.shape);
  const std::string name = "'" + fault.name + "'";
  if (fault.detail.elements == volumeOf(whole))
    return "no element of " + name + " is ever written";
  std::string ranges;
  for (const auto &[least, greatest] : box)
    ranges += (ranges.empty() ? "" : ", ") + toString(least) +
              (least == greatest ? "" : ".." + toString(greatest));
  if (fault.detail.elements != volumeOf(box))
    return toString(fault.detail.elements) + " of the " + toString(volumeOf(whole)) +
           " elements of " + name + " are never written, all within [" + ranges + "]";
  const auto span = [&](const std::string &noun, std::pair<Int, Int> range) {
    const auto [least, greatest] = range;
    return least == greatest ? noun + " " + toString(least) + " of " + name + " is never written"
                             : noun + "s " + toString(least) + " to " + toString(greatest) +
                                   " of " + name + " are never written";
  };
  if (box.size() == 1)
    return span("element", box[0]);
  if (box.size() == 2 && (box[0] == whole[0] || box[1] == whole[1]))
    return box[0] == whole[0] ? span("column", box[1]) : span("row", box[0]);
  return volumeOf(box) == 1 ? "element [" + ranges + "] of " + name + " is never written"
                            : "elements [" + ranges + "] of " + name + " are never written";
}

/// Proves of one launch, which an example gives, that no thread writes some elements.
class Holes {
public:
  Holes(model::KernelModel &model, const Object &view, const Example &example, Proves proves)
      : model(model), view(view), proves(proves), start(example(view.start)),
        shape(llvm::map_to_vector(view.shape, example)),
        strides(llvm::map_to_vector(view.strides, example)) {
    term::Terms sizes(llvm::make_second_range(model.launch.dims)), facts;
    llvm::copy_if(model.launch.scalars, std::back_inserter(sizes), [](Term t) { return bool(t); });
    for (const Term leaf : term::leavesOf(sizes)) {
      pinned.set(leaf, leaf.number(example(leaf)));
      facts.push_back(isZero(leaf - example(leaf)));
    }
    launch = both(allOf(model.store, facts), pinned(model.launch.running));
  }

  /// Tries the element at a byte, then the last and the first.
  std::optional<Fault> find(Int byte) {
    Box guess(shape.size()), last, first(shape.size());
    Int rest = floorDiv(byte - start, Int(view.elementBytes));
    for (const auto order = model::likelyOrder(view.strides);
         const size_t axis : llvm::reverse(order)) {
      const Int index =
          strides[axis] > 0 ? std::clamp<Int>(rest / strides[axis], 0, shape[axis] - 1) : 0;
      guess[axis] = {index, index};
      rest -= index * strides[axis];
    }
    for (const Int size : shape)
      last.emplace_back(size - 1, size - 1);
    for (Box box : {guess, last, first})
      if (isHole(box)) {
        widen(box);
        return Fault{.detail = {.box = box, .elements = volumeOf(box)}};
      }
    return std::nullopt;
  }

private:
  bool misses(const model::Access &write, Term target) {
    const Int bytes = view.elementBytes;
    const Term guard = both(launch, pinned(write.point.guard)), size = pinned(write.bytes);
    if (proofsLeft-- <= 0)
      return false;
    const auto context = model.prover.under(guard);
    const Term gap = context->simplify(
        pinned(wrapInto(write.offset, Interval::ofSigned(write.addressBits))) - target);
    if (!floorMod(gap, bytes).isNumber(0) || !size.isNumber() || size->constant % bytes != 0)
      return proves(guard, either(nonNegative(-gap - size), nonNegative(gap - bytes)));
    const Term lane = model::anyUpTo(model.store, size->constant / bytes - 1);
    return proves(guard, ~isZeroByDigits(*context, gap + lane * bytes));
  }

  bool isHole(const Box &box) {
    const Int bytes = view.elementBytes;
    Term target = model.store.number(start);
    for (const auto &[range, stride] : llvm::zip_equal(box, strides))
      target = target + (model::anyUpTo(model.store, range.second - range.first) + range.first) *
                            (stride * bytes);
    return model.gaps.empty() && llvm::all_of(model.accesses, [&](const model::Access &write) {
             if (write.kind == effects::AccessKind::Read ||
                 model.objects[write.object].storage != view.storage)
               return true;
             return misses(write, target);
           });
  }

  /// Moves each side outwards by bisection, trying the view's edge first.
  void widen(Box &box) {
    for (const auto &[range, size] : llvm::zip_equal(box, shape))
      for (auto [side, beyond] :
           {std::pair(&range.second, size), std::pair(&range.first, Int(-1))}) {
        Int known = *side;
        for (*side = beyond + (beyond < 0 ? 1 : -1); magnitude(beyond - known) > 1;
             *side = known + (beyond - known) / 2)
          (isHole(box) ? known : beyond) = *side;
        *side = known;
      }
  }

  model::KernelModel &model;
  const Object &view;
  Proves proves;
  const Int start;
  const llvm::SmallVector<Int> shape, strides;
  term::Substitution pinned;
  Term launch;
  int proofsLeft = 2'000;
};

void collectFor(model::KernelModel &model, unsigned index, Obligations &obligations) {
  const Object &view = model.objects[index];
  const std::string name = "'" + view.displayName + "'";
  const Term occupied = hasElements(view);
  Obligation started =
      launchObligation(model, {}, "some block writes " + name, [name](const Example &) {
        return "the grid is empty, so no element of " + name + " is ever written";
      });
  started.goal = std::exchange(started.point.guard, occupied);
  started.object = index;
  obligations.open.push_back(std::move(started));

  const std::vector<model::WriteFamily> families =
      familiesOf(model, view.storage, model.accesses.size());
  Int unit = view.elementBytes;
  for (const model::WriteFamily &family : families)
    unit = gcd(unit, family.first->bytes.isNumber() ? family.first->bytes->constant : unit);
  const model::Runs runs(model, view);
  term::Terms conditions{occupied};
  const auto below = [&](Term count) {
    const Term variable = model::anyUpTo(model.store, count->range.hi - 1);
    conditions.push_back(lessThan(variable, count));
    return variable;
  };
  Term target = runs.begin + below(floorDiv(runs.bytes, unit)) * unit;
  for (const auto &[size, stride] : runs.axes)
    target = target + below(size) * stride;
  const Term guard = allOf(model.store, conditions);

  constexpr size_t mostSearched = 32;
  term::Terms ways;
  for (const auto &family :
       llvm::ArrayRef(families).take_front(obligations.isSearch ? mostSearched : ~0U))
    llvm::append_range(ways, waysToWrite(model, family, {}, target, unit));
  if (ways.size() > 1 &&
      llvm::any_of(ways, [&](Term way) { return model.prover.proves(guard, way); })) {
    ++obligations.plainlyTrue;
    return;
  }
  obligations.open.push_back({
      .evidence = Obligation::Evidence::Replay,
      .point = {nullptr, guard},
      .goal = anyOf(model.store, ways),
      .claim = "every element of " + name + " is written",
      .object = index,
      .demonstrate =
          [&model, &view, target](const Example &example, Proves proves) {
            return Holes(model, view, example, proves).find(example(target));
          },
  });
}

void collect(model::KernelModel &model, Obligations &obligations) {
  for (const auto &[index, object] : llvm::enumerate(model.objects.all()))
    if (object.kind == Object::Kind::Buffer &&
        model.launch.launch.arguments[*object.argument].buffer.role == launch::Role::Output)
      collectFor(model, index, obligations);
}

} // namespace

extern const Check checkUnwrittenOutput{
    .name = "unwritten-output",
    .summary = "No thread writes some element of a buffer whose role is output.",
    .advice = R"(Searched in every run; --checks unwritten-output demands its proof.
    --shape out=1000 --role out=output --grid 1000/256 --block 256
The element keeps what the allocator left there. Round the grid up, loop over the rest,
or write a zero where the kernel skips its work.)",
    .collect = collect,
    .kind = FaultKind::UnwrittenOutput,
    .describe = describe,
    .isSearched = true,
    .rank = 12,
};

} // namespace kcheck::checks

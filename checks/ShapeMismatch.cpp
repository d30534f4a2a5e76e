#include "analyzer/model/Views.h"
#include "analyzer/term/Rewrite.h"
#include "checks/Check.h"

#include <llvm/ADT/SmallVectorExtras.h>

namespace kcheck::checks {
namespace {

using model::Object;

/// 256 TiB: far above any device's memory, and below a stray pointer that is taken for a size.
constexpr Int largestStorage = pow2(48);

std::string showList(const Example &example, const std::vector<Term> &terms) {
  return show(llvm::map_to_vector(terms, example));
}

/// No two elements meet if each stride steps over all that the smaller ones span.
Term stridesNest(term::Store &store, const Object &view) {

  term::Terms conditions;
  Term span = store.number(0);
  for (const size_t axis : model::likelyOrder(view.strides)) {
    const Term step = maximum(view.strides[axis], -view.strides[axis]), last = view.shape[axis] - 1;
    conditions.push_back(either(lessThan(span, step), nonNegative(-last)));
    span = span + step * last;
  }
  return allOf(store, conditions);
}

/// Two different indices that lead to one element.
Term overlapsItself(term::Store &store, const Object &view) {
  term::Terms conditions, moved;
  Term distance = store.number(0);
  for (const auto &[size, stride] : llvm::zip_equal(view.shape, view.strides)) {
    const Int most = std::clamp<Int>(size->range.hi - 1, 0, largestStorage);
    const Term step = store.variable("step", term::Arbitrary, {-most, most});
    conditions.push_back(both(lessThan(step, size), lessThan(-step, size)));
    moved.push_back(~isZero(step));
    distance = distance + step * stride;
  }
  return allOf(store, {allOf(store, conditions), anyOf(store, moved), isZero(distance)});
}

/// The launches in which a thread may write through an object. Atomic updates of a broadcast view
/// are how its gradient is summed, so they do not count.
Term mayWrite(model::KernelModel &model, unsigned index) {
  term::Terms ways;
  for (const model::Access &access : model.accesses)
    if (access.object == index && access.kind == effects::AccessKind::Write) {
      term::Terms conditions = conjuncts(access.point.guard);
      llvm::erase_if(conditions, [](Term part) { return !part.isLaunchConstant(); });
      ways.push_back(allOf(model.store, conditions));
    }
  return anyOf(model.store, ways);
}

void collectFor(model::KernelModel &model, unsigned index, Obligations &obligations) {
  const Object &view = model.objects[index];
  const launch::Buffer &buffer = model.launch.launch.arguments[*view.argument].buffer;
  const std::string name = "'" + view.displayName + "'";
  const auto require = [&](Term goal, const std::string &claim,
                           const auto &describe) -> Obligation & {
    Obligation &added =
        obligations.open.emplace_back(launchObligation(model, goal, claim, describe));
    added.object = index;
    return added;
  };
  const auto layout = [&view, name](const Example &example) {
    return name + " with shape " + showList(example, view.shape) + " and strides " +
           showList(example, view.strides);
  };

  term::Terms sizes;
  for (const Term size : view.shape)
    sizes.push_back(nonNegative(size));
  const Term sane = allOf(model.store, sizes);
  require(sane, "no size of " + name + " is negative", [&view, name](const Example &example) {
    return name + " has a negative size: " + showList(example, view.shape);
  });
  require(inRange(view.bytes, {0, largestStorage}), "a device can hold " + name,
          [&view, name](const Example &example) {
            return "the storage of " + name + " takes " + show(example, view.bytes) +
                   " bytes, which no device can provide";
          })
      .narrower = sane;
  if (!buffer.hasShape)
    return;

  const Term occupied = hasElements(view);
  if (buffer.hasStatedStorage || buffer.hasStrides || !view.start.isNumber(0)) {
    const auto [begin, end] = view.span();
    Obligation &inside =
        require(both(nonNegative(begin), lessEqual(end, view.bytes)),
                name + " lies within its storage", [&view, layout](const Example &example) {
                  return layout(example) + ", at byte " + show(example, view.start) +
                         ", reaches outside its storage of " + show(example, view.bytes) + " bytes";
                });
    inside.point.guard = both(inside.point.guard, occupied);
  }
  if (!buffer.hasStrides)
    return;
  // An address that has been an integer is taken for one of the storage's owner.
  for (const unsigned through : std::set{index, view.isExposed ? view.storage : index}) {
    const Term written = mayWrite(model, through);
    if (written.isFalse())
      continue;
    Obligation &apart =
        require(~overlapsItself(model.store, view), name + " does not overlap itself",
                [layout](const Example &example) {
                  return layout(example) + " overlaps itself, and is written";
                });
    apart.point.guard = allOf(model.store, {apart.point.guard, occupied, written});
    if (through != index) {
      apart.evidence = Obligation::Evidence::None;
      apart.reason = reason::untracedPointer;
      apart.claim = name + " overlaps itself, and may be written through an integer address";
    }
    apart.sufficient = stridesNest(model.store, view);
  }
}

void collect(model::KernelModel &model, Obligations &obligations) {
  for (const auto &[index, object] : llvm::enumerate(model.objects.all()))
    if (object.kind == Object::Kind::Buffer)
      collectFor(model, index, obligations);
}

} // namespace

extern const Check checkShapeMismatch{
    .name = "shape-mismatch",
    .summary = "A tensor's description cannot be right.",
    .advice = R"(A size is negative or too large for any device, a view does not fit its storage, or
the strides of a written tensor send two elements to one address.

    --shape out=4,8 --stride out=4,1    # the rows overlap

Look at the host code that computes the sizes and strides.)",
    .collect = collect,
    .onByDefault = true,
    .rank = 9,
};

} // namespace kcheck::checks

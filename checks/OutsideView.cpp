#include "analyzer/launch/Storage.h"
#include "analyzer/model/Views.h"
#include "checks/Check.h"

#include <map>

namespace kcheck::checks {
namespace {

using model::Object;

std::string describe(const Fault &fault) {
  return nameAccess(fault) + " at " + nameIndices(fault) +
         ", inside its storage but outside its view of shape " + show(fault.shape) +
         (fault.strides == std::vector<Int>{1} ? "" : " and strides " + show(fault.strides));
}

/// Nothing if every byte of the storage is in the view, or if there is no view.
std::optional<model::Runs> runsOf(model::KernelModel &model, const Object &view) {
  if (view.kind != Object::Kind::Buffer)
    return std::nullopt;
  const launch::Buffer &buffer = model.launch.launch.arguments[*view.argument].buffer;
  if (!buffer.hasShape || (!buffer.hasStatedStorage && view.start.isNumber(0) &&
                           (!buffer.hasStrides || launch::isDense(buffer))))
    return std::nullopt;
  model::Runs runs(model, view);
  if (runs.axes.empty() && runs.begin.isNumber(0) && runs.bytes == view.bytes &&
      hasElements(view).isTrue())
    return std::nullopt;
  return runs;
}

void collectFor(model::KernelModel &model, const model::Access &access, unsigned index,
                const model::Runs &runs, Obligations &obligations) {
  const Object &view = model.objects[index];
  const Term guard = access.point.guard;
  const Term offset = model.prover.under(guard)->simplify(
      wrapInto(access.offset, Interval::ofSigned(access.addressBits)));
  const auto holds = [&](Term first, Term bytes) {
    return anyOf(model.store, runs.waysToHold(first, bytes));
  };
  const Term one = model.store.number(1);
  const Term inView =
      both(hasElements(view), effects::accessesOf(*access.point.site)[access.index].collective
                                  ? both(holds(offset, one), holds(offset + access.bytes - 1, one))
                                  : holds(offset, access.bytes));
  obligations.open.push_back({
      .evidence = Obligation::Evidence::Replay,
      .point = access.point,
      .goal = inView,
      .claim = "the " + nameAccess(model, access) + " stays in the view '" + view.displayName + "'",
      .object = index,
      .access = &access,
      // What lies beyond the storage is out of bounds.
      .narrower = both(nonNegative(offset), lessEqual(offset + access.bytes, view.bytes)),
      .hint = "if the kernel may address the whole storage, describe that, or pass "
              "--checks -outside-view",
  });
}

void collect(model::KernelModel &model, Obligations &obligations) {
  std::map<unsigned, model::Runs> partial;
  for (const auto &[index, object] : llvm::enumerate(model.objects.all()))
    if (std::optional<model::Runs> runs = runsOf(model, object))
      partial.emplace(index, std::move(*runs));
  if (partial.empty())
    return;
  for (const model::Access &access : model.accesses)
    for (const unsigned index : viewsBehind(model, access))
      if (const auto runs = partial.find(index); runs != partial.end())
        collectFor(model, access, index, runs->second, obligations);
}

} // namespace

extern const Check checkOutsideView{
    .name = "outside-view",
    .summary = "An access is inside a buffer's storage, but to no element of its view.",
    .advice = R"(Nothing crashes: the kernel reads or overwrites a neighbouring tensor, or padding.
    --shape x=4,8 --stride x=16,1
    x[row * 8 + column]    // the rows are 16 apart
Pass the kernel its strides, or make the tensor contiguous. If it is meant to address
the whole storage, describe the buffer by its bytes alone.)",
    .collect = collect,
    .kind = FaultKind::OutsideView,
    .describe = describe,
    .onByDefault = true,
    .rank = 10,
};

} // namespace kcheck::checks

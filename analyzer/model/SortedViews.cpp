#include "analyzer/model/SortedViews.h"

#include "analyzer/term/Floats.h"
#include "analyzer/term/Rewrite.h"

namespace kcheck::model {
namespace {

using term::FloatFormat;
using term::FloatOrder;

Term isInOrder(const launch::ElementType &element, Term first, Term second) {
  if (element.kind != launch::ElementType::Kind::Float)
    return lessEqual(first, second);
  const FloatFormat format = element.bytes == 8       ? FloatFormat::Double
                             : element.bytes == 4     ? FloatFormat::Single
                             : element.name == "bf16" ? FloatFormat::BFloat
                                                      : FloatFormat::Half;
  return either(floatCompare(FloatOrder::Less | FloatOrder::Equal, format, first, second),
                floatCompare(FloatOrder::Unordered, format, second, second));
}

} // namespace

Term orderOfLoads(KernelModel &model, Term a, Term b) try {
  const Table &table = model.tables[static_cast<size_t>(a->constant)];
  if (!table.view || !table.view->stated->isSorted)
    return model.store.truth(true);
  const launch::Buffer &buffer = *table.view->stated;
  const auto valueOf = [&](Term load) {
    term::Substitution substitute;
    substitute.set(table.raw, load);
    return substitute(table.value);
  };
  const Term pitch = model.launch.integer(buffer.rowPitch);
  const auto rowOf = [&](Term load) {
    return floorDiv(floorDiv(load[0] - table.view->start, buffer.element.bytes),
                    maximum(pitch, -pitch));
  };
  const Term apart = ~equal(rowOf(a), rowOf(b));
  const auto fact = [&](Term first, Term second) {
    return anyOf(model.store, {apart, lessThan(second[0], first[0]),
                               isInOrder(buffer.element, valueOf(first), valueOf(second))});
  };
  return both(fact(a, b), fact(b, a));
} catch (const IntOverflow &) {
  return model.store.truth(true);
}

} // namespace kcheck::model

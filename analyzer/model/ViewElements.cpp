#include "analyzer/model/ViewElements.h"

#include "analyzer/launch/Storage.h"
#include "analyzer/term/Polynomial.h"

#include <llvm/ADT/STLExtras.h>

namespace kcheck::model {

std::pair<Term, Term> spanOf(const View &view) {
  return Object{.start = view.start,
                .elementBytes = view.stated->element.bytes,
                .shape = view.shape,
                .strides = view.strides}
      .span();
}

Term belongsTo(const View &view, Term storageBytes, Term offset) {
  const launch::Buffer &buffer = *view.stated;
  if (!buffer.hasShape)
    return view.start.isNumber(0) ? offset->store->truth(true) : lessEqual(view.start, offset);
  const Int size = buffer.element.bytes;
  const auto [begin, end] = spanOf(view);
  const bool hasGaps = buffer.hasStrides && !launch::isDense(buffer);
  Terms conditions;
  if (!begin.isNumber(0))
    conditions.push_back(lessEqual(begin, offset));
  if (buffer.hasStatedStorage && end != storageBytes)
    conditions.push_back(lessThan(offset, end));
  if (buffer.hasStatedStorage)
    for (const Term extent : view.shape)
      conditions.push_back(nonNegative(extent - 1));
  if (hasGaps) {
    // The position must come apart into one index for each axis, the widest first.
    llvm::SmallVector<std::pair<Term, Term>> axes;
    for (const auto &[extent, stride] : llvm::zip_equal(view.shape, view.strides))
      if (!extent.isNumber(1) && !stride.isNumber(0))
        axes.emplace_back(extent, maximum(maximum(stride, -stride), stride.number(1)));
    llvm::sort(axes, [](auto a, auto b) { return a.second->range.hi > b.second->range.hi; });
    Term rest = floorDiv(offset - begin, size);
    for (const auto &[extent, step] : axes) {
      conditions.push_back(lessThan(floorDiv(rest, step), extent));
      rest = floorMod(rest, step);
    }
    conditions.push_back(isZero(rest));
    for (const Term stride : view.strides)
      if (!stride.isNumber())
        conditions.push_back(~isZero(stride));
  }
  return allOf(*offset->store, conditions);
}

bool spellsIndices(Machine &machine, const View &view, Term offset) {
  if (!view.stated->hasStrides ||
      llvm::all_of(view.strides, [](Term stride) { return stride.isNumber(); }))
    return false;
  Term rest = floorDiv(offset - view.start, view.stated->element.bytes);
  Terms conditions;
  Term contiguous = offset.number(1);
  for (const auto &[extent, stride] : llvm::zip_equal(view.shape, view.strides)) {
    term::Polynomial index(*offset->store);
    if (stride.isNumber(1))
      contiguous = extent;
    else if (!stride.isNumber())
      for (const auto &[coefficient, monomial] : term::Polynomial(rest).summands)
        if (const Term quotient = term::divideMonomial(monomial, stride))
          index.add(quotient, coefficient);
    conditions.append({nonNegative(index.term()), lessThan(index.term(), extent)});
    rest = rest - index.term() * stride;
  }
  conditions.append({nonNegative(rest), lessThan(rest, contiguous)});
  return machine.surely(allOf(*offset->store, conditions));
}

} // namespace kcheck::model

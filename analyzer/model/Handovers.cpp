#include "analyzer/model/Handovers.h"

#include "analyzer/term/Rewrite.h"

#include <llvm/IR/DataLayout.h>
#include <llvm/IR/Instruction.h>

namespace kcheck::model {

void Handovers::add(Term value, const ValueBounds &bounds, Handover handover) {
  if (bounds.range.hi - bounds.range.lo >= pow2(handover.width))
    return;
  handover.least = bounds.range.lo;
  handover.step = std::max<Int>(bounds.congruence.modulus, 1);
  handover.residue = kcheck::floorMod(bounds.congruence.residue, handover.step);
  for (const Term leaf : leavesOf(value))
    if (leaf->roles == term::Approximation)
      byVariable[leaf] = handover;
}

Terms wordsOf(const KernelModel &model, size_t write, unsigned width) {
  const Access &store = model.accesses[write];
  if (const auto copy = model.handovers->copied.find({write, width});
      copy != model.handovers->copied.end())
    return copy->second;
  const Int bytes = width / 8;
  if (store.stored.empty() || !store.bytes.isNumber() || store.bytes->constant % bytes != 0 ||
      !floorMod(store.offset, bytes).isNumber(0))
    return {};
  // A struct's fields, a vector's lanes, or a bool as its byte.
  llvm::Type *type = store.point.site->getOperand(0)->getType();
  const llvm::DataLayout &layout = store.point.site->getDataLayout();
  Terms words(store.bytes->constant / bytes, store.bytes.number(0));
  Int at = 0;
  for (const auto &[field, value] : llvm::zip_equal(fieldsOf(type, layout), store.stored)) {
    const Int size = layout.getTypeStoreSize(field.type).getFixedValue();
    if (field.offset != at || size > 8 || at % std::min(size, bytes) != 0 ||
        !std::has_single_bit(uint64_t(size)) ||
        !(layout.typeSizeEqualsStoreSize(field.type) || type->isIntegerTy(1)))
      return {};
    for (Int part = 0; part < size; part += bytes) {
      Term &word = words[(at + part) / bytes];
      const Int filled = pow2(8 * (at % bytes));
      word = floorMod(word, filled) + floorDiv(value, pow2(8 * part)) * filled;
    }
    at += size;
  }
  if (at != store.bytes->constant)
    return {};
  return words;
}

} // namespace kcheck::model

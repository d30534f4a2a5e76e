#include "checks/Check.h"

#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/Instructions.h>

namespace kcheck::checks {
namespace {

std::string describe(const Fault &fault) {
  const std::string what = nameAccess(fault);
  if (fault.isNull)
    return fault.name.empty() ? what : what + ", which is a null pointer";

  const std::string where = nameIndices(fault);
  if (fault.byteOffset < 0)
    return what + " at " + where + ", before its start";
  const Int count = fault.indexAt(fault.objectBytes);
  return what + " at " + where + ", past the end of its " + toString(count) +
         (fault.elementBytes == 1 && fault.shape.empty() ? " byte" : " element") +
         (count == 1 ? "" : "s");
}

/// An index of 64 bits is known modulo 2^64, and so its offset modulo 2^64 times the size of an
/// element. The hardware drops these further bits, but an index that needs them is out of range.
unsigned bitsBeyondAddress(const model::Access &access) {
  constexpr unsigned most = 16;
  unsigned bits = most;
  llvm::SmallVector<const llvm::Value *> pending{
      effects::accessesOf(*access.point.site)[access.index].pointer};
  llvm::SmallPtrSet<const llvm::Value *, 8> seen;
  while (!pending.empty()) {
    const auto *source = llvm::dyn_cast<llvm::Instruction>(pending.pop_back_val());
    if (!source || llvm::isa<llvm::AllocaInst>(source) || !seen.insert(source).second)
      continue;
    if (const auto *element = llvm::dyn_cast<llvm::GetElementPtrInst>(source);
        element && element->isInBounds()) {
      for (auto step = gep_type_begin(element); step != gep_type_end(element); ++step)
        if (!llvm::isa<llvm::Constant>(step.getOperand()))
          bits = std::min<unsigned>(
              bits, std::countr_zero(
                        step.getSequentialElementStride(source->getDataLayout()).getFixedValue()));
    } else if (!llvm::isa<llvm::AddrSpaceCastInst, llvm::SelectInst>(source)) {
      return 0;
    }
    llvm::copy_if(source->operand_values(), std::back_inserter(pending),
                  [](const llvm::Value *operand) { return operand->getType()->isPointerTy(); });
  }
  return bits;
}

void collect(model::KernelModel &model, Obligations &obligations) {
  for (const model::Access &access : model.accesses) {
    const Term size = model.objects[access.object].bytes;
    const auto inside = [&](Term offset) {
      return both(nonNegative(offset), lessEqual(offset + access.bytes, size));
    };
    const bool mayWrap =
        access.addressBits == 64 && !access.offset->range.within(Interval::ofSigned(64));
    const unsigned beyond = mayWrap ? bitsBeyondAddress(access) : 0;
    obligations.open.push_back({
        .evidence = Obligation::Evidence::Replay,
        .point = access.point,
        .goal = inside(wrapInto(access.offset, Interval::ofSigned(access.addressBits + beyond))),
        .claim = "the " + nameAccess(model, access) + " stays in range",
        .object = access.object,
        .access = &access,
        // An offset that is in range has not wrapped.
        .sufficient =
            size->range.hi < pow2(access.addressBits - 1)
                ? inside(access.offset)
                : both(inside(access.offset), nonNegative(-size + pow2(access.addressBits - 1))),
        .hint = beyond != 0 && (access.offset->roles & term::Approximation) == 0
                    ? "the index may be so large that its offset in bytes wraps round at 2^64"
                    : "",
    });
  }
  obligations.assumptions.emplace_back(
      "each buffer is as large as the launch says, overlaps only its aliases, and only this "
      "kernel writes to it while it runs");
}

} // namespace

extern const Check checkOutOfBounds{
    .name = "out-of-bounds",
    .summary = "An access touches a byte outside its object.",
    .advice =
        R"(Covers loads, stores, atomics and copies in global, shared, local and constant memory.
The object is the whole storage or variable; see also inner-subscript and outside-view.
Computing a stray pointer that is never used is no fault.

    if (i <= n) out[i] = 0;    // thread n writes one element too far

Mend the guard, the grid or the buffer's size. If the index is loaded from another
buffer, say what that buffer holds with --values.)",
    .collect = collect,
    .kind = FaultKind::OutOfBounds,
    .describe = describe,
    .onByDefault = true,
    .rank = 1,
};

} // namespace kcheck::checks

#include "analyzer/model/Machine.h"

#include "analyzer/model/LoweredKernel.h"
#include "analyzer/term/Rewrite.h"

#include <llvm/IR/DataLayout.h>

namespace kcheck::model {
namespace {

void appendFields(llvm::Type *type, uint64_t offset, const llvm::DataLayout &layout,
                  llvm::SmallVectorImpl<Field> &fields) {
  if (auto *record = llvm::dyn_cast<llvm::StructType>(type)) {
    for (unsigned i = 0; i < record->getNumElements(); ++i)
      appendFields(record->getElementType(i),
                   offset + layout.getStructLayout(record)->getElementOffset(i), layout, fields);
  } else if (auto *array = llvm::dyn_cast<llvm::ArrayType>(type)) {
    for (uint64_t i = 0; i < array->getNumElements(); ++i)
      appendFields(array->getElementType(),
                   offset + i * layout.getTypeAllocSize(array->getElementType()), layout, fields);
  } else if (auto *vector = llvm::dyn_cast<llvm::FixedVectorType>(type)) {
    llvm::Type *element = vector->getElementType();
    for (uint64_t i = 0; i < vector->getNumElements(); ++i)
      fields.push_back({element, offset + i * layout.getTypeSizeInBits(element) / 8});
  } else if (type->isSized()) {
    fields.push_back({type, offset});
  }
}

} // namespace

llvm::SmallVector<Field, 4> fieldsOf(llvm::Type *type, const llvm::DataLayout &layout) {
  llvm::SmallVector<Field, 4> fields;
  appendFields(type, 0, layout, fields);
  return fields;
}

std::optional<term::FloatFormat> floatFormatOf(const llvm::Type *type) {
  switch (type->getScalarType()->getTypeID()) {
  case llvm::Type::HalfTyID: return term::FloatFormat::Half;
  case llvm::Type::BFloatTyID: return term::FloatFormat::BFloat;
  case llvm::Type::FloatTyID: return term::FloatFormat::Single;
  case llvm::Type::DoubleTyID: return term::FloatFormat::Double;
  default: return std::nullopt;
  }
}

Machine::Machine(KernelModel &model, const ModelOptions &options)
    : model(model), options(options), store(model.store),
      layout(model.kernel.function.getDataLayout()), flow(model.store),
      point{.guard = model.store.truth(true), .reach = model.store.truth(true)} {}

void Machine::moveTo(Term guard) {
  if (guard != point.guard)
    context.reset();
  point.guard = guard;
}

Interval Machine::range(Term value) {
  if (value.isNumber())
    return value->range;
  if (!context)
    context = model.prover.under(point.guard);
  return context->range(value);
}

bool Machine::surely(Term condition) { return model.prover.provesByRanges(point.guard, condition); }

unsigned Machine::widthOf(const llvm::Type *type) const {
  const unsigned width = layout.getTypeSizeInBits(type->getScalarType());
  return options.repairs.wide && type->isIntOrIntVectorTy(32) ? 64 : width;
}

Term Machine::wrap(Term bits, const Interval &wanted) {
  bits = toInteger(bits);
  return bits->range.within(wanted) || range(bits).within(wanted) ? bits : wrapInto(bits, wanted);
}

Term Machine::compare(llvm::CmpInst::Predicate predicate, Term a, Term b, unsigned width) {
  using Cmp = llvm::CmpInst;
  a = toInteger(a);
  b = toInteger(b);
  const auto fits = [&](Term value, const Interval &wanted) {
    return value->range.within(wanted) || range(value).within(wanted);
  };
  switch (predicate) {
  case Cmp::ICMP_EQ:
    if (fits(a - b, {1 - pow2(width), pow2(width) - 1}))
      return equal(a, b);
    return equal(asSigned(a, width), asSigned(b, width));
  case Cmp::ICMP_SLT: return lessThan(asSigned(a, width), asSigned(b, width));
  case Cmp::ICMP_ULT:
  case Cmp::ICMP_ULE: {
    const Int margin = predicate == Cmp::ICMP_ULT ? 1 : 0;
    // The idiom for `0 <= a && a < b`.
    if (!fits(a, Interval::ofUnsigned(width)) && fits(a, Interval::ofSigned(width)) &&
        fits(b, Interval::ofUnsigned(width - 1)))
      return both(nonNegative(a), nonNegative(b - a - margin));
    if (!fits(b, Interval::ofUnsigned(width)) && fits(b, Interval::ofSigned(width)) &&
        fits(a, Interval::ofUnsigned(width - 1)))
      return either(~nonNegative(b), nonNegative(b - a - margin));
    return nonNegative(asUnsigned(b, width) - asUnsigned(a, width) - margin);
  }
  case Cmp::ICMP_UGT:
  case Cmp::ICMP_UGE:
  case Cmp::ICMP_SGT: return compare(Cmp::getSwappedPredicate(predicate), b, a, width);
  default: return ~compare(Cmp::getInversePredicate(predicate), a, b, width);
  }
}

Term Machine::toInteger(Term bits) {
  return bits.isTruthValue() ? select(bits, store.number(1), store.number(0)) : bits;
}

Term Machine::toType(Term bits, const llvm::Type *type) {
  return type->isIntOrIntVectorTy(1) && !bits.isTruthValue() ? ~isZero(asUnsigned(bits, 1)) : bits;
}

Cell Machine::choose(Term condition, const Cell &a, const Cell &b) {
  const unsigned taint =
      a.taint == b.taint ? a.taint
                         : flow.join(flow.when(condition, a.taint), flow.when(~condition, b.taint));
  return {select(condition, a.bits, b.bits),
          a.object ? select(condition, a.object, b.object) : Term(), taint};
}

Cell Machine::cellOf(llvm::Type *type, llvm::function_ref<Term(const Interval &)> makeVariable) {
  if (type->isIntegerTy(1))
    return {nonNegative(makeVariable({0, 1}) - 1)};
  // Wider integers are never looked into, so their range does not matter.
  const unsigned width = std::min<uint64_t>(layout.getTypeSizeInBits(type), 64);
  if (type->isFloatingPointTy())
    return {makeVariable(Interval::ofUnsigned(width))};
  return {makeVariable(Interval::ofSigned(width)),
          type->isPointerTy() ? store.number(Objects::untraced) : Term()};
}

Cell Machine::arbitrary(llvm::Type *type) {
  return cellOf(type, [&](const Interval &values) {
    const Term variable = store.variable("any", term::Arbitrary, values);
    model.approximations[variable] = {point.site, "an uninitialised or undefined value",
                                      reason::unmodelledValue};
    return variable;
  });
}

Cell Machine::approximate(llvm::Type *type, const std::string &what, Reason why) {
  return cellOf(type, [&](const Interval &values) { return approximate(values, what, why); });
}

Term Machine::approximate(const Interval &values, const std::string &what, Reason why) {
  const Term variable =
      store.variable("v" + std::to_string(store.variableCount()), term::Approximation, values);
  model.approximations[variable] = {point.site, what, why};
  return variable;
}

bool Machine::isUniform(Term value, llvm::ArrayRef<Term> given) const {
  return model::isUniform(model, value, point.iteration, given);
}

void Machine::markUniform(Term value) {
  for (const Term leaf : leavesOf(value))
    model.uniform[leaf] = point.iteration;
}

unsigned Machine::hazard(Hazard::Kind kind, Term value, unsigned width, unsigned operandTaint) {
  if (probing)
    return 0;
  const auto harmless = [&](const Interval &values) {
    return kind == Hazard::Kind::Overflow ? values.within(Interval::ofSigned(width))
                                          : !values.contains(0);
  };
  if (harmless(value->range) || harmless(range(value))) {
    ++model.plainlySafe[static_cast<size_t>(kind)];
    return operandTaint;
  }
  const unsigned node = flow.source(operandTaint);
  model.hazards.push_back({kind, point, {}, value, width, node});
  return node;
}

void Machine::gap(Term condition, Reason why, std::string message, std::string hint) {
  model.gaps.push_back({{point.site, both(point.guard, condition), point.iteration},
                        why,
                        std::move(message),
                        std::move(hint)});
}

} // namespace kcheck::model

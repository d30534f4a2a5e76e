#include "verify/causes/AddressParts.h"

#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/IntrinsicInst.h>

namespace kcheck::verify {
namespace {

using llvm::Instruction;

/// Null unless it is the same for all threads.
Term fixedValue(const Trace &trace, const llvm::Value &value) {
  const Term term = trace.termOf(value);
  return term && term.isLaunchConstant() && !term.isTruthValue() ? term : Term();
}

bool isMinimum(const Instruction &instruction) {
  const auto *call = llvm::dyn_cast<llvm::MinMaxIntrinsic>(&instruction);
  return call && call->isMin();
}

} // namespace

const Instruction &AddressParts::Part::instruction() const {
  return *llvm::cast<Instruction>(operand->getUser());
}

bool AddressParts::Part::isAdvance() const {
  const Instruction &sum = instruction();
  return (llvm::isa<llvm::GetElementPtrInst>(sum) || sum.getOpcode() == Instruction::Add) &&
         llvm::any_of(sum.operands(), [&](const llvm::Value *other) {
           const auto *carried = llvm::dyn_cast<llvm::PHINode>(other);
           return carried && llvm::is_contained(carried->incoming_values(), &sum);
         });
}

void AddressParts::add(const Trace &trace, const llvm::Value &pointer, Term one) {
  descend(trace, pointer, one);
}

void AddressParts::descendSummand(const Trace &trace, const llvm::Use &operand, Term scale) {
  const Term value = fixedValue(trace, *operand);
  if (!value)
    descend(trace, *operand, scale);
  else if (const Part part{&operand, value, scale}; !value.isNumber(0))
    (part.isAdvance() ? strides : offsets).push_back(part);
}

void AddressParts::descendProduct(const Trace &trace, const Instruction &product, Term scale) {
  const bool isShift = product.getOpcode() == Instruction::Shl;
  for (const unsigned side : {1, 0}) {
    const Term value = fixedValue(trace, *product.getOperand(side));
    if (!value || (isShift && side == 0))
      continue;
    const Term factor = isShift ? powerOfTwo(value) : value;
    strides.push_back({&product.getOperandUse(side), factor, scale});
    return descend(trace, *product.getOperand(1 - side), scale * factor);
  }
}

void AddressParts::descend(const Trace &trace, const llvm::Value &value, Term scale) {
  const auto *instruction = llvm::dyn_cast<Instruction>(&value);
  if (!instruction || !visited.insert(instruction).second)
    return;
  if (const auto *element = llvm::dyn_cast<llvm::GetElementPtrInst>(instruction)) {
    descend(trace, *element->getPointerOperand(), scale);
    const llvm::Use *index = element->idx_begin();
    for (auto step = gep_type_begin(element); step != gep_type_end(element); ++step, ++index)
      if (step.isSequential())
        descendSummand(
            trace, *index,
            scale * Int(step.getSequentialElementStride(element->getDataLayout()).getFixedValue()));
    return;
  }
  const auto limitAt = [&](unsigned side) {
    if (const Term limit = fixedValue(trace, *instruction->getOperand(side)))
      bounds.push_back({&instruction->getOperandUse(side), limit, scale});
  };
  switch (instruction->getOpcode()) {
  case Instruction::Add:
  case Instruction::Or:
  case Instruction::Sub:
    descendSummand(trace, instruction->getOperandUse(0), scale);
    return descendSummand(trace, instruction->getOperandUse(1),
                          instruction->getOpcode() == Instruction::Sub ? -scale : scale);
  case Instruction::Mul:
  case Instruction::Shl: return descendProduct(trace, *instruction, scale);
  case Instruction::Xor:
    for (const unsigned side : {1, 0})
      swizzles.push_back(
          {&instruction->getOperandUse(side), trace.termOf(*instruction->getOperand(side)), scale});
    return;
  case Instruction::URem:
  case Instruction::SRem:
  case Instruction::And: return limitAt(1);
  default: break;
  }
  if (isMinimum(*instruction)) {
    limitAt(0);
    limitAt(1);
  } else if (llvm::isa<llvm::CastInst, llvm::FreezeInst, llvm::PHINode, llvm::SelectInst>(
                 instruction)) {
    for (const llvm::Value *operand : instruction->operands())
      if (!operand->getType()->isIntegerTy(1))
        descend(trace, *operand, scale);
  }
}

} // namespace kcheck::verify

#include "analyzer/effects/Promises.h"
#include "analyzer/model/Operations.h"
#include "analyzer/support/Assert.h"

namespace kcheck::model {
namespace {

using effects::Flag;
using llvm::Instruction;

Term holds(Machine &machine, Flag flag, const Instruction &instruction,
           llvm::ArrayRef<Cell> operands) {
  const unsigned width = machine.widthOf(instruction.getOperand(0)->getType());
  const unsigned resultWidth = machine.widthOf(instruction.getType());
  const auto asSigned = [&](size_t i) { return machine.asSigned(operands[i].bits, width); };
  const auto asUnsigned = [&](size_t i) { return machine.asUnsigned(operands[i].bits, width); };
  const unsigned opcode = instruction.getOpcode();
  switch (flag) {
  case Flag::NoUnsignedWrap: {
    const Term a = asUnsigned(0);
    const Term exact = opcode == Instruction::Trunc ? a
                       : opcode == Instruction::Add ? a + asUnsigned(1)
                       : opcode == Instruction::Sub ? a - asUnsigned(1)
                       : opcode == Instruction::Mul ? a * asUnsigned(1)
                                                    : a * powerOfTwo(asUnsigned(1));
    return inRange(exact, Interval::ofUnsigned(resultWidth));
  }
  case Flag::NoSignedWrap: return inRange(asSigned(0), Interval::ofSigned(resultWidth));
  case Flag::Exact:
    return isZero(instruction.isShift()
                      ? floorMod(asSigned(0), powerOfTwo(asUnsigned(1)))
                      : remainderOf(machine, instruction, operands[0].bits, operands[1].bits));
  case Flag::Disjoint:
    return shareNoBit(machine, machine.toInteger(operands[0].bits),
                      machine.toInteger(operands[1].bits))
               ? machine.store.truth(true)
               : isZero(bitAnd(asSigned(0), asSigned(1)));
  case Flag::NonNegative: return nonNegative(asSigned(0));
  case Flag::SameSign:
    return select(nonNegative(asSigned(0)), nonNegative(asSigned(1)), ~nonNegative(asSigned(1)));
  }
  KCHECK_UNREACHABLE("every flag has a meaning");
}

} // namespace

unsigned checkFlags(Machine &machine, const Instruction &instruction, llvm::ArrayRef<Cell> operands,
                    unsigned taint) {
  if (machine.probing)
    return taint;
  Terms conditions;
  for (const Flag flag : effects::flagsOf(instruction))
    if (const Term kept = holds(machine, flag, instruction, operands); !kept.isTrue())
      conditions.push_back(kept);
  return conditions.empty()
             ? taint
             : machine.hazard(Hazard::Kind::BrokenFlag,
                              machine.toInteger(allOf(machine.store, conditions)), 1, taint);
}

} // namespace kcheck::model

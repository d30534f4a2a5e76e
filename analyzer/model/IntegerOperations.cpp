#include "analyzer/model/LoweredKernel.h"
#include "analyzer/model/Operations.h"
#include "analyzer/term/Polynomial.h"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Operator.h>

namespace kcheck::model {
namespace {

using llvm::Instruction;

Term logic(unsigned opcode, Term a, Term b) {
  switch (opcode) {
  case Instruction::And:
  case Instruction::Mul: return both(a, b);
  case Instruction::Or: return either(a, b);
  case Instruction::Xor:
  case Instruction::Add:
  case Instruction::Sub: return b.isTrue() ? ~a : select(a, ~b, b);
  default: return {};
  }
}

bool isFlag(Term value) {
  return value.is(term::Kind::Select) && value[1].isNumber(1) && value[2].isNumber(0);
}

/// Inductor writes a minimum as `a * (a <= b) + b * (b < a)`, which is one choice.
Term addJoiningChoices(Term a, Term b) {
  const auto isPartial = [](Term atom) {
    return atom.is(term::Kind::Select) && atom[1].isNumber(0) != atom[2].isNumber(0);
  };
  const auto when = [](Term atom) { return atom[2].isNumber(0) ? atom[0] : ~atom[0]; };
  for (const auto &[scale, one] : term::Polynomial(a).summands)
    for (const auto &[factor, other] : term::Polynomial(b).summands)
      if (scale == factor && isPartial(one) && isPartial(other) && when(one) == ~when(other))
        return a + b +
               (select(when(one), one[1] + one[2], other[1] + other[2]) - one - other) * scale;
  return a + b;
}

Term bitwise(Machine &machine, unsigned opcode, Term a, Term b, unsigned width) {
  if (isFlag(a) && isFlag(b))
    return machine.toInteger(logic(opcode, a[0], b[0]));
  // The atoms need bounded operands. Any representative would do; this one is often exact.
  const auto word = [&](Term value, Term other) {
    const bool masked = opcode == Instruction::And && other.isNumber();
    return masked || machine.range(value).within({-pow2(width - 1), pow2(width)})
               ? value
               : machine.asSigned(value, width);
  };
  if (opcode != Instruction::And && shareNoBit(machine, a, b))
    return a + b;
  if (opcode == Instruction::And)
    return bitAnd(word(a, b), word(b, a));
  return opcode == Instruction::Or ? bitOr(word(a, b), word(b, a)) : bitXor(word(a, b), word(b, a));
}

/// Where the guard settles the signs, C's division is the floored one.
Term signedDivision(Machine &machine, const Instruction &division, Term a, Term b, bool quotient) {
  if (machine.options.repairs.floored.contains(&division) ||
      (machine.range(a).lo >= 0 && machine.range(b).lo >= 0))
    return quotient ? floorDiv(a, b) : floorMod(a, b);
  return quotient ? truncDiv(a, b) : truncMod(a, b);
}

Term shift(Machine &machine, const Instruction &instruction, Term a, Term amount, unsigned width) {
  const Term factor = powerOfTwo(amount);
  if (instruction.getOpcode() == Instruction::Shl)
    return a * factor;
  return floorDiv(instruction.getOpcode() == Instruction::AShr ? machine.asSigned(a, width)
                                                               : machine.asUnsigned(a, width),
                  factor);
}

/// A sound condition that settles an `and` or an `or` hides what went wrong in the other, as a
/// mask does for the lanes past a tensor's end.
unsigned unmaskedTaint(Machine &machine, unsigned opcode, const Cell &left, const Cell &right) {
  const auto &[mask, other] = left.taint == 0 ? std::tie(left, right) : std::tie(right, left);
  if (mask.taint != 0 || (opcode != Instruction::And && opcode != Instruction::Or))
    return machine.flow.join(left.taint, right.taint);
  return machine.flow.when(opcode == Instruction::And ? mask.bits : ~mask.bits, other.taint);
}

Term bitAt(Term value, unsigned position) { return floorMod(floorDiv(value, pow2(position)), 2); }

/// An address that was converted into a space in which its object does not lie does not come back.
Cell outOfSpace(const Objects &objects, Cell pointer, effects::Space space) {
  if (space == effects::Generic || space == effects::Global)
    return pointer;
  for (const auto &[index, chosen] : Objects::choices(pointer.object))
    if (objects[index].kind != Object::Kind::Null &&
        !reaches(space, effects::residenceOf(objects[index].variable)))
      pointer.object = select(chosen, chosen.number(Objects::untraced), pointer.object);
  return pointer;
}

/// Such pointers are equal only if they are the same one. Parameters that are null have numbers of
/// their own, so they do not count.
bool isFunctionOrNull(const Objects &objects, const Cell &pointer) {
  return pointer.bits.isNumber(0) &&
         llvm::all_of(Objects::choices(pointer.object), [&](const auto &choice) {
           return choice.first == Objects::literalNull ||
                  objects[choice.first].kind == Object::Kind::Function;
         });
}

} // namespace

bool shareNoBit(Machine &machine, Term a, Term b) {
  const auto liesAbove = [&](Term high, Term low) {
    const Int unit = high->possibleBits & -high->possibleBits;
    return unit > 0 && machine.range(low).within({0, unit - 1});
  };
  return (a->possibleBits & b->possibleBits) == 0 || liesAbove(a, b) || liesAbove(b, a);
}

Term remainderOf(Machine &machine, const Instruction &division, Term a, Term b) {
  const unsigned width = machine.widthOf(division.getType());
  if (division.getOpcode() == Instruction::UDiv || division.getOpcode() == Instruction::URem)
    return floorMod(machine.asUnsigned(a, width), machine.asUnsigned(b, width));
  return signedDivision(machine, division, machine.asSigned(a, width), machine.asSigned(b, width),
                        false);
}

Cell integerOperation(Machine &machine, const Instruction &instruction, const Cell &left,
                      const Cell &right) {
  const unsigned opcode = instruction.getOpcode(), width = machine.widthOf(instruction.getType());
  unsigned taint = machine.flow.join(left.taint, right.taint);
  Term a = left.bits, b = right.bits;
  if (width == 1)
    return {logic(opcode, a, b), {}, unmaskedTaint(machine, opcode, left, right)};

  // A signed operation is checked on its operands' true values; the result still wraps.
  const bool checked = machine.model.kernel.flow.mayOverflow(instruction);
  const auto arithmetic = [&](auto combine) -> Cell {
    if (checked && !machine.probing) {
      const Term exact = combine(machine.asSigned(a, width), machine.asSigned(b, width));
      taint = machine.hazard(Hazard::Kind::Overflow, exact, width, taint);
    }
    return {combine(a, b), {}, taint};
  };

  switch (opcode) {
  case Instruction::Add: return arithmetic(addJoiningChoices);
  case Instruction::Sub: return arithmetic(std::minus<>());
  case Instruction::Mul: return arithmetic(std::multiplies<>());
  case Instruction::And:
  case Instruction::Or:
  case Instruction::Xor: return {bitwise(machine, opcode, a, b, width), {}, taint};
  case Instruction::Shl:
  case Instruction::LShr:
  case Instruction::AShr: {
    b = machine.asUnsigned(b, width);
    if (checked)
      taint = machine.hazard(Hazard::Kind::Overflow, machine.asSigned(a, width) * powerOfTwo(b),
                             width, taint);
    const Term result = shift(machine, instruction, a, b, width);
    if (machine.range(b).hi < width)
      return {result, {}, taint};
    const Cell undefined = machine.approximate(instruction.getType()->getScalarType(),
                                               "a shift by the width of its type or more");
    return {select(nonNegative(-b + (width - 1)), result, undefined.bits), {}, taint};
  }
  case Instruction::UDiv:
  case Instruction::URem:
    a = machine.asUnsigned(a, width);
    b = machine.asUnsigned(b, width);
    return {opcode == Instruction::UDiv ? floorDiv(a, b) : floorMod(a, b),
            {},
            machine.hazard(Hazard::Kind::DivisionByZero, b, width, taint)};
  case Instruction::SDiv:
  case Instruction::SRem:
    a = machine.asSigned(a, width);
    b = machine.asSigned(b, width);
    taint = machine.hazard(Hazard::Kind::DivisionByZero, b, width, taint);
    if (machine.range(b).contains(-1))
      taint = machine.hazard(Hazard::Kind::Overflow, select(isZero(b + 1), -a, a.number(0)), width,
                             taint);
    return {signedDivision(machine, instruction, a, b, opcode == Instruction::SDiv), {}, taint};
  default: return {};
  }
}

Term comparison(Machine &machine, const llvm::CmpInst &instruction, const Cell &a, const Cell &b) {
  using Cmp = llvm::CmpInst;
  const Cmp::Predicate predicate = instruction.getPredicate();
  llvm::Type *type = instruction.getOperand(0)->getType()->getScalarType();
  if (instruction.isFPPredicate()) {
    const auto format = floatFormatOf(type);
    return format ? floatCompare(predicate, *format, a.bits, b.bits) : Term();
  }
  const unsigned width = machine.widthOf(type);
  if (const auto &shifted = machine.options.repairs.shifted; shifted.contains(&instruction)) {
    const Interval range =
        instruction.isSigned() ? Interval::ofSigned(width) : Interval::ofUnsigned(width);
    // The shift itself must not wrap.
    return machine.compare(llvm::ICmpInst::getSignedPredicate(predicate),
                           machine.wrap(machine.toInteger(a.bits), range) +
                               shifted.at(&instruction),
                           machine.wrap(machine.toInteger(b.bits), range), width + 2);
  }
  if (!type->isPointerTy())
    return machine.compare(predicate, a.bits, b.bits, width);
  Objects &objects = machine.model.objects;
  // No object lies near either end of the address space, so nearby addresses do not wrap.
  if (a.object == b.object && a.object.isNumber() && a.object->constant > Objects::literalNull &&
      width == 64)
    return machine.compare(llvm::ICmpInst::getSignedPredicate(predicate), a.bits, b.bits, width);
  if (instruction.isEquality() && isFunctionOrNull(objects, a) && isFunctionOrNull(objects, b)) {
    Terms ways;
    for (const auto &[index, chosen] : Objects::choices(b.object))
      ways.push_back(both(chosen, equal(a.object, a.object.number(index))));
    const Term same = anyOf(machine.store, ways);
    return predicate == Cmp::ICMP_EQ ? same : ~same;
  }
  const effects::Space space = effects::spaceOf(type);
  return machine.compare(predicate, objects.toInteger(a, space), objects.toInteger(b, space),
                         width);
}

Cell conversion(Machine &machine, const llvm::CastInst &instruction, const Cell &value) {
  using Code = term::FloatOp::Code;
  llvm::Type *from = instruction.getSrcTy()->getScalarType();
  llvm::Type *to = instruction.getDestTy()->getScalarType();
  const unsigned width = machine.widthOf(from), opcode = instruction.getOpcode();
  const auto fromFormat = floatFormatOf(from), toFormat = floatFormatOf(to);
  Objects &objects = machine.model.objects;
  switch (opcode) {
  case Instruction::Trunc: return {machine.toType(value.bits, to)};
  case Instruction::ZExt: return {machine.asUnsigned(value.bits, width)};
  case Instruction::SExt: return {machine.asSigned(value.bits, width)};
  case Instruction::AddrSpaceCast: return outOfSpace(objects, value, effects::spaceOf(from));
  case Instruction::PtrToInt: {
    const Term address = objects.toInteger(value, effects::spaceOf(from));
    return {machine.widthOf(to) > width ? machine.asUnsigned(address, width)
                                        : machine.toType(address, to)};
  }
  case Instruction::IntToPtr:
    return objects.fromInteger(machine.widthOf(to) > width ? machine.asUnsigned(value.bits, width)
                                                           : value.bits,
                               effects::spaceOf(to));
  case Instruction::FPExt:
  case Instruction::FPTrunc:
    if (!fromFormat || !toFormat)
      return {};
    return {floatOperation({Code::Convert, *toFormat, *fromFormat}, value.bits)};
  case Instruction::SIToFP:
  case Instruction::UIToFP:
    if (!toFormat)
      return {};
    return {floatOperation({Code::FromInt, *toFormat},
                           opcode == Instruction::SIToFP ? machine.asSigned(value.bits, width)
                                                         : machine.asUnsigned(value.bits, width))};
  case Instruction::FPToSI:
  case Instruction::FPToUI:
    return {floatToInteger(machine, value.bits, from, machine.widthOf(to),
                           opcode == Instruction::FPToSI)};
  default: return {};
  }
}

Term integerIntrinsic(Machine &machine, const llvm::CallBase &call, llvm::ArrayRef<Term> operands) {
  namespace Id = llvm::Intrinsic;
  const unsigned width = machine.widthOf(call.getType());
  const auto asSigned = [&](size_t i) { return machine.asSigned(operands[i], width); };
  const auto asUnsigned = [&](size_t i) { return machine.asUnsigned(operands[i], width); };
  const auto clamp = [&](Term value, const Interval &range) {
    return minimum(maximum(value, value.number(range.lo)), value.number(range.hi));
  };
  const Term zero = machine.store.number(0);
  switch (const Id::ID id = call.getIntrinsicID()) {
  case Id::expect:
  case Id::expect_with_probability: return operands[0];
  case Id::smin: return minimum(asSigned(0), asSigned(1));
  case Id::smax: return maximum(asSigned(0), asSigned(1));
  case Id::umin: return minimum(asUnsigned(0), asUnsigned(1));
  case Id::umax: return maximum(asUnsigned(0), asUnsigned(1));
  case Id::scmp:
  case Id::ucmp: {
    const auto less = [&](size_t a, size_t b) {
      return machine.compare(id == Id::scmp ? llvm::CmpInst::ICMP_SLT : llvm::CmpInst::ICMP_ULT,
                             operands[a], operands[b],
                             machine.widthOf(call.getArgOperand(0)->getType()));
    };
    return select(less(0, 1), zero - 1, select(less(1, 0), zero + 1, zero));
  }
  case Id::abs: return maximum(asSigned(0), -asSigned(0));
  case Id::sadd_sat: return clamp(asSigned(0) + asSigned(1), Interval::ofSigned(width));
  case Id::ssub_sat: return clamp(asSigned(0) - asSigned(1), Interval::ofSigned(width));
  case Id::uadd_sat: return clamp(asUnsigned(0) + asUnsigned(1), Interval::ofUnsigned(width));
  case Id::usub_sat: return maximum(asUnsigned(0) - asUnsigned(1), zero);
  case Id::fshl:
  case Id::fshr: {
    const Term amount = floorMod(asUnsigned(2), width), rest = -amount + width;
    return asUnsigned(0) * powerOfTwo(id == Id::fshl ? amount : rest) +
           floorDiv(asUnsigned(1), powerOfTwo(id == Id::fshl ? rest : amount));
  }
  case Id::ctpop:
  case Id::bitreverse:
  case Id::bswap: {
    Term sum = zero;
    for (unsigned bit = 0; bit < width; ++bit) {
      const unsigned place = id == Id::bswap ? bit ^ 7 : bit;
      sum = sum + bitAt(asUnsigned(0), bit) * (id == Id::ctpop ? 1 : pow2(width - 1 - place));
    }
    return sum;
  }
  case Id::ctlz:
  case Id::cttz: {
    Term count = machine.store.number(width);
    for (unsigned zeros = width; zeros-- > 0;) {
      const Term atMost = id == Id::ctlz ? nonNegative(asUnsigned(0) - pow2(width - 1 - zeros))
                                         : ~isZero(floorMod(asUnsigned(0), pow2(zeros + 1)));
      count = select(atMost, machine.store.number(zeros), count);
    }
    return count;
  }
  default: return {};
  }
}

} // namespace kcheck::model

#include "replay/cpu/Bytecode.h"

#include <alloca.h>
#include <bit>
#include <cmath>

namespace kcheck::replay::cpu {
namespace {

using Opcode = Bytecode::Opcode;

template <class... Words>
uint64_t callWith(void *hook, Machine *machine, Words... words) {
  return reinterpret_cast<uint64_t (*)(Machine *, Words...) noexcept>(hook)(machine, words...);
}

uint64_t call(const Bytecode::Call &call, Machine *machine, auto valueOf) {
  const auto at = [&](unsigned index) { return valueOf(call.arguments[index]); };
  switch (call.count) {
  case 0: return callWith(call.hook, machine);
  case 1: return callWith(call.hook, machine, at(0));
  case 2: return callWith(call.hook, machine, at(0), at(1));
  case 3: return callWith(call.hook, machine, at(0), at(1), at(2));
  case 4: return callWith(call.hook, machine, at(0), at(1), at(2), at(3));
  default: return callWith(call.hook, machine, at(0), at(1), at(2), at(3), at(4));
  }
}

template <class Real, class Word>
uint64_t computeFloat(Opcode opcode, Word first, Word second, Word third) {
  const auto a = std::bit_cast<Real>(first), b = std::bit_cast<Real>(second);
  switch (opcode) {
  case Opcode::FloatAdd: return std::bit_cast<Word>(a + b);
  case Opcode::FloatSubtract: return std::bit_cast<Word>(a - b);
  case Opcode::FloatMultiply: return std::bit_cast<Word>(a * b);
  case Opcode::FloatDivide: return std::bit_cast<Word>(a / b);
  case Opcode::FloatFusedMultiplyAdd:
    return std::bit_cast<Word>(std::fma(a, b, std::bit_cast<Real>(third)));
  // A predicate has a bit each for equal, greater, less and unordered.
  default: return third >> (a == b ? 0 : a > b ? 1 : a < b ? 2 : 3) & 1;
  }
}

} // namespace

void interpret(const Bytecode &code, int64_t &fuel, Machine *machine, const uint64_t *slots,
               const Index3 &thread) {
  // A fiber's frames must own nothing.
  auto *registers = static_cast<uint64_t *>(alloca(code.registers * sizeof(uint64_t)));
  llvm::copy(thread, registers);
  const std::array<const uint64_t *, 2> banks{registers, code.constants.data()};
  const auto valueOf = [&](Bytecode::Operand operand) { return banks[operand & 1][operand >> 1]; };

  const Bytecode::Operation *counted = code.operations.data();
  for (const Bytecode::Operation *next = counted;;) {
    const auto &[opcode, bits, target, operands] = *next++;
    const uint64_t a = valueOf(operands[0]), b = valueOf(operands[1]);
    const unsigned spare = 64 - bits;
    const uint64_t mask = ~uint64_t{0} >> spare;
    const auto withSign = [&](uint64_t word) {
      return static_cast<int64_t>(word << spare) >> spare;
    };
    const auto overflowsSigned = [&](Int exact) { return exact != withSign(exact); };
    uint64_t result = 0;
    // The instrumenter has made every divisor and every amount of a shift a valid one.
    switch (opcode) {
    case Opcode::Copy: result = a; break;
    case Opcode::SignExtend: registers[target] = withSign(a); continue;
    case Opcode::Add: result = a + b; break;
    case Opcode::Subtract: result = a - b; break;
    case Opcode::Multiply: result = a * b; break;
    case Opcode::Divide: result = a / b; break;
    case Opcode::Remainder: result = a % b; break;
    case Opcode::SignedDivide: result = withSign(a) / withSign(b); break;
    case Opcode::SignedRemainder: result = withSign(a) % withSign(b); break;
    case Opcode::ShiftLeft: result = a << b % 64; break;
    case Opcode::ShiftRight: result = a >> b % 64; break;
    case Opcode::SignedShiftRight: result = withSign(a) >> b % 64; break;
    case Opcode::And: result = a & b; break;
    case Opcode::Or: result = a | b; break;
    case Opcode::Xor: result = a ^ b; break;
    case Opcode::Equal: result = a == b; break;
    case Opcode::Less: result = a < b; break;
    case Opcode::SignedLess: result = withSign(a) < withSign(b); break;
    case Opcode::SumOverflows: result = b > mask - a; break;
    case Opcode::DifferenceOverflows: result = a < b; break;
    case Opcode::ProductOverflows: result = a != 0 && b > mask / a; break;
    case Opcode::SignedSumOverflows:
      result = overflowsSigned(Int(withSign(a)) + withSign(b));
      break;
    case Opcode::SignedDifferenceOverflows:
      result = overflowsSigned(Int(withSign(a)) - withSign(b));
      break;
    case Opcode::SignedProductOverflows:
      result = overflowsSigned(Int(withSign(a)) * withSign(b));
      break;
    case Opcode::FloatAdd:
    case Opcode::FloatSubtract:
    case Opcode::FloatMultiply:
    case Opcode::FloatDivide:
    case Opcode::FloatFusedMultiplyAdd:
    case Opcode::FloatCompare:
      result = bits == 32 ? computeFloat<float, uint32_t>(opcode, a, b, valueOf(operands[2]))
                          : computeFloat<double>(opcode, a, b, valueOf(operands[2]));
      break;
    case Opcode::Select: result = a != 0 ? b : valueOf(operands[2]); break;
    case Opcode::Slot: result = slots[a]; break;
    case Opcode::Call:
      registers[code.calls[target].result] = call(code.calls[target], machine, valueOf);
      continue;
    case Opcode::Jump:
    case Opcode::Return:
      fuel -= next - counted;
      if (opcode == Opcode::Return || fuel < 0)
        return;
      counted = next = a == b ? &code.operations[target] : next;
      continue;
    }
    registers[target] = result & mask;
  }
}

} // namespace kcheck::replay::cpu

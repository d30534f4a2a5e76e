#pragma once

#include "replay/cpu/Jit.h"

#include <llvm/ADT/ArrayRef.h>

#include <array>

namespace kcheck::replay::cpu {

/// An instrumented kernel that computes only with integers of up to 64 bits and the plainest
/// arithmetic of floats and doubles, as most do once the values that decide no fault are left out.
/// A register holds its value with zeros above.
struct Bytecode {
  enum class Opcode : uint8_t {
    /// Also cuts a value down to `bits`.
    Copy,
    SignExtend,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    SignedDivide,
    SignedRemainder,
    ShiftLeft,
    ShiftRight,
    SignedShiftRight,
    And,
    Or,
    Xor,
    /// These yield 0 or 1.
    Equal,
    Less,
    SignedLess,
    SumOverflows,
    DifferenceOverflows,
    ProductOverflows,
    SignedSumOverflows,
    SignedDifferenceOverflows,
    SignedProductOverflows,
    /// On floats or doubles, by `bits`.
    FloatAdd,
    FloatSubtract,
    FloatMultiply,
    FloatDivide,
    FloatFusedMultiplyAdd,
    /// The third operand is LLVM's predicate.
    FloatCompare,
    /// The second operand if the first is not 0, or else the third.
    Select,
    Slot,
    /// Of the entry of `calls` that `target` names.
    Call,
    /// To `target`, if the first two operands are equal.
    Jump,
    Return,
  };

  /// Twice the number of a register, or one more than twice that of a constant.
  using Operand = uint32_t;

  struct Operation {
    Opcode opcode;
    /// Of the operands. A result is cut to as many, but that of SignExtend to none.
    uint8_t bits;
    /// The register for the result, or else as the opcode says.
    uint32_t target;
    std::array<Operand, 3> operands;
  };

  struct Call {
    static constexpr unsigned mostArguments = 5;

    void *hook;
    uint32_t result, count;
    std::array<Operand, mostArguments> arguments;
  };

  std::vector<Operation> operations;
  std::vector<Call> calls;
  std::vector<uint64_t> constants;
  /// The first three are the thread's index.
  uint32_t registers = 3;
};

/// Takes what instrumentForCpu made. Nothing if it has anything that bytecode lacks.
std::optional<Bytecode> translate(const llvm::Function &entry, llvm::ArrayRef<Symbol> hooks);

/// Does what Program::Entry does, and takes one from `fuel` for each operation. When that is
/// negative it returns early, so that the run means nothing.
void interpret(const Bytecode &code, int64_t &fuel, Machine *machine, const uint64_t *slots,
               const Index3 &thread);

} // namespace kcheck::replay::cpu

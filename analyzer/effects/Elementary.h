#pragma once

#include <optional>

namespace llvm {
class Instruction;
} // namespace llvm

namespace kcheck::effects {

/// A rising function of one float or double, which a GPU only approximates. The errors cover those
/// in the CUDA Programming Guide and the PTX ISA, with room for the roundings of whoever uses them.
struct Elementary {
  enum class Function { Exp, Exp2, Exp10, Log, Log2, Log10, Tanh };

  Function function;
  /// An exponential is exact for an operand that is off by this much, apart from results below the
  /// normal numbers. The others have a result that is.
  double relativeError, absoluteError;
  /// Whether a subnormal operand may count as zero.
  bool mayFlush;

  bool isExponential() const { return function <= Function::Exp10; }
};

/// What a call of CallKind::Opaque computes, if it is such a function.
std::optional<Elementary> elementaryOf(const llvm::Instruction &instruction);

} // namespace kcheck::effects

#pragma once

namespace kcheck::effects {

/// What a thread can do wrong. A replay detects each kind, and one checks::Check rules it out and
/// words it.
enum class FaultKind {
  OutOfBounds,
  Misaligned,
  Overflow,
  DivisionByZero,
  Trap,
  BarrierDivergence,
  Race,
  InvalidOperand,
  WarpDivergence,
  BrokenPromise,
};

} // namespace kcheck::effects

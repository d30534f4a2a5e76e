#pragma once

#include "analyzer/support/Int.h"

#include <optional>
#include <utility>
#include <vector>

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
  Subscript,
  OutsideView,
  UninitializedRead,
  UnwrittenOutput,
  EndlessLoop,
};

/// Whether instrumented code on a GPU detects it too.
inline bool showsOnGpu(FaultKind kind) { return kind < FaultKind::OutsideView; }

/// What only some kinds have to tell.
struct FaultDetail {
  /// Of a race: what would have prevented it.
  enum class Lack { Order, Wait, ProxyFence } lack = Lack::Order;
  /// Of a race: a byte of the storage that both threads touch.
  std::optional<Int> contestedByte;
  /// Of an output: the least and greatest index, on each axis, of the elements that are known to
  /// stay unwritten, and how many those are.
  std::vector<std::pair<Int, Int>> box;
  Int elements = 0;
  /// Of an endless loop: after how many rounds its state comes back.
  Int period = 0;
};

} // namespace kcheck::effects

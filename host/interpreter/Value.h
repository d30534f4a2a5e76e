#pragma once

#include "analyzer/support/Reason.h"
#include "analyzer/term/Term.h"

#include <memory>
#include <string>

namespace llvm {
class Instruction;
} // namespace llvm

namespace kcheck::host {

using term::Interval;
using term::Term;

class Cells;

/// What the interpreter knows about a register or a piece of memory.
struct Value {
  enum class Kind : uint8_t {
    /// Nothing has been put there.
    Unwritten,
    Unknown,
    /// From the call's buffer number `bits`: an element of it, or if `high` is 1, of its storage.
    Given,
    /// An integer or a float, padded with zeros.
    Bits,
    /// Any term with the right low bits.
    Symbol,
    /// A signed integer from `bits` to `high`.
    Range,
    /// The float nearest to `term / divisor`, on the same side of each integer as that quotient.
    Ratio,
    /// Several values side by side, as in a struct.
    Bundle,
  };

  Kind kind = Kind::Unwritten;
  /// If it is not 0, this is an address in that object, and the rest describes the offset.
  unsigned object = 0;
  /// For an address that a tensor gave out: the number of its view, from 1.
  unsigned view = 0;
  uint64_t bits = 0;
  int64_t high = 0;
  Term term, divisor;
  std::shared_ptr<const Cells> parts;
  /// Where the user's code came by an unknown value, if that is known.
  const llvm::Instruction *origin = nullptr;
  /// A signed operation of the user's that overflowed on the way to it.
  const llvm::Instruction *overflow = nullptr;

  static Value unknown(const llvm::Instruction *origin = nullptr) {
    return {.kind = Kind::Unknown, .origin = origin};
  }
  static Value of(Int number, unsigned width = 64) {
    const auto low = static_cast<uint64_t>(number);
    return {.kind = Kind::Bits, .bits = width < 64 ? low & ((uint64_t{1} << width) - 1) : low};
  }
  static Value of(Term term, unsigned width = 64) {
    return term.isNumber() ? of(term->constant, width) : Value{.kind = Kind::Symbol, .term = term};
  }
  /// The interval lies within the signed numbers of that width.
  static Value within(const Interval &range, unsigned width) {
    return range.isPoint() ? of(range.lo, width)
                           : Value{.kind = Kind::Range,
                                   .bits = static_cast<uint64_t>(range.lo),
                                   .high = static_cast<int64_t>(range.hi)};
  }
  static Value addressOf(unsigned object) { return {.kind = Kind::Bits, .object = object}; }

  bool is(Kind other) const { return kind == other; }
  bool isNumber() const { return is(Kind::Bits) && object == 0; }
  bool isNull() const { return isNumber() && bits == 0; }
  /// Whether the number, or the offset, is a function of the dims.
  bool isExact() const { return is(Kind::Bits) || is(Kind::Symbol); }
  int64_t signedBits(unsigned width = 64) const {
    return static_cast<int64_t>(bits << (64 - width)) >> (64 - width);
  }
  Value offset() const { return in(0); }
  Value in(unsigned otherObject) const {
    Value moved = *this;
    moved.object = otherObject;
    moved.view = 0;
    return moved;
  }
};

bool operator==(const Value &a, const Value &b);

/// A value that stands for both. `here` is the origin of what is lost.
Value join(const Value &a, const Value &b, const llvm::Instruction *here);

// The ways in which a path can end early. They are thrown.

/// The interpreter cannot go on, and so nothing is proved.
struct Stuck {
  Reason reason;
  std::string message;
};
/// The program refuses to go on, as after a failed TORCH_CHECK.
struct Refusal {
  std::string message;
};
/// Nothing that follows matters.
struct Finished {};

} // namespace kcheck::host

#pragma once

#include <llvm/ADT/StringRef.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

/// The syntax of inline PTX, as it stands in an LLVM asm string.
namespace kcheck::effects::ptx {

struct Type {
  enum Kind { Bits, Unsigned, Signed, Float, BFloat, Predicate } kind = Bits;
  /// Of one lane: f16x2 has two lanes of 16 bits.
  unsigned bits = 32;
  unsigned lanes = 1;

  bool isFloat() const { return kind == Float || kind == BFloat; }
  bool isSigned() const { return kind == Signed; }
  unsigned totalBits() const { return bits * lanes; }
  Type lane() const { return {kind, bits, 1}; }
  bool operator==(const Type &) const = default;
};

constexpr Type b32{Type::Bits, 32};
constexpr Type b64{Type::Bits, 64};
constexpr Type pred{Type::Predicate, 1};

std::optional<Type> parseType(llvm::StringRef name);

struct Operand {
  enum Kind {
    Register,
    /// A special register, a variable, or a name from outside this asm statement.
    Symbol,
    Label,
    Integer,
    Float32,
    Float64,
    /// `{a, b}`
    Vector,
    /// `a|b`
    Pair,
    /// `[base + offset]`: the base is the only part, the offset is the value.
    Address,
    /// `[handle, {x, y}]`
    Coordinates,
    /// `_`
    Sink,
  } kind = Sink;
  /// The number of a register or label, or the bits of a literal.
  uint64_t value = 0;
  std::string name;
  /// `!p`
  bool negated = false;
  std::vector<Operand> parts;
};

/// An instruction, or the definition of a label.
struct Statement {
  std::optional<unsigned> label;
  /// With its modifiers: "ld.global.v4.b32".
  std::string opcode;
  std::optional<Operand> guard;
  std::vector<Operand> operands;

  /// The label that a branch names, if it lies in the same asm statement.
  std::optional<unsigned> target() const;
};

/// Scopes are resolved. Registers are numbered: first `$0` to `$(operands - 1)`, then those
/// declared with `.reg`.
struct Program {
  unsigned operands = 0;
  std::vector<Type> declared;
  unsigned labels = 0;
  std::vector<Statement> statements;
};

/// Returns nothing for text that it does not fully understand.
std::optional<Program> parse(llvm::StringRef text, unsigned operands);

} // namespace kcheck::effects::ptx

#pragma once

#include "analyzer/effects/Ptx.h"

namespace kcheck::effects::ptx {

/// Reads the words and operands of PTX, in an LLVM asm string or in a file.
class Scanner {
public:
  virtual ~Scanner() = default;

protected:
  /// An asm string has `placeholders` operands, `$0` and so on, and writes a dollar sign as `$$`.
  /// In a file, which has none, a dollar sign is a letter.
  Scanner(llvm::StringRef text, std::optional<unsigned> placeholders)
      : rest(text), placeholders(placeholders) {}

  /// Makes a register, or whatever else is declared, of an operand that is so far a Symbol.
  virtual void resolve(Operand &operand) = 0;

  void skipSpace();
  bool eat(llvm::StringRef token);
  /// A name, number or opcode.
  std::string word();
  /// Appends the modifiers that stand apart from an opcode, which the assembler allows.
  void completeOpcode(std::string &opcode);

  bool parseList(std::vector<Operand> &list, llvm::StringRef end, unsigned depth);
  std::optional<Operand> parseScalar();

  llvm::StringRef rest;

private:
  std::optional<Operand> parseOperand(unsigned depth);
  std::optional<Operand> parseAddress();
  bool parseNumber(llvm::StringRef text, bool minus, Operand &operand);
  /// The integer constant expression that starts with `left`, as far as its operators bind.
  std::optional<uint64_t> continueExpression(uint64_t left, unsigned binding, unsigned depth);
  std::optional<uint64_t> parseFactor(unsigned depth);

  std::optional<unsigned> placeholders;
};

} // namespace kcheck::effects::ptx

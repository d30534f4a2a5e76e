#pragma once

#include "analyzer/effects/PtxScanner.h"
#include "analyzer/frontend/ptx/Syntax.h"

namespace kcheck::frontend::ptx {

/// What the parsers of a file, a body and an initialiser share. All of it throws InputError.
class DeclarationParser : protected effects::ptx::Scanner {
protected:
  /// `text` is a part of the file's, and starts in `line`.
  DeclarationParser(const File &file, llvm::StringRef text, unsigned line)
      : Scanner(text, std::nullopt), file(file), counted(text.begin()), countedLine(line) {}

  void resolve(Operand &) override {}

  [[noreturn]] void fail(const std::string &message);
  void expect(llvm::StringRef token);
  unsigned currentLine();

  /// The name of the directive that comes next, without its dot; empty if none does.
  llvm::StringRef peekDirective();
  bool eatDirective(llvm::StringRef name);
  std::string name();
  uint64_t number();
  std::string quoted();
  /// Goes on to the first of `ends` outside brackets, strings and comments.
  llvm::StringRef skipTo(llvm::StringRef ends);

  /// A state space and what follows it, up to the first name. Nothing if no state space comes next.
  std::optional<Variable> parseKind();
  /// What follows a variable's name: its extents and its initialiser.
  void parseExtents(Variable &variable);

  const File &file;

private:
  const char *counted;
  unsigned countedLine;
};

} // namespace kcheck::frontend::ptx

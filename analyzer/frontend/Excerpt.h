#pragma once

#include <llvm/ADT/StringRef.h>

#include <string>

namespace kcheck::frontend {

/// Two lines for an error message: the part of `line` around a zero-based column, and a caret.
inline std::string excerpt(llvm::StringRef line, size_t column) {
  constexpr size_t reach = 48;
  const auto continuesCharacter = [](char c) { return (c & 0xC0) == 0x80; };
  column = std::min(column, line.size());
  size_t begin = column > reach ? column - reach : 0;
  size_t end = std::min(line.size(), begin + 2 * reach);
  while (begin < column && continuesCharacter(line[begin]))
    ++begin;
  while (end < line.size() && continuesCharacter(line[end]))
    ++end;
  std::string text = begin > 0 ? "  ..." : "  ";
  std::string caret(text.size(), ' ');
  for (size_t i = begin; i < end; ++i) {
    text += static_cast<unsigned char>(line[i]) < ' ' ? ' ' : line[i];
    if (i < column && !continuesCharacter(line[i]))
      caret += ' ';
  }
  return text + (end < line.size() ? "...\n" : "\n") + caret + "^\n";
}

} // namespace kcheck::frontend

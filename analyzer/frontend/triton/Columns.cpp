#include "analyzer/frontend/triton/Triton.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Function.h>
#include <llvm/IR/InstIterator.h>

namespace kcheck::frontend::triton {
namespace {

using namespace llvm;

/// Whether a statement or an expression can start at this column, counted from 1.
bool startsToken(StringRef line, unsigned column) {
  const auto isWord = [](char c) { return isAlnum(c) || c == '_'; };
  if (column == 0 || column > line.size())
    return false;
  const char first = line[column - 1], before = column > 1 ? line[column - 2] : ' ';
  return (isWord(first) || StringRef("([-~\"'").contains(first)) && !isWord(before) &&
         before != '.';
}

class Columns {
public:
  Columns(StringRef file, StringRef text) : file(file) {
    unsigned indent = 0;
    for (const StringRef line : split(text, '\n')) {
      if (line.ltrim().starts_with("def "))
        indent = line.size() - line.ltrim().size();
      lines.push_back({line, indent + 1});
    }
  }

  bool countFromZero(const Function &function) const {
    SmallPtrSet<const DILocation *, 32> seen;
    int votes = 0;
    for (const Instruction &instruction : instructions(function))
      for (const DILocation *frame = instruction.getDebugLoc(); frame && seen.insert(frame).second;
           frame = frame->getInlinedAt())
        if (const Line *line = lineOf(*frame))
          votes += int(startsToken(line->text, frame->getColumn() + line->shift)) -
                   int(startsToken(line->text, frame->getColumn()));
    return votes > 0;
  }

  DILocation *corrected(DILocation *frame) {
    if (!frame)
      return nullptr;
    if (DILocation *known = done.lookup(frame))
      return known;
    const Line *line = lineOf(*frame);
    DILocation *result = DILocation::get(frame->getContext(), frame->getLine(),
                                         frame->getColumn() + (line ? line->shift : 0),
                                         frame->getScope(), corrected(frame->getInlinedAt()));
    return done[frame] = result;
  }

private:
  struct Line {
    StringRef text;
    unsigned shift;
  };

  StringRef file;
  std::vector<Line> lines;
  DenseMap<const DILocation *, DILocation *> done;

  /// Null unless the frame has a column in this file.
  const Line *lineOf(const DILocation &frame) const {
    return frame.getColumn() != 0 && frame.getLine() - 1 < lines.size() &&
                   frame.getFilename() == file
               ? &lines[frame.getLine() - 1]
               : nullptr;
  }
};

} // namespace

void correctColumns(Function &function, Dependencies &dependencies) {
  const DISubprogram *scope = function.getSubprogram();
  if (!scope || function.isDeclaration())
    return;
  const std::string text = readNeighbour(scope->getFilename().str(), dependencies);
  Columns columns(scope->getFilename(), text);
  if (columns.countFromZero(function))
    for (Instruction &instruction : instructions(function))
      instruction.setDebugLoc(columns.corrected(instruction.getDebugLoc()));
}

} // namespace kcheck::frontend::triton

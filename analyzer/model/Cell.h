#pragma once

#include "analyzer/term/Term.h"

namespace kcheck::model {

/// One scalar of an IR value; a vector or a struct has several.
struct Cell {
  /// For i1, a truth value. For another integer or a float, any integer with the right low bits:
  /// wrapping is put off until an operation looks at the sign. For a pointer, its byte offset.
  term::Term bits;
  /// For a pointer, the index of its object: a number, or a choice between numbers.
  term::Term object;
  /// Its node in the HazardFlow; 0 if no overflow or zero divisor can have reached it.
  unsigned taint = 0;
};

using Cells = llvm::SmallVector<Cell, 1>;

} // namespace kcheck::model

#pragma once

#include "analyzer/model/KernelModel.h"
#include "analyzer/term/Evaluator.h"

#include <map>

/// That some thread writes a place. The rest of the model says what threads may do; this says what
/// they must, if the kernel ends.
namespace kcheck::model {

/// Any number from 0 to `greatest`, as a new variable if there is a choice.
Term anyUpTo(term::Store &store, Int greatest);

/// Writes in the same loops that differ only by a constant offset, as unrolling leaves them.
struct WriteFamily {
  const Access *first, *last;
  Term base;
  /// By that offset: when a thread that is in these iterations makes one.
  std::map<Int, Term> guards;
};

/// Of those writes to a storage that are among the first `before` accesses. A local may be
/// declared anew in each round of a loop, so earlier rounds than the next access's are left out.
std::vector<WriteFamily> familiesOf(KernelModel &model, unsigned storage, size_t before);

/// Who may be the writer, seen from the model's own thread.
struct Writer {
  enum class Scope { Thread, Warp, Block, Grid } scope = Scope::Grid;
  /// The innermost iteration that it shares with that thread, or 0.
  unsigned together = 0;
  /// The next loop inwards, if it must be in an earlier iteration of that; else 0.
  unsigned earlier = 0;
};

/// Conditions of which each implies that such a writer writes the `unit` bytes at `target`. They
/// hold new variables, and must be proved for all values of those. `unit` divides the write's size.
Terms waysToWrite(KernelModel &model, const WriteFamily &family, const Writer &writer, Term target,
                  Int unit);

/// The bytes that the threads of a block write by their indices alone, found by trying them all.
/// That serves where a swizzle keeps the offsets from being inverted.
class FilledBytes {
public:
  /// Only what is written whenever `given` holds counts. Returns how many places it tried.
  Int add(KernelModel &model, const WriteFamily &family, unsigned together, Term given,
          term::Evaluator &evaluate);
  /// Implies that these bytes are among them.
  Term hold(Term offset, Term bytes) const;

private:
  std::vector<bool> isFilled;
};

} // namespace kcheck::model

#pragma once

#include "analyzer/model/ClosedForms.h"

namespace kcheck::model {

/// Closed forms for a loop that is two loops in one: its iterations come in rounds of equal length,
/// and its values do one thing within a round and another at its end. Triton flattens persistent
/// loops so, and flex_attention walks so over the tiles of the blocks that its mask lists.
///
/// Each form is an induction. With the count written as `length * round + place - start`, a value's
/// successor is simplified once for the last place and once for all others. What is left is solved
/// only if it is a fixed gain, a fresh start, or a difference `h(round + 1) - h(round)`.
class Rounds {
public:
  Rounds(Machine &machine, const LoopProbe &probe, Term count);

  /// Of a counter that starts again at a limit. Null if it is none.
  Term ringOf(const LoopProbe::Carried &value);
  /// `next` is the value's successor in terms of itself, the count and what the loop leaves alone.
  ClosedForm formOf(const LoopProbe::Carried &value, Term next);

private:
  /// The count, shifted by `start`, in rounds of `length`.
  struct Phase {
    Term length, start;
  };
  /// A recurrence that holds from iteration `first` on, wherever `within` does.
  struct Recurrence {
    const LoopProbe::Carried &value;
    Term next, initial;
    Int first;
    Term within;
  };

  bool isRing(const LoopProbe::Carried &value, Term base, Int step, Term length);
  llvm::SmallVector<Phase, 4> phasesIn(Term next);
  ClosedForm solve(const Recurrence &recurrence, const Phase &phase);
  /// The conditions of the choices in a term that hold up to some round, and never after it.
  Term masksIn(Term term);
  /// Some h for which `gain - (h(round + 1) - h(round))` has as little of the round as can be seen.
  Term telescoped(Term gain);

  bool isOuter(Term term, llvm::ArrayRef<Term> others = {}) const;
  Term simplified(Term condition, Term term);
  bool agree(Term condition, Term a, Term b, unsigned width);

  Machine &machine;
  const LoopProbe &probe;
  const Term count;
  /// Made when first needed.
  Term round, place;
};

} // namespace kcheck::model

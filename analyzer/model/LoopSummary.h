#pragma once

#include "analyzer/model/Machine.h"

namespace kcheck::model {

/// One iteration of a loop, run with a variable in place of each value that it carries.
struct LoopProbe {
  struct Carried {
    /// 0 for what takes part in no invariant: floats, truth values, integers wider than 64 bits.
    unsigned width = 0;
    Cell initial, current;
    /// Null if the loop never repeats.
    Term next;
  };

  /// The guard on entry, and on taking the back edge.
  Term entered, continues;
  /// Variables above this level belong to the iteration.
  unsigned outerLevel = 0;
  std::vector<Carried> carried;
  /// What the back edge adds to Point::reach. Null if the loop never repeats.
  Term choosesToContinue;

  /// Whether a leaf is none of the iteration's own variables.
  bool isOuter(Term leaf) const;
  /// What a carried value gains in each iteration, if that is always the same.
  Term stepOf(const Carried &value) const;
  /// How often the loop's header runs, if numbers alone end the loop within `limit` iterations.
  std::optional<unsigned> fixedTripCount(unsigned limit) const;
  /// Whether a value that doubles, halves or the like decides when it ends.
  bool endsIrregularly() const;
};

/// Any one iteration of a loop.
struct LoopSummary {
  /// The number of iterations before it.
  Term count;
  /// For each LoopProbe::carried; null for a float, or a truth value without a closed form.
  Terms values;
  /// What holds at the header in every iteration.
  Term invariant;
  /// As Iteration::isFirst.
  Term isFirst;
  /// The variables that stand for values without a closed form, and are the same in all threads of
  /// a block that are in the same iteration.
  Terms uniform;
  /// What the loop adds to Point::reach: that the thread went on in any earlier iteration, whose
  /// count is a free variable. It is true if the threads of a block all make the same iterations.
  Term stayed;
};

/// Gives counters their closed forms, and keeps those guesses at invariants that it can prove by
/// induction.
LoopSummary summariseLoop(Machine &machine, const LoopProbe &probe);

} // namespace kcheck::model

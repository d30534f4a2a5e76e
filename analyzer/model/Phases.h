#pragma once

#include "analyzer/model/KernelModel.h"

#include <memory>

namespace kcheck::model {

class SecondThread;

/// Orders accesses by the phases of mbarriers.
///
/// A ring is S mbarriers side by side, often one, that are set up with one count before all else.
/// Its uses are numbered: use q is phase q / S of barrier q % S. Each arrival, expectation and copy
/// gets the number of a use, as a term in its loop's round, and so does each wait. The numbers are
/// guesses, of which this is then proved:
///
/// 1. The threads that can arrive for one use make up the count, and the bytes that can be copied
///    are those that these threads expect before they arrive.
/// 2. A thread contributes to use q only when it knows use q - S to be complete.
/// 3. A thread waits for use q with that phase's parity, when it knows all earlier uses to be
///    complete, and goes on only when the test succeeds.
///
/// By induction over time: because of 2, a phase gets nothing but what belongs to its use. Because
/// of 1, it ends only when all of that has happened. Because of 3, a wait cannot take an earlier
/// phase for its own. A thread knows what it has waited for, and what those who arrived there had.
///
/// A ring of which 1 or 2 is not shown orders nothing, nor does a wait without 3. That nothing
/// races with setting a barrier up, or with invalidating it, is left to the caller, as is that no
/// other block reaches it.
class Phases {
public:
  explicit Phases(KernelModel &model);
  ~Phases();

  /// Implies that one is over before the other begins: the model's thread at `a`, and a thread of
  /// its block, which may be the same, at `b`.
  Term order(const Access &a, const Access &b, SecondThread &other);
  /// Whether two copies are parts of the same use, or both of none.
  bool endTogether(const Access &a, const Access &b) const;

private:
  class Rings;
  /// Null if the kernel has no mbarrier.
  std::unique_ptr<Rings> rings;
};

} // namespace kcheck::model

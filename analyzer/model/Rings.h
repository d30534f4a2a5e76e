#pragma once

#include "analyzer/model/Handovers.h"

namespace kcheck::model {

/// Mbarriers side by side, with the numbers of their uses: see Phases.
struct Ring {
  /// Use `first`, or in a loop that plus the round's number.
  struct Use {
    Int first = 0;
    unsigned loop = 0;
    Term number;
  };
  /// An arrival, an expectation, or the signal of a copy.
  struct Contribution {
    const Access *access;
    Use use;
    bool arrives = false;
    /// What the copy reads and writes.
    llvm::SmallVector<const Access *, 3> copied;
  };

  /// Whether that access is to the barrier of that use, wherever the guard holds.
  bool isBarrierOf(KernelModel &model, const Access &access, Term guard, Term use) const;

  unsigned storage = 0;
  /// The offsets of the first barrier and of the last.
  Interval offsets;
  Int size = 1;
  /// In the order of the program.
  std::vector<Contribution> contributions;
  std::vector<const MbarrierStep *> waits;
};

/// The numbers of those threads of a block of fixed size whose index does not keep them from there.
std::vector<Int> possibleThreadsAt(KernelModel &model, const Point &point);

/// The rings that nothing else writes to, that are set up first, and whose arrivals and bytes add
/// up in each use.
std::vector<Ring> findRings(KernelModel &model);

} // namespace kcheck::model

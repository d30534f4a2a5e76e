#pragma once

#include "verify/Analysis.h"

namespace kcheck::verify {

/// Shares out the work among the open obligations of one analysis. While all may still be proved
/// there is no limit. Once one has failed for good only a fault can change the verdict, and the
/// search for it gets a budget, from which only failures are paid. A limit proves nothing: what it
/// cuts short stays unknown.
class Patience {
public:
  /// In the units of solver::Resources::work.
  uint64_t allowanceFor(const Item &item, solver::Solver::Effort effort) const;
  void noteAttempt(const Item &item, solver::Solver::Effort effort, uint64_t work);

private:
  bool mayProveAll = true;
  uint64_t wasted = 0;
  std::set<SiteKey> failedSites;
};

} // namespace kcheck::verify

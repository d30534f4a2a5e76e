#pragma once

#include "verify/Analysis.h"

/// The checks that run apart from the others: Check::isSearched.
namespace kcheck::verify {

struct Search {
  report::Verdict verdict = report::Verdict::Unknown;
  /// The one that proved or refuted the check.
  std::unique_ptr<Analysis> analysis;
};

/// Tries the session's one check on the launch of a finished analysis, under a small budget.
Search search(Session &session, const Analysis &finished, bool mayRefute);

/// Adds the report on one check of a launch to that on the others.
void absorb(report::LaunchReport part, report::LaunchReport &whole);

} // namespace kcheck::verify

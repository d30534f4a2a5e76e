#include "verify/Patience.h"

namespace kcheck::verify {
namespace {

using Effort = solver::Solver::Effort;

constexpr uint64_t mostWasted = 700'000, perExactGoal = 300'000, perNewSite = 40'000;

} // namespace

uint64_t Patience::allowanceFor(const Item &item, Effort effort) const {
  if (mayProveAll)
    return solver::Resources::unlimited;
  // The sites of a sort must not use up what a plain fault behind it needs.
  uint64_t least = 0;
  if (effort == Effort::Brief && (item.obligation.goal->roles & term::Approximation) == 0)
    least = wasted < 4 * mostWasted ? perExactGoal : perNewSite;
  else if (effort == Effort::Brief && wasted < 2 * mostWasted &&
           !failedSites.contains(siteOf(item)))
    least = perNewSite;
  return std::max(least, mostWasted - std::min(wasted, mostWasted));
}

void Patience::noteAttempt(const Item &item, Effort effort, uint64_t work) {
  if (item.verdict == report::Verdict::Refuted)
    mayProveAll = false;
  if (item.verdict != report::Verdict::Unknown)
    return;
  mayProveAll &= !item.counterexample && effort == Effort::Brief;
  wasted += work;
  failedSites.insert(siteOf(item));
}

} // namespace kcheck::verify

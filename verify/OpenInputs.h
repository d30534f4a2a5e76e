#pragma once

#include "verify/Analysis.h"

namespace kcheck::verify {

/// Decides Finding::dependsOn for the faults of one analysis.
class OpenInputs {
public:
  explicit OpenInputs(const Analysis &analysis) : analysis(analysis) {}

  std::vector<std::string> neededBy(const Item &item, const report::Finding &finding);

private:
  bool happensWithAnyContents(const Item &item, const report::Finding &finding);

  const Analysis &analysis;
  std::vector<std::pair<replay::Scenario, replay::Outcome>> runs;
};

} // namespace kcheck::verify

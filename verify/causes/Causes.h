#pragma once

#include "verify/Analysis.h"

namespace kcheck::verify {

/// A cause of a launch's faults. It has been tested: with it repaired, the launch is proved and
/// still does its work.
struct Explanation {
  report::Cause cause;
  /// The finding that it was found for.
  const Item *item = nullptr;
  const llvm::Instruction *culprit = nullptr;
};

/// `items` are the reported ones, and the first is a fault.
std::vector<Explanation> findCauses(const Analysis &analysis,
                                    const std::vector<const Item *> &items);
/// Adds to a fault's finding its causes and its expression trees.
void explain(const Analysis &analysis, const Item &item, const std::vector<Explanation> &causes,
             report::Finding &finding);

} // namespace kcheck::verify

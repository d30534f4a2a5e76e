#pragma once

#include "verify/Trace.h"

namespace kcheck::verify {

/// A cause of a launch's faults. It has been tested: with it repaired, the launch is proved.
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

/// What a guess at a cause starts from.
struct Suspect {
  const Analysis &analysis;
  const Item &item;
  Trace trace;
  /// How many more repaired launches may be tried.
  unsigned &proofsLeft;

  bool proves(const launch::BoundLaunch &launch, const model::Repairs &repairs = {});
  /// Whether a thread still touches the very end of the object that the fault overruns. A repair
  /// that only drops work makes any kernel safe, and explains nothing.
  bool keepsItsWork(const launch::BoundLaunch &launch, const model::Repairs &repairs = {}) const;
  Explanation because(std::string kind, std::string message,
                      const llvm::Instruction *culprit = nullptr) const;
  /// The object that the fault overruns, if it is such a fault.
  const model::Object *overrun() const;
};

// KernelCauses.cpp
std::optional<Explanation> blameTruncation(Suspect &suspect);
std::optional<Explanation> blameNarrowArithmetic(Suspect &suspect);
std::optional<Explanation> blameWrap(Suspect &suspect);
std::optional<Explanation> blameComparison(Suspect &suspect);

// LaunchCauses.cpp
std::optional<Explanation> blameContents(Suspect &suspect);
std::optional<Explanation> blameStrides(Suspect &suspect);
std::optional<Explanation> blameGridOrTail(Suspect &suspect);
std::optional<Explanation> blameSize(Suspect &suspect);

} // namespace kcheck::verify

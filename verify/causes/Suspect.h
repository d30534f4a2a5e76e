#pragma once

#include "verify/Trace.h"
#include "verify/causes/Causes.h"

namespace kcheck::verify {

/// A fault, as a guess at its cause sees it, and the means to test that guess.
class Suspect {
public:
  /// `proofsLeft` says how many more repairs may be tried.
  Suspect(const Analysis &analysis, const Item &item, unsigned &proofsLeft);

  /// What a repair must achieve besides a proof: see Work.h.
  using Demand = llvm::function_ref<bool(Suspect &, Analysis &repaired)>;
  bool proves(const launch::BoundLaunch &launch, const model::Repairs &repairs = {},
              Demand demand = nullptr);
  /// For a repair that changes only obligations. `edit` gets each one that is not proved.
  bool provesEdited(llvm::function_ref<void(Analysis &, Item &)> edit, Demand demand = nullptr);

  Explanation because(std::string kind, std::string message,
                      const llvm::Instruction *culprit = nullptr) const;

  /// The object that the faulty access goes to. Null for other faults and for a null pointer.
  const model::Object *object() const;
  /// The same, if the access leaves its storage.
  const model::Object *overrun() const;
  /// By how many bytes the witness misses that storage; negative before its start.
  Int excess();

  const Analysis &analysis;
  const Item &item;
  Trace trace;
  /// The values of the model's terms under the witness.
  term::Evaluator atFault;

private:
  enum class Trial { Passed, Unproved, Useless };

  bool mayTry();
  Trial test(Analysis &repaired, Demand demand);

  unsigned &proofsLeft;
};

/// The last value from `safe` towards `unsafe` that passes the test.
Int lastSafe(Int safe, Int unsafe, llvm::function_ref<bool(Int)> isSafe);

} // namespace kcheck::verify

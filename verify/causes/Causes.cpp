#include "verify/causes/Causes.h"

#include "verify/causes/Guesses.h"

#include <llvm/Support/SaveAndRestore.h>

#include <deque>

namespace kcheck::verify {

std::vector<Explanation> findCauses(const Analysis &analysis,
                                    const std::vector<const Item *> &items) {
  // A repair must mend all faults, so one finding of each check is enough to guess from.
  std::deque<Suspect> suspects;
  // Each repair costs about as much as a proof of the whole kernel.
  constexpr size_t mostObligations = 80'000;
  unsigned proofsLeft = std::clamp<size_t>(mostObligations / analysis.items.size(), 8, 200);
  for (const Item *item : items)
    if (item->verdict == report::Verdict::Refuted &&
        llvm::none_of(suspects, [&](const Suspect &s) { return s.item.check == item->check; }))
      suspects.emplace_back(analysis, *item, proofsLeft);

  std::vector<Explanation> causes;
  // The verdict should not wait long for its explanation. Each kind of guess has a budget of its
  // own, so that a wrong one cannot starve the right one. A search for a number takes many proofs.
  constexpr uint64_t usualWork = 500'000, searchWork = 1'500'000;
  solver::Resources &resources = analysis.session.resources;
  const auto attempt = [&](auto guess, uint64_t work = usualWork) {
    const llvm::SaveAndRestore limit(resources.workLimit, resources.limitAfter(work));
    return llvm::any_of(suspects, [&](Suspect &suspect) {
      try {
        const Guess found = guess(suspect);
        if (found)
          causes.push_back(*found);
        return found.has_value();
      } catch (const IntOverflow &) {
        return false;
      }
    });
  };
  // These are specific enough to be the whole story.
  if (attempt(blameGridAxis) || attempt(blameBlock) || attempt(blameNull) ||
      attempt(blameTruncation) || attempt(blameNarrowArithmetic, searchWork) ||
      attempt(blameLayout) || attempt(blameStride) || attempt(blameSwizzle) ||
      attempt(blamePadding) || attempt(blameFloat) || attempt(blameSearch))
    return causes;
  // A test of what was loaded may be off by one, or the data may be wrong.
  const bool isOffByOne = attempt(blameComparison);
  if (attempt(blameContents, searchWork) ||
      (!isOffByOne && (attempt(blameWrap) || attempt(blameAlignment))))
    return causes;
  // Where the kernel, the launch and a size disagree, the size may be the one that is wrong.
  for (const auto guess : {blameArgument, blameSwappedIndices, blameLimit, blameBound, blameOffset,
                           blameDimAtEdge, blameGrid, blameMask})
    if (causes.empty())
      attempt(guess);
  attempt(blameSize, searchWork);
  if (causes.empty())
    attempt(blameArrayShape);
  return causes;
}

void explain(const Analysis &analysis, const Item &item, const std::vector<Explanation> &causes,
             report::Finding &finding) {
  if (item.verdict != report::Verdict::Refuted)
    return;
  const llvm::Instruction *culprit = nullptr;
  for (const Explanation &explanation : causes)
    if (explanation.item == &item) {
      finding.causes.push_back(explanation.cause);
      culprit = culprit ? culprit : explanation.culprit;
    }
  Trace trace(analysis, item);
  addExpressions(analysis, trace, culprit, finding);
}

} // namespace kcheck::verify

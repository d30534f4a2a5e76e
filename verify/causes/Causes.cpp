#include "verify/causes/Causes.h"

#include "analyzer/support/InputError.h"

#include <llvm/Support/SaveAndRestore.h>

namespace kcheck::verify {

bool Suspect::proves(const launch::BoundLaunch &launch, const model::Repairs &repairs) {
  if (proofsLeft == 0 || analysis.session.resources.exhausted())
    return false;
  --proofsLeft;
  // Unrolling a deep nest, such as cuRAND's, takes seconds. Not if summaries settled all else.
  constexpr unsigned deepNest = 3;
  if (!analysis.model->hasShortLoops || analysis.count(report::Verdict::Unknown) != 0 ||
      llvm::none_of(analysis.session.kernel.loops.getLoopsInPreorder(),
                    [](const llvm::Loop *loop) { return loop->getLoopDepth() >= deepNest; }))
    return isProved(analysis.session, launch, repairs);
  try {
    return Analysis(analysis.session, launch, {false, repairs}).provesAll();
  } catch (const InputError &) {
    return false;
  }
}

bool Suspect::keepsItsWork(const launch::BoundLaunch &launch, const model::Repairs &repairs) const {
  if (!overrun())
    return true;
  const bool atStart = item.fault && item.fault->byteOffset < 0;
  Analysis repaired(analysis.session, launch, {false, repairs});
  return llvm::any_of(repaired.items, [&](const Item &other) {
    if (!other.isAbout(effects::FaultKind::OutOfBounds))
      return false;
    const model::Access &access = *other.obligation.access;
    const model::Object &object = repaired.model->objects[access.object];
    const Term fallsShort = atStart ? nonNegative(access.offset - 1)
                                    : lessThan(access.offset + access.bytes, object.bytes);
    return object.key == overrun()->key &&
           repaired.solverFor(other)
                   .search(other.guard(), fallsShort, solver::Solver::Effort::Brief)
                   .status == solver::Decision::Status::Counterexample;
  });
}

Explanation Suspect::because(std::string kind, std::string message,
                             const llvm::Instruction *culprit) const {
  return {{std::move(kind), std::move(message),
           culprit ? std::optional(frontend::locate(*culprit)) : std::nullopt},
          &item,
          culprit};
}

const model::Object *Suspect::overrun() const {
  if (!item.isAbout(effects::FaultKind::OutOfBounds))
    return nullptr;
  const model::Object &object = analysis.model->objects[*item.obligation.object];
  return object.kind == model::Object::Kind::Null ? nullptr : &object;
}

std::vector<Explanation> findCauses(const Analysis &analysis,
                                    const std::vector<const Item *> &items) {
  // A repair must mend all faults, so one finding of each check is enough to guess from.
  std::vector<Suspect> suspects;
  unsigned proofsLeft = 100;
  for (const Item *item : items)
    if (item->verdict == report::Verdict::Refuted &&
        llvm::none_of(suspects, [&](const Suspect &s) { return s.item.check == item->check; }))
      suspects.push_back({analysis, *item, Trace(analysis, *item), proofsLeft});

  std::vector<Explanation> causes;
  // The verdict should not wait long for its explanation. Each kind of guess has a budget of its
  // own, so that a wrong one cannot starve the right one. A search for a number takes many proofs.
  constexpr uint64_t usualWork = 500'000, searchWork = 1'500'000;
  solver::Resources &resources = analysis.session.resources;
  const auto attempt = [&](auto guess, uint64_t work = usualWork) {
    const llvm::SaveAndRestore limit(resources.workLimit, resources.limitAfter(work));
    for (Suspect &suspect : suspects)
      if (std::optional<Explanation> found = guess(suspect)) {
        causes.push_back(std::move(*found));
        return true;
      }
    return false;
  };
  // These are specific enough to be the whole story.
  if (attempt(blameTruncation) || attempt(blameNarrowArithmetic, searchWork) ||
      attempt(blameStrides) || attempt(blameContents, searchWork) || attempt(blameWrap))
    return causes;
  // A guard, a grid and a size that disagree can each be the one that is wrong.
  if (!attempt(blameComparison))
    attempt(blameGridOrTail);
  attempt(blameSize, searchWork);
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

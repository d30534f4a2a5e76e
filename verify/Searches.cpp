#include "verify/Searches.h"

#include "analyzer/model/LoweredKernel.h"

namespace kcheck::verify {

using report::Verdict;

Search search(Session &session, const Analysis &finished, bool mayRefute) {
  auto analysis = std::make_unique<Analysis>(session, finished);
  if (analysis->provesAllCheaply())
    return {Verdict::Proved, std::move(analysis)};
  // A second model, and a replay, cost in proportion to the kernel.
  constexpr unsigned mostInstructions = 3'000;
  if (session.kernel.function.getInstructionCount() > mostInstructions)
    return {};
  if (session.checks.front()->followsStores)
    if (auto detailed = std::make_unique<Analysis>(session, finished.launch);
        detailed->provesAllCheaply())
      return {Verdict::Proved, std::move(detailed)};
  if (mayRefute && analysis->findsCertainFault())
    return {Verdict::Refuted, std::move(analysis)};
  return {analysis->count(Verdict::Unknown) == 0 ? Verdict::Proved : Verdict::Unknown,
          std::move(analysis)};
}

void absorb(report::LaunchReport part, report::LaunchReport &whole) {
  for (const report::Finding &finding : part.findings)
    // What the model leaves out is open under every check.
    if (llvm::none_of(whole.findings, [&](const report::Finding &known) {
          return known.message == finding.message && known.location == finding.location;
        }))
      whole.findings.insert(
          finding.status == Verdict::Refuted
              ? std::ranges::find(whole.findings, Verdict::Unknown, &report::Finding::status)
              : whole.findings.end(),
          finding);
  if (whole.verdict == Verdict::Proved || part.verdict == Verdict::Refuted)
    whole.verdict = part.verdict;
  using Counts = report::ObligationCounts;
  for (const auto count : {&Counts::total, &Counts::proved, &Counts::refuted, &Counts::unknown})
    whole.obligations.*count += part.obligations.*count;
  for (const auto list : {&report::LaunchReport::checks, &report::LaunchReport::assumptions})
    for (std::string &text : part.*list)
      if (!llvm::is_contained(whole.*list, text))
        (whole.*list).push_back(std::move(text));
  llvm::append_range(whole.unprovedSites, part.unprovedSites);
  llvm::sort(whole.unprovedSites);
  whole.unprovedSites.erase(llvm::unique(whole.unprovedSites), whole.unprovedSites.end());
  if (part.maxSafe)
    whole.maxSafe = std::min(whole.maxSafe, part.maxSafe);
  whole.usesValues |= part.usesValues;
  whole.vacuous &= whole.verdict == Verdict::Proved;
  for (auto [stage, more] : llvm::zip(whole.stages, part.stages)) {
    stage.seconds += more.seconds;
    stage.decided += more.decided;
  }
}

} // namespace kcheck::verify

#pragma once

#include "report/Report.h"

namespace kcheck::report {

enum ExitStatus { exitProved = 0, exitRefuted = 1, exitBadInput = 2, exitUnknown = 3, exitBug = 4 };

/// "proved", "refuted", "unknown" or "error".
const char *name(Verdict verdict);

/// The gravest verdict of any launch; Error if there is no launch.
Verdict verdictOf(const Report &report);

/// Whether a limit on time or memory left the finding open. Nothing lets such a finding pass.
bool wasCutShort(const Finding &finding);

/// Whether it was confirmed, in the report's launch or in another build, which leaves no witness.
bool isFault(const Finding &finding);

/// Unlike the verdict, these heed the baseline and --allow-unknown.
ExitStatus exitStatus(const LaunchReport &launch, bool allowUnknown);
ExitStatus exitStatus(const Report &report);

/// "12 launches: 10 proved, 2 refuted".
std::string summaryLine(const Report &report);

} // namespace kcheck::report

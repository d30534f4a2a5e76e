#pragma once

#include "replay/Replay.h"
#include "report/Report.h"

/// Between a replay's scenarios and faults, and a report's witnesses and findings.
namespace kcheck::replay {

/// The name of the check that rules the fault out.
const char *checkOf(Fault::Kind kind);

/// `device` is "cpu" or "gpu".
report::Finding findingOf(const Fault &fault, const frontend::Kernel &kernel,
                          const launch::BoundLaunch &launch, const Scenario &scenario,
                          const std::string &device);

/// Adds the finding unless the report has one for that check, place and buffer.
void addFinding(report::LaunchReport &report, report::Finding finding);

/// The run that a finding's witness describes. Throws InputError if it does not fit the kernel.
Scenario scenarioOf(const report::Finding &finding, const launch::Signature &signature,
                    const launch::BoundLaunch &launch);

} // namespace kcheck::replay

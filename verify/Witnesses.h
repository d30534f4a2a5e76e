#pragma once

#include "analyzer/term/Floats.h"
#include "verify/CompiledKernel.h"

namespace kcheck::checks {
struct Fault;
} // namespace kcheck::checks

/// Between a replay's scenarios and faults, and a report's witnesses and findings.
namespace kcheck::verify {

/// Fills in the contents of a run, and the threads of its fault.
void describeRun(const launch::BoundLaunch &launch, const replay::Scenario &scenario,
                 const replay::Fault *fault, report::Witness &witness);
void describeAccess(const checks::Fault &fault, report::Witness &witness);
/// Does nothing unless the fault is an unwritten output.
void describeUnwritten(const checks::Fault &fault, report::Witness &witness);

/// The formats in which a kernel computes with scalars and with what buffers hold, by the names
/// that a witness gives those.
using FloatUses = std::map<std::string, term::FloatFormat>;
/// A witness holds floats as their bits. This adds what numbers those stand for. The uses settle
/// what the declared types leave open.
void spellFloats(const launch::Signature &signature, const launch::BoundLaunch &launch,
                 const FloatUses &uses, report::Witness &witness);

/// For a fault that no proof led to.
report::Finding findingOf(const replay::Fault &seen, const CompiledKernel &kernel,
                          const launch::BoundLaunch &launch, const replay::Scenario &scenario,
                          Device device);

/// Adds the finding unless the report has one for that check, place and buffer.
void addFinding(report::LaunchReport &report, report::Finding finding);

/// The run that a finding's witness describes. Throws InputError if it does not fit the kernel.
replay::Scenario scenarioOf(const report::Finding &finding, const launch::Signature &signature,
                            const launch::BoundLaunch &launch);

/// Whether a run met a fault of the finding's check at its line and column.
bool recurs(const report::Finding &finding, const replay::Outcome &outcome);

} // namespace kcheck::verify

#pragma once

#include "analyzer/support/Reason.h"
#include "host/launcher/Follow.h"
#include "verify/Verify.h"

namespace kcheck::batch {

/// Makes a fault an unknown, since the program may never get to it.
void doubt(report::Finding &finding, Reason why, const std::string &because);

/// One report on a call, from those on its launches.
class CallReport {
public:
  CallReport(const launch::Launch &call, const verify::Options &options,
             const host::Followed &followed);

  void add(const host::MadeLaunch &made, report::LaunchReport report);
  /// A finding about the host code.
  void add(report::Finding finding);
  /// A check that neither a launch nor the host code has settled.
  void leaveOpen(const std::string &check);
  bool isRefuted() const;
  report::LaunchReport finish();

private:
  void list(report::Finding finding);

  const launch::Launch &call;
  const host::Followed &followed;
  report::LaunchReport result;
  std::vector<std::string> searched;
  bool isVacuous = true;
};

} // namespace kcheck::batch

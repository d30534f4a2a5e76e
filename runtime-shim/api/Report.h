#pragma once

#include "runtime-shim/client/Protocol.h"

#include <kcheck/runtime.h>

struct kcheck_report {
  /// Takes the text and findings of a worker's report.
  void read(const kcheck::shim::Message &report);

  std::string text;
  kcheck_protection protection = KCHECK_UNPROTECTED;
  std::vector<kcheck_finding> findings;
  /// Owns the strings of the findings.
  std::vector<kcheck::shim::Message> messages;
};

#include "driver/cli/Rules.h"

#include "host/Host.h"
#include "verify/Verify.h"

namespace kcheck::cli {

report::Rules allRules() {
  report::Rules rules{
      {host::danglingShape, {host::summary, host::advice}},
      {"timeout",
       {"The launch was stopped at the time limit.",
        "Nothing is known about it. Raise --timeout, or narrow the dims."}},
      {"memory-limit",
       {"The launch was stopped at the memory limit.",
        "Nothing is known about it. Raise --memory-limit."}},
      {"stopped-at-fault",
       {"The run stopped at a fault that the baseline may accept, and left other sites open.",
        "Give --baseline to the run itself, not only to kcheck report or kcheck merge."}},
      {"other-build",
       {"The source differs for an architecture or compiler that could not be checked.",
        "State how you build it, with --arch or the compiler's flags."}},
      {"inferred-launch",
       {"No fault was found, but the launch was a guess.",
        "State --grid and --block, or write a manifest with --init, to get a proof."}},
  };
  for (const verify::CheckInfo &check : verify::listChecks())
    rules[check.name] = {check.summary, check.advice};
  return rules;
}

} // namespace kcheck::cli

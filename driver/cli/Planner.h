#pragma once

#include "driver/batch/Plan.h"
#include "driver/cli/CheckOptions.h"

namespace kcheck::cli {

/// Whether an operand names source text, rather than a manifest or a folder of them.
bool namesSource(const std::string &operand);

/// The launch that the flags alone give to a source file. Reads standard input for "-".
struct SourceLaunch {
  launch::Launch launch;
  std::optional<std::string> text;
};
/// Throws InputError if -p gives it several sets of flags.
SourceLaunch launchOfSource(const std::string &operand, const LaunchOptions &options);

/// The launches that the operands and flags name. An operand that cannot be used becomes an error
/// in the plan; options that cannot be used throw InputError.
batch::Plan makePlan(const Arguments &operands, const LaunchOptions &options,
                     const AnalysisOptions &analysis);

} // namespace kcheck::cli

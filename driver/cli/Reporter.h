#pragma once

#include "driver/cli/Destinations.h"
#include "driver/cli/StatusLine.h"
#include "report/Baseline.h"

#include <functional>

namespace kcheck::cli {

/// Takes a command's results to the user: owns the report options, prints text as launches finish,
/// writes the other formats at the end, and decides the exit status.
class Reporter {
public:
  /// Declares the report options.
  explicit Reporter(ArgumentParser &parser);

  /// Parses the arguments and calls `command`, which adds launches, or returns false if it has
  /// answered in some other way. What it throws is reported like a launch. Returns the exit status.
  int run(const Arguments &arguments, const std::function<bool()> &command);

  /// How many launches will be added; several make the text a batch's.
  void expect(size_t launches) { expected = launches; }
  void add(report::LaunchReport launch);
  void showProgress(size_t done, const batch::Activity &oldest = {}) {
    progress.show(done, expected, oldest);
  }

  /// Whether some report shows the range of each access.
  bool wantsAccesses() const;
  bool usesBaseline() const { return baseline.has_value(); }

  report::Report report;
  /// Some launches of the inputs were left out, so no baseline entry can be called stale.
  bool isPartial = false;

private:
  ArgumentParser &parser;
  Arguments formats, files;
  std::optional<std::string> color, baselinePath, newBaselinePath;
  std::optional<report::Baseline> baseline;
  report::TextStyle style;
  std::vector<Destination> destinations;
  size_t expected = 1;
  StatusLine progress;

  void openDestinations();
  void validateOptions();
  void closeBaseline();
  bool printsText() const;
  report::TextStyle styleFor(int descriptor) const;
  int finish();
};

} // namespace kcheck::cli

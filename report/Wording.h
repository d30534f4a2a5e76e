#pragma once

#include "report/Bugs.h"

#include <span>

/// The phrases that every format shares.
namespace kcheck::report {

/// "1 byte", "4 bytes".
std::string counted(Int count, const std::string &noun, const std::string &plural = "");

/// "file:line:column", without the parts that are not known.
std::string describe(const SourceLocation &location);

/// The manifest or source that a launch came from: "a.kcheck.json", "b.kcheck.json[2]".
std::string origin(const LaunchReport &launch);

/// What the verdict covers, as in "3 accesses, 9 obligations"; the message of an error.
std::string outcome(const LaunchReport &launch);

/// Why it was not checked, without the file's name.
std::string describe(const Unchecked &unchecked);
/// None for a shard: another one may have read those files.
std::span<const Unchecked> uncheckedOf(const Report &report);

/// For a launch that is `vacuous`.
std::string vacuityWarning(const LaunchReport &launch);

struct Detail {
  std::string label, text;
};
/// What there is to say about a finding besides its message and its causes.
std::vector<Detail> details(const Finding &finding);
/// What there is to say about a launch besides its verdict and its findings.
std::vector<Detail> details(const LaunchReport &launch);

/// What stands at a further site of a bug.
std::string describeOtherSite(const Finding &site);
/// The message, details, causes and other sites as plain lines, for formats that show the source
/// themselves.
std::string fullMessage(const Bug &bug);

/// The findings for a format that must pin each to a file: one without a place gets the launch's
/// file, and an undecided launch without findings gets one that says why.
std::vector<Finding> locatedFindings(const LaunchReport &launch);

/// A location's column counted in characters, not bytes.
unsigned characterColumn(const LaunchReport &launch, const SourceLocation &location);

/// Null if the report does not hold that line.
const std::string *sourceLine(const LaunchReport &launch, const std::string &file, unsigned line);

/// Replaces what a terminal or an XML parser would act on or choke on; keeps tabs and newlines.
std::string printable(std::string_view text);

/// As one word for a POSIX shell.
std::string shellQuote(const std::string &word);

/// Whether the entry is a file that `kcheck host` checked, and not a launch.
bool isHostFile(const LaunchReport &launch);
/// "cause" or "fix-it".
std::string labelOf(const Cause &cause);

} // namespace kcheck::report

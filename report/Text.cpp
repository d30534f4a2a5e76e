#include "report/Text.h"

#include "report/Summary.h"
#include "report/Wording.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/Unicode.h>

namespace kcheck::report {
namespace {

// ANSI graphic renditions.
constexpr const char *bold = "1", *red = "1;31", *green = "1;32", *yellow = "1;33", *cyan = "1;36",
                     *faint = "2";

const char *colorOf(Verdict verdict) {
  return verdict == Verdict::Proved ? green : verdict == Verdict::Unknown ? yellow : red;
}

/// The part of a line around a byte, split at that byte.
struct Window {
  std::string before, after;
};

Window windowOf(llvm::StringRef line, size_t at, size_t width) {
  at = std::min(at, line.size());
  const size_t indent = std::min(line.find_first_not_of(" \t"), at);
  size_t start = 0, end = line.size();
  if (line.size() > width) {
    const size_t centred = at - std::min(at, width / 2);
    start = std::max(indent, std::min(centred, line.size() - width));
    end = std::min(line.size(), start + width);
  }
  const auto toBoundary = [&](size_t index) {
    while (index > 0 && index < line.size() && (line[index] & 0xC0) == 0x80)
      --index;
    return index;
  };
  const auto piece = [&](size_t from, size_t to) {
    std::string text = printable(line.slice(toBoundary(from), toBoundary(to)));
    std::ranges::replace(text, '\t', ' ');
    return text;
  };
  return {(start > indent ? "... " : "") + piece(start, at),
          piece(at, end) + (end < line.size() ? " ..." : "")};
}

class Printer {
public:
  explicit Printer(const TextStyle &style) : style(style) {}

  std::string text;

  std::string paint(const char *color, const std::string &plain) const {
    return style.color ? "\033[" + (color + ("m" + printable(plain))) + "\033[0m"
                       : printable(plain);
  }

  void headline(const std::string &place, const char *color, const std::string &severity,
                const std::string &message) {
    text += paint(bold, (place.empty() ? "kcheck" : place) + ":") + " " +
            paint(color, severity + ":") + " " + message + "\n";
  }

  void printFindings(const LaunchReport &launch) {
    for (const Bug &bug : bugsOf(launch.findings))
      print(launch, bug);
  }

  void print(const LaunchReport &launch) {
    const bool passes = exitStatus(launch, false) == exitProved;
    if (style.quiet && passes && !launch.vacuous)
      return;
    for (const std::string &warning : launch.warnings)
      headline(style.batch ? origin(launch) : "", yellow, "warning", printable(warning));
    if (launch.verdict == Verdict::Error) {
      const bool namesItself = launch.error.find(origin(launch)) != std::string::npos;
      headline(namesItself || (launch.manifest.empty() && !style.batch) ? "" : origin(launch), red,
               launch.internalError ? "internal error" : "error",
               printable(llvm::StringRef(launch.error).rtrim()));
      return;
    }
    bool hasDiagnostics = false;
    for (const Bug &bug : bugsOf(launch.findings))
      if (!bug.first.accepted || style.verbose) {
        print(launch, bug);
        hasDiagnostics = true;
      }
    printVerdict(launch);
    if (!style.batch || !passes || style.verbose || launch.vacuous || launch.maxSafe)
      print(details(launch));
    if (style.verbose)
      printVerbose(launch);
    if (style.batch && hasDiagnostics)
      text += "\n";
  }

private:
  const TextStyle &style;

  void print(const std::vector<Detail> &lines) {
    for (const auto &[label, detail] : lines)
      text += paint(faint, llvm::formatv("{0,11}", label + ":")) + " " + printable(detail) + "\n";
  }

  void printSource(const LaunchReport &launch, const SourceLocation &location, const char *color) {
    const std::string *line = sourceLine(launch, location.file, location.line);
    if (!line)
      return;
    const size_t width = std::max(style.width, 56U) - 16;
    const auto [before, after] = windowOf(*line, std::max(location.column, 1U) - 1, width);
    const std::string gutter = llvm::formatv("{0,5} |", location.line);
    text += paint(faint, gutter) + " " + before + after + "\n";
    if (location.column == 0)
      return;
    const int columns = llvm::sys::unicode::columnWidthUTF8(before);
    const size_t token = llvm::StringRef(after)
                             .take_while([](char c) { return llvm::isAlnum(c) || c == '_'; })
                             .size();
    text += paint(faint, std::string(gutter.size() - 1, ' ') + "|") + " " +
            std::string(columns < 0 ? before.size() : columns, ' ') +
            paint(color, "^" + std::string(std::max<size_t>(token, 1) - 1, '~')) + "\n";
  }

  void printNote(const LaunchReport &launch, const SourceLocation &location,
                 const std::string &severity, const std::string &message) {
    headline(describe(location), cyan, severity, printable(message));
    printSource(launch, location, cyan);
  }

  void print(const LaunchReport &launch, const Bug &bug) {
    const Finding &finding = bug.first;
    const std::vector<Cause> causes = bug.causes();
    const char *color = finding.accepted ? cyan : colorOf(finding.status);
    const std::string place = describe(finding.location);
    headline(place.empty() ? origin(launch) : place, color,
             finding.accepted                     ? "accepted"
             : finding.status == Verdict::Refuted ? "error"
                                                  : "warning",
             paint(bold, finding.message) + " [" + printable(finding.check) + "]");
    printSource(launch, finding.location, color);
    print(details(finding));
    for (const Cause &cause : causes)
      if (!cause.location)
        print({{labelOf(cause), cause.message}});
    printOtherThread(launch, finding);
    for (const Cause &cause : causes)
      if (cause.location)
        printNote(launch, *cause.location, "note", labelOf(cause) + ": " + cause.message);
    printOtherSites(launch, bug);
  }

  void printOtherThread(const LaunchReport &launch, const Finding &finding) {
    if (finding.witness && finding.witness->other && finding.witness->other->location.line > 0)
      printNote(launch, finding.witness->other->location, "note", "the other thread is here");
  }

  void printOtherSites(const LaunchReport &launch, const Bug &bug) {
    const std::vector<const Finding *> shown =
        style.verbose || style.allSites ? bug.others : bug.fewOthers();
    for (const Finding *site : shown) {
      headline(describe(site->location), cyan, "note", printable(describeOtherSite(*site)));
      if (!style.verbose)
        continue;
      printSource(launch, site->location, cyan);
      print(details(*site));
      printOtherThread(launch, *site);
    }
    if (shown.size() < bug.others.size())
      print({{"same bug", "at " + counted(bug.others.size() - shown.size(), "more site") +
                              ", which --verbose lists"}});
  }

  void printVerdict(const LaunchReport &launch) {
    std::string line = launch.kernel.empty() ? origin(launch) : launch.kernel;
    if (style.batch && !launch.kernel.empty())
      line += " (" + origin(launch) + ")";
    line += ": " + outcome(launch);
    if (const auto accepted = std::ranges::count(launch.findings, true, &Finding::accepted))
      line += "; " + std::to_string(accepted) + " in the baseline";
    text += paint(colorOf(launch.verdict), name(launch.verdict) + std::string(":")) + " " +
            printable(line) + "\n";
  }

  void printVerbose(const LaunchReport &launch) {
    print({{"checks", llvm::join(launch.checks, ", ")}});
    for (const AccessSummary &access : launch.accessSummaries) {
      std::string line = describe(access.location) + ": " + access.kind + " " + access.buffer;
      if (!access.least.empty() || !access.greatest.empty())
        line += "[" + (access.least.empty() ? "?" : access.least) + " .. " +
                (access.greatest.empty() ? "?" : access.greatest) + "]";
      line += std::string(": ") + name(access.verdict);
      print({{"access", access.stage.empty() ? line : line + " (" + access.stage + ")"}});
    }
    for (const Stage &stage : launch.stages) {
      std::string line = llvm::formatv("{0}: {1:F1} ms", stage.name, stage.seconds * 1000);
      if (stage.decided > 0)
        line += ", " + std::to_string(stage.decided) + " decided";
      print({{"stage", line}});
    }
    print({{"time", llvm::formatv("{0:F1} ms", launch.seconds * 1000)}});
  }
};

} // namespace

std::string renderText(const LaunchReport &launch, const TextStyle &style) {
  Printer printer(style);
  printer.print(launch);
  return std::move(printer.text);
}

std::string renderFindings(const LaunchReport &launch, const TextStyle &style) {
  Printer printer(style);
  printer.printFindings(launch);
  return std::move(printer.text);
}

std::string renderClosing(const Report &report, const TextStyle &style) {
  Printer printer(style);
  for (const std::string &entry : report.staleBaseline)
    printer.headline("", yellow, "warning", "stale baseline entry: " + printable(entry));
  constexpr size_t mostListed = 50;
  const std::span<const Unchecked> unchecked = uncheckedOf(report);
  const size_t listed = style.verbose ? unchecked.size() : std::min(unchecked.size(), mostListed);
  for (const Unchecked &item : unchecked.first(listed))
    printer.headline(item.file, yellow, "warning", printable(describe(item)));
  if (listed < unchecked.size())
    printer.headline("", yellow, "warning",
                     "not checked: " + std::to_string(unchecked.size() - listed) +
                         " more, which --verbose lists");
  if (style.batch)
    printer.text += printer.paint(bold, summaryLine(report)) + "\n";
  return std::move(printer.text);
}

std::string renderText(const Report &report, TextStyle style) {
  style.batch |= report.launches.size() > 1;
  std::string text;
  for (const LaunchReport &launch : report.launches)
    text += renderText(launch, style);
  return text + renderClosing(report, style);
}

} // namespace kcheck::report

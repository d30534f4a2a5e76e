#include "report/Wording.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/JSON.h>

namespace kcheck::report {
namespace {

using kcheck::toString;

std::string listed(const std::vector<Int> &numbers) {
  return "[" + llvm::join(llvm::map_range(numbers, [](Int n) { return toString(n); }), ", ") + "]";
}

std::string threadName(const Index3 &block, const Index3 &thread) {
  const auto tuple = [](const Index3 &index) {
    return "(" + toString(index[0]) + ", " + toString(index[1]) + ", " + toString(index[2]) + ")";
  };
  return "block " + tuple(block) + ", thread " + tuple(thread);
}

std::string assignments(const NamedValues &values,
                        const std::map<std::string, std::string> &reals = {}) {
  std::vector<std::string> parts;
  for (const auto &[name, value] : values)
    parts.push_back(name + " = " + (reals.contains(name) ? reals.at(name) : toString(value)));
  return llvm::join(parts, ", ");
}

/// The index as a row-major position, if the shape covers exactly the buffer. Only the first axis
/// that is longer than 1 can then be out of range.
std::optional<std::vector<Int>> position(const Witness &witness) {
  Int rest = witness.bufferBytes.value_or(0);
  for (const Int size : witness.shape) {
    if (size <= 0 || rest % size != 0)
      return std::nullopt;
    rest /= size;
  }
  if (witness.shape.size() < 2 || rest != witness.elementBytes)
    return std::nullopt;
  size_t outermost = 0;
  while (outermost + 1 < witness.shape.size() && witness.shape[outermost] == 1)
    ++outermost;
  std::vector<Int> indices(witness.shape.size());
  indices[outermost] = *witness.elementIndex;
  for (size_t axis = indices.size() - 1; axis > outermost; --axis) {
    indices[axis] = floorMod(indices[outermost], witness.shape[axis]);
    indices[outermost] = floorDiv(indices[outermost], witness.shape[axis]);
  }
  return indices;
}

std::string indexDetail(const Witness &witness) {
  if (!witness.elementIndex)
    return "";
  std::string text = toString(*witness.elementIndex);
  if (const auto indices = position(witness))
    text += ", row-major " + listed(*indices) + ",";
  return witness.shape.empty() ? text : text + " in shape " + listed(witness.shape);
}

std::string bytesDetail(const Witness &witness) {
  if (!witness.byteOffset || !witness.accessBytes)
    return "";
  const Int start = *witness.byteOffset, end = start + *witness.accessBytes;
  std::string access = counted(*witness.accessBytes, "byte") + " at offset " + toString(start);
  if (!witness.bufferBytes)
    return access;
  const Int size = *witness.bufferBytes;
  const std::string buffer = "the " + toString(size) + "-byte buffer";
  if (start < 0)
    return access + ", " + counted(-start, "byte") + " before " + buffer;
  if (start > size)
    return access + ", " + counted(start - size, "byte") + " after " + buffer;
  if (start == size)
    return access + ", just after " + buffer;
  if (end > size)
    return access + ", reaching " + counted(end - size, "byte") + " beyond " + buffer;
  return access + " of " + buffer;
}

std::string contentsDetail(const Witness &witness) {
  constexpr size_t mostShown = 8;
  std::vector<std::string> parts;
  for (const Contents &entry : llvm::ArrayRef(witness.contents).take_front(mostShown)) {
    const bool isElement = entry.bytes > 0 && entry.byteOffset % entry.bytes == 0;
    parts.push_back(entry.buffer +
                    (isElement ? "[" + toString(entry.byteOffset / entry.bytes) + "]"
                               : " at byte " + toString(entry.byteOffset)) +
                    " = " + (entry.real.empty() ? toString(entry.value) : entry.real));
  }
  if (witness.contents.size() > mostShown)
    parts.push_back("and " + toString(witness.contents.size() - mostShown) + " more");
  if (!witness.fill.empty())
    parts.push_back(std::string(parts.empty() ? "each element" : "each other element") +
                    (witness.fill == "one" ? " holds the allowed value nearest to 1"
                     : witness.fill == "lowest"
                         ? " that may hold anything holds the least value of its type"
                     : witness.fill == "nan" ? " that may hold any float holds NaN"
                                             : " holds its " + witness.fill + " allowed value"));
  return llvm::join(parts, ", ");
}

std::string confirmation(const Finding &finding) {
  if (finding.confirmed.empty())
    return finding.status == Verdict::Refuted && finding.witness ? "no, replay is off" : "";
  if (finding.confirmed == "proof")
    return "by a proof over all threads";
  return finding.confirmed == "launch"
             ? "by evaluating the launch"
             : "by a replay on the " + llvm::StringRef(finding.confirmed).upper();
}

std::vector<Detail> withoutEmpty(std::vector<Detail> all) {
  std::erase_if(all, [](const Detail &detail) { return detail.text.empty(); });
  return all;
}

} // namespace

std::string counted(Int count, const std::string &noun, const std::string &plural) {
  return toString(count) + " " + (count == 1 ? noun : plural.empty() ? noun + "s" : plural);
}

std::string describe(const SourceLocation &location) {
  std::string text = location.file;
  if (location.line > 0)
    text += ":" + toString(location.line);
  if (location.line > 0 && location.column > 0)
    text += ":" + toString(location.column);
  return text;
}

std::string origin(const LaunchReport &launch) {
  const std::string &file = launch.manifest.empty() ? launch.source : launch.manifest;
  return launch.launchIndex ? file + "[" + toString(*launch.launchIndex) + "]" : file;
}

bool isHostFile(const LaunchReport &launch) {
  return launch.checks.size() == 1 && launch.checks.front() == "dangling-shape";
}

std::string labelOf(const Cause &cause) {
  return llvm::is_contained({"fix-it", "launch", "allocation"}, cause.kind) ? cause.kind : "cause";
}

std::string outcome(const LaunchReport &launch) {
  if (launch.verdict == Verdict::Error)
    return launch.error;
  const ObligationCounts &counts = launch.obligations;
  const std::string obligations = counted(counts.total, "obligation");
  if (launch.verdict == Verdict::Proved && isHostFile(launch))
    return "no dangling view found, " + obligations;
  if (launch.verdict == Verdict::Proved)
    return (launch.kernelLaunches ? counted(*launch.kernelLaunches, "launch", "launches") + ", "
                                  : "") +
           counted(launch.accesses, "access", "accesses") + ", " + obligations +
           (launch.notDecided.empty() ? ""
                                      : "; not decided: " + llvm::join(launch.notDecided, ", "));
  if (launch.findings.empty() && !launch.inferredLaunch.empty())
    return "no fault under the inferred launch; state --grid and --block for a proof";
  const std::vector<Bug> bugs = bugsOf(launch.findings);
  const size_t faults =
      llvm::count_if(bugs, [](const Bug &bug) { return bug.first.status == Verdict::Refuted; });
  const size_t sites = std::ranges::count(launch.findings, Verdict::Refuted, &Finding::status);
  std::string text = faults > 0 ? counted(faults, "fault") : "no fault found";
  if (sites > faults)
    text += " at " + counted(sites, "site");
  if (bugs.size() > faults)
    text += ", " + toString(bugs.size() - faults) + " undecided";
  if (counts.total > 0)
    text += "; " + toString(counts.proved) + " of " + obligations + " proved";
  return text;
}

std::string describe(const Unchecked &unchecked) {
  switch (unchecked.kind) {
  case Unchecked::Kind::Kernel:
    return "not checked: no manifest launches the kernel '" + unchecked.kernel + "'";
  case Unchecked::Kind::Source: return "not checked: no manifest launches a kernel of this file";
  case Unchecked::Kind::Manifest: break;
  }
  return "not checked: this looks like a manifest, but its name does not end in .kcheck.json";
}

std::span<const Unchecked> uncheckedOf(const Report &report) {
  return std::span(report.unchecked).first(report.shard ? 0 : report.unchecked.size());
}

std::string vacuityWarning(const LaunchReport &launch) {
  return "no thread of '" + launch.kernel +
         "' reaches any memory access, at any size, so its proof is about nothing; see whether the "
         "grid, the dims and the arguments are as you meant them";
}

std::vector<Detail> details(const Finding &finding) {
  const Witness witness = finding.witness.value_or(Witness());
  std::string other;
  if (witness.other)
    other = threadName(witness.other->block, witness.other->thread);
  return withoutEmpty({
      {"index", indexDetail(witness)},
      {"bytes", bytesDetail(witness)},
      {"dims", assignments(witness.dims)},
      {"thread", witness.thread ? threadName(witness.block.value_or(Index3()), *witness.thread)
                                : std::string()},
      {"other", other},
      {"loops", assignments(witness.loops)},
      {"scalars", assignments(witness.scalars, witness.realScalars)},
      {"contents", contentsDetail(witness)},
      {"confirmed", confirmation(finding)},
      {"hint", finding.hint},
  });
}

std::vector<Detail> details(const LaunchReport &launch) {
  std::vector<Detail> all{{"inferred", launch.inferredLaunch}};
  if (launch.maxSafe) {
    const auto &[dim, limit] = *launch.maxSafe;
    all.push_back({"max safe", limit ? dim + " <= " + toString(*limit)
                                     : "no value of " + dim + " is proved safe"});
  }
  // A counterexample does not rest on them.
  if (launch.verdict != Verdict::Refuted || launch.maxSafe)
    for (const std::string &assumption : launch.assumptions)
      all.push_back({"assumes", assumption});
  return withoutEmpty(std::move(all));
}

std::string describeOtherSite(const Finding &site) {
  return "same bug: " + site.message + " [" + site.check + "]";
}

std::string fullMessage(const Bug &bug) {
  std::string text = bug.first.message;
  for (const auto &[label, detail] : details(bug.first))
    text += "\n" + label + ": " + detail;
  for (const Cause &cause : bug.causes())
    text += "\n" + labelOf(cause) + ": " + cause.message;
  for (const Finding *site : bug.others)
    text += "\n" + describe(site->location) + ": " + describeOtherSite(*site);
  return text;
}

std::vector<Finding> locatedFindings(const LaunchReport &launch) {
  std::vector<Finding> findings = launch.findings;
  if (findings.empty() && launch.verdict == Verdict::Unknown)
    findings.push_back({.check = "inferred-launch", .message = outcome(launch)});
  for (Finding &finding : findings)
    if (finding.location.file.empty())
      finding.location = {launch.manifest.empty() ? launch.source : launch.manifest};
  return findings;
}

unsigned characterColumn(const LaunchReport &launch, const SourceLocation &location) {
  const std::string *line = sourceLine(launch, location.file, location.line);
  if (!line || location.column == 0)
    return location.column;
  return location.column - llvm::count_if(llvm::StringRef(*line).take_front(location.column - 1),
                                          [](char c) { return (c & 0xC0) == 0x80; });
}

const std::string *sourceLine(const LaunchReport &launch, const std::string &file, unsigned line) {
  for (const SourceLine &candidate : launch.sourceLines)
    if (candidate.line == line && candidate.file == file)
      return &candidate.text;
  return nullptr;
}

std::string printable(std::string_view text) {
  const std::string valid =
      llvm::json::isUTF8(text) ? std::string(text) : llvm::json::fixUTF8(text);
  std::string result;
  for (size_t i = 0; i < valid.size(); ++i) {
    const llvm::StringRef rest = llvm::StringRef(valid).substr(i);
    const auto byte = static_cast<unsigned char>(rest[0]);
    const bool isC1Control = byte == 0xC2 && static_cast<unsigned char>(rest[1]) < 0xA0;
    const bool isNoCharacter = rest.starts_with("\xEF\xBF\xBE") || rest.starts_with("\xEF\xBF\xBF");
    const bool isControl = (byte < ' ' && byte != '\n' && byte != '\t') || byte == 0x7F;
    result += isControl || isC1Control || isNoCharacter ? '?' : rest[0];
    i += isNoCharacter ? 2 : isC1Control ? 1 : 0;
  }
  return result;
}

std::string shellQuote(const std::string &word) {
  const auto isPlain = [](char c) {
    return llvm::isAlnum(c) || llvm::StringRef("_-+=,./:@%").contains(c);
  };
  if (!word.empty() && llvm::all_of(word, isPlain))
    return word;
  return "'" + llvm::join(llvm::split(word, '\''), "'\\''") + "'";
}

} // namespace kcheck::report

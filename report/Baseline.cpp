#include "report/Baseline.h"

#include "analyzer/support/Files.h"
#include "analyzer/support/InputError.h"
#include "analyzer/support/Json.h"
#include "analyzer/support/Reason.h"
#include "report/Summary.h"
#include "report/Wording.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/SHA256.h>

namespace kcheck::report {
namespace {

std::string withoutSpace(llvm::StringRef text) {
  std::string result = text.str();
  std::erase_if(result, llvm::isSpace);
  return result;
}

/// The finding's line before its column, and from there to the end or a comment.
std::pair<llvm::StringRef, llvm::StringRef> codeAround(const LaunchReport &launch,
                                                       const SourceLocation &location) {
  const std::string *line = sourceLine(launch, location.file, location.line);
  const llvm::StringRef text = line ? llvm::StringRef(*line) : "";
  const size_t at = std::max(location.column, 1U) - 1;
  return {text.take_front(at), text.substr(at).split("//").first};
}

/// Whether a finding stands for code that was not analysed, where any fault may hide.
bool hidesRest(const Finding &finding) {
  return wasCutShort(finding) || finding.check == "other-build" ||
         llvm::is_contained<llvm::StringRef>({reason::tooLarge.code,
                                              reason::unmodelledControlFlow.code,
                                              reason::noLaunch.code, reason::stoppedAtFault.code},
                                             finding.reason);
}

/// After a fault, an ordinary run leaves the harder sites open without a finding.
bool leftSitesOut(const LaunchReport &launch) {
  return launch.verdict == Verdict::Refuted && !launch.exhaustive && !isHostFile(launch) &&
         launch.obligations.unknown >
             std::ranges::count(launch.findings, Verdict::Unknown, &Finding::status);
}

/// Earlier releases took Triton 3.6's columns as they are: from 0, less the indent of the `def`.
std::vector<std::string> formerFingerprints(const LaunchReport &launch, const Finding &finding) {
  std::vector<std::string> former;
  Finding moved{.check = finding.check, .buffer = finding.buffer, .location = finding.location};
  for (const unsigned shift : {1, 5, 9})
    if (finding.location.file.ends_with(".py") && finding.location.column > shift) {
      moved.location.column = finding.location.column - shift;
      former.push_back(fingerprint(launch, moved));
    }
  return former;
}

unsigned countIn(const json::Value &entry, const std::string &key, unsigned otherwise) {
  const json::Value *value = entry.find(key);
  const Int count = value ? json::asInteger(*value, "'" + key + "'") : otherwise;
  if (value && (count < 1 || count > pow2(30)))
    throw InputError("'" + key + "' must be at least 1 and of a sensible size");
  return static_cast<unsigned>(count);
}

} // namespace

std::string fingerprint(const LaunchReport &launch, const Finding &finding) {
  const auto [before, after] = codeAround(launch, finding.location);
  const std::string parts = finding.check + "\n" + finding.buffer + "\n" + withoutSpace(before) +
                            "\n" + withoutSpace(after);
  return llvm::toHex(llvm::SHA256::hash(llvm::arrayRefFromStringRef(parts)), true).substr(0, 16);
}

Baseline::Baseline(std::string path, Mode mode) : path(std::move(path)), mode(mode) {
  if (mode == Mode::Read || llvm::sys::fs::exists(this->path))
    inContext("the baseline '" + this->path + "'", [&] { read(); });
}

void Baseline::read() {
  if (!llvm::sys::fs::exists(path))
    throw InputError("there is no such file; make it with --write-baseline");
  const json::Value root = json::parse(decodeText(readFile(path)));
  if (!root.find("accepted"))
    throw InputError("this is not a baseline; make one with --write-baseline");
  if (json::asInteger(json::required(root, "version"), "'version'") != 1)
    throw InputError("this kcheck reads only version 1");
  for (const json::Value &item : json::asArray(json::required(root, "accepted"), "'accepted'")) {
    json::asObject(item, "an entry",
                   {"input", "kernel", "check", "status", "buffer", "code", "fingerprint", "count",
                    "operations", "comment"});
    const auto text = [&](const char *key) {
      return json::asString(json::required(item, key), key);
    };
    const auto note = [&](const char *key) { return item.find(key) ? text(key) : ""; };
    Entry &entry = entries[{text("input"), text("kernel"), text("check"), text("status"),
                            text("fingerprint")}];
    entry = {note("buffer"), note("code"), note("comment"), entry.count + countIn(item, "count", 1),
             std::max(entry.operations, countIn(item, "operations", 0))};
  }
}

void Baseline::apply(LaunchReport &launch) {
  const std::string &file = launch.manifest.empty() ? launch.source : launch.manifest;
  if (file.empty())
    return;
  const std::string input = relativePath(folderOf(path), file);
  checksRun[input].insert(launch.checks.begin(), launch.checks.end());
  if (leftSitesOut(launch) && llvm::none_of(launch.findings, hidesRest))
    launch.findings.push_back(
        {.check = "stopped-at-fault",
         .message = "the run that wrote this report stopped at a fault and left other sites open",
         .hint = "give --baseline to that run",
         .reason = reason::stoppedAtFault.code});
  if (launch.verdict == Verdict::Error || llvm::any_of(launch.findings, hidesRest))
    incomplete.insert(input);

  for (Finding &finding : launch.findings) {
    Key key{input, launch.kernel, finding.check, name(finding.status),
            fingerprint(launch, finding)};
    for (const std::string &former : formerFingerprints(launch, finding))
      if (const Key old{key.input, key.kernel, key.check, key.status, former};
          !entries.contains(key) && entries.contains(old))
        key = old;
    finding.accepted = !hidesRest(finding) && (mode == Mode::Update || entries.contains(key));
    if (!finding.accepted)
      continue;
    Entry &entry = entries[key];
    const unsigned operations = finding.operations.value_or(0);
    if (mode == Mode::Update) {
      entry.buffer = finding.buffer;
      entry.code = codeAround(launch, finding.location).second.take_front(60).trim();
      entry.count = std::max(entry.count, entry.matched + 1);
      entry.operations = std::max(entry.matched == 0 ? 0 : entry.operations, operations);
    }
    finding.accepted = entry.matched < entry.count;
    entry.matched += finding.accepted ? 1 : 0;
    if (finding.accepted && entry.operations != 0 && operations > entry.operations) {
      finding.accepted = false;
      finding.hint = counted(operations, "operation") +
                     " fail here, through calls or macros, and the baseline accepts " +
                     std::to_string(entry.operations);
    }
  }
}

std::vector<std::string> Baseline::takeStale() {
  std::vector<std::string> stale;
  for (auto &[key, entry] : entries) {
    const auto run = checksRun.find(key.input);
    const bool isSettled = run == checksRun.end()
                               ? !llvm::sys::fs::exists(resolvePath(folderOf(path), key.input))
                               : run->second.contains(key.check) && !incomplete.contains(key.input);
    if (!isSettled || entry.matched == entry.count)
      continue;
    stale.push_back(key.input + ": " + key.kernel + ": " + key.check +
                    (entry.code.empty() ? "" : " at '" + entry.code + "'"));
    entry.count = entry.matched;
  }
  std::erase_if(entries, [](const auto &entry) { return entry.second.count == 0; });
  return stale;
}

size_t Baseline::size() const {
  size_t total = 0;
  for (const auto &[key, entry] : entries)
    total += entry.count;
  return total;
}

void Baseline::save() const {
  json::Value list = json::array();
  for (const auto &[key, entry] : entries) {
    json::Value item = json::object({{"input", json::string(key.input)},
                                     {"kernel", json::string(key.kernel)},
                                     {"check", json::string(key.check)},
                                     {"status", json::string(key.status)},
                                     {"buffer", json::string(entry.buffer)},
                                     {"code", json::string(entry.code)},
                                     {"fingerprint", json::string(key.fingerprint)},
                                     {"count", json::integer(entry.count)}});
    if (entry.operations != 0)
      item.add("operations", json::integer(entry.operations));
    if (!entry.comment.empty())
      item.add("comment", json::string(entry.comment));
    list.push(std::move(item));
  }
  writeFile(path, json::pretty(json::object({{"version", json::integer(1)}, {"accepted", list}})));
}

} // namespace kcheck::report

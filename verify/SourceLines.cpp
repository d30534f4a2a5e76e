#include "verify/SourceLines.h"

#include "analyzer/support/Files.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/JSON.h>
#include <llvm/Support/MemoryBuffer.h>

#include <map>
#include <set>

namespace kcheck::verify {
namespace {

constexpr unsigned contextLines = 2;
constexpr size_t longestContextLine = 200;

/// Replaces bytes one for one, so that columns stay right.
std::string asUtf8(llvm::StringRef line) {
  std::string text = line.str();
  for (size_t from = 0, bad = 0; !llvm::json::isUTF8(llvm::StringRef(text).substr(from), &bad);
       from += bad)
    text[from + bad] = '?';
  return text;
}

std::optional<std::string> contentsOf(const std::string &file, const frontend::Source &source) {
  if (source.text && file == source.path)
    return source.text;
  if (!llvm::sys::fs::is_regular_file(file))
    return std::nullopt;
  const auto buffer = llvm::MemoryBuffer::getFile(file);
  return buffer ? std::optional((*buffer)->getBuffer().str()) : std::nullopt;
}

} // namespace

void attachSourceLines(report::LaunchReport &launch, const frontend::Source &source) {
  std::map<std::string, std::set<unsigned>> wanted;
  const auto want = [&](const SourceLocation &location) {
    if (location.line > 0)
      wanted[location.file].insert(location.line);
  };
  for (const report::Finding &finding : launch.findings) {
    want(finding.location);
    if (finding.witness && finding.witness->other)
      want(finding.witness->other->location);
    for (const report::Cause &cause : finding.causes)
      want(cause.location.value_or(SourceLocation()));
  }

  for (const auto &[file, lines] : wanted) {
    const std::string text = decodeText(contentsOf(file, source).value_or(""));
    llvm::StringRef rest = text;
    for (unsigned number = 1; !rest.empty(); ++number) {
      const llvm::StringRef line = rest.take_until([](char c) { return c == '\n' || c == '\r'; });
      rest = rest.substr(line.size());
      rest = rest.substr(rest.starts_with("\r\n") ? 2 : 1);
      const auto near = lines.lower_bound(number - std::min(number, contextLines));
      if (near == lines.end())
        break;
      if (*near > number + contextLines)
        continue;
      const bool isCut = !lines.contains(number) && line.size() > longestContextLine;
      launch.sourceLines.push_back(
          {file, number,
           isCut ? asUtf8(line.take_front(longestContextLine)) + " ..." : asUtf8(line)});
    }
  }
}

} // namespace kcheck::verify

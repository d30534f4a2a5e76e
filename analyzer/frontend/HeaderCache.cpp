// An entry is a Preface, the precompiled header, its identifiers, and a line for each file read.

#include "analyzer/frontend/HeaderCache.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/Support/CachePruning.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Process.h>
#include <llvm/Support/raw_ostream.h>
#include <llvm/Support/xxhash.h>

namespace kcheck::frontend {
namespace {

using namespace llvm;

/// Part of every key, so that entries of another layout are never opened.
constexpr StringLiteral formatVersion = "kcheck headers 2, LLVM " LLVM_VERSION_STRING;
constexpr uint64_t maxCacheBytes = uint64_t{512} << 20;
constexpr std::chrono::days maxUnusedTime{30};

struct Preface {
  /// Of all that follows it.
  uint64_t checksum;
  uint64_t headerBytes;
  uint64_t identifierBytes;
};

/// Empty if the user has no cache folder.
std::string entryPath(const CompileJob &job) {
  SmallString<128> path(sys::Process::GetEnv("KCHECK_CACHE_DIR").value_or(""));
  if (path.empty()) {
    if (!sys::path::cache_directory(path))
      return "";
    sys::path::append(path, "kcheck");
  }
  std::string key =
      formatVersion.str() + '\0' + join(job.arguments, StringRef("", 1)) + '\0' + job.text;
  for (const auto &[name, contents] : job.memoryFiles)
    key.append(1, '\0').append(name).append(1, '\0').append(contents);
  const XXH128_hash_t hash = xxh3_128bits(arrayRefFromStringRef(key));
  // LLVM prunes only files with this prefix.
  sys::path::append(path, "headers",
                    "llvmcache-" + utohexstr(hash.high64, true, 16) +
                        utohexstr(hash.low64, true, 16));
  return path.str().str();
}

std::string stampOf(const Twine &file) {
  sys::fs::file_status status;
  if (sys::fs::status(file, status))
    return "missing";
  return utostr(status.getSize()) + "@" +
         itostr(status.getLastModificationTime().time_since_epoch().count());
}

std::string serialized(const PrecompiledHeader &header) {
  Preface preface{0, header.bytes.size(), header.identifiers.size()};
  std::string entry(sizeof preface, '\0');
  entry += header.bytes;
  entry += header.identifiers;
  for (const std::string &file : header.files)
    entry += stampOf(file) + " " + file + "\n";
  std::memcpy(entry.data(), &preface, sizeof preface);
  preface.checksum = xxh3_64bits(StringRef(entry).drop_front(sizeof preface.checksum));
  std::memcpy(entry.data(), &preface, sizeof preface);
  return entry;
}

/// The cache only saves time, so a failure to write is not worth a word.
void store(const std::string &path, StringRef entry) {
  const StringRef folder = sys::path::parent_path(path);
  int descriptor = -1;
  SmallString<128> temporary;
  if (path.empty() || sys::fs::create_directories(folder, true, sys::fs::owner_all) ||
      sys::fs::createUniqueFile(path + "-%%%%%%%%", descriptor, temporary))
    return;
  raw_fd_ostream out(descriptor, true);
  out << entry;
  out.close();
  if (out.has_error() || sys::fs::rename(temporary, path)) {
    out.clear_error();
    [[maybe_unused]] const std::error_code ignored = sys::fs::remove(temporary);
    return;
  }
  CachePruningPolicy policy;
  policy.Interval = std::chrono::seconds(0);
  policy.Expiration = maxUnusedTime;
  policy.MaxSizeBytes = maxCacheBytes;
  pruneCache(folder, policy);
}

} // namespace

std::optional<CachedHeader> CachedHeader::open(std::unique_ptr<MemoryBuffer> entry,
                                               bool checkFiles) {
  StringRef rest = entry->getBuffer();
  Preface preface{};
  if (rest.size() < sizeof preface)
    return std::nullopt;
  std::memcpy(&preface, rest.data(), sizeof preface);
  if (preface.checksum != xxh3_64bits(rest.drop_front(sizeof preface.checksum)))
    return std::nullopt;
  CachedHeader result;
  result.header = rest.substr(sizeof preface, preface.headerBytes);
  rest = rest.substr(sizeof preface).substr(preface.headerBytes);
  result.identifiers = rest.take_front(preface.identifierBytes);
  for (const StringRef line : split(rest.substr(preface.identifierBytes), '\n'))
    if (const auto [stamp, file] = line.split(' ');
        checkFiles && !line.empty() && stamp != stampOf(file))
      return std::nullopt;
  result.entry = std::move(entry);
  return result;
}

std::optional<CachedHeader> CachedHeader::obtain(const CompileJob &job) {
  const std::string path = entryPath(job);
  if (auto stored = MemoryBuffer::getFile(path, false, false))
    if (std::optional<CachedHeader> header = open(std::move(*stored), true))
      return header;
  PrecompiledHeader header;
  if (precompile(job, header))
    return std::nullopt;
  const std::string entry = serialized(header);
  store(path, entry);
  return open(MemoryBuffer::getMemBufferCopy(entry), false);
}

bool CachedHeader::mentions(StringRef identifier) const {
  return identifiers.contains("\n" + identifier.str() + "\n");
}

} // namespace kcheck::frontend

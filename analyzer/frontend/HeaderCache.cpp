// An entry is a digest of the rest, the size of each section, and the sections.

#include "analyzer/frontend/HeaderCache.h"

#include "analyzer/support/Digest.h"
#include "analyzer/support/Files.h"
#include "analyzer/support/InputError.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/Support/CachePruning.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Process.h>

namespace kcheck::frontend {
namespace {

using namespace llvm;

/// Part of every key, so that entries of another layout are never opened.
constexpr StringLiteral formatVersion = "kcheck headers 3, LLVM " LLVM_VERSION_STRING;
constexpr uint64_t maxCacheBytes = uint64_t{512} << 20;
constexpr std::chrono::days maxUnusedTime{30};
constexpr size_t digestBytes = 32;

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
  // LLVM prunes only files with this prefix.
  sys::path::append(path, "headers", "llvmcache-" + digest(key));
  return path.str().str();
}

void store(const std::string &path, StringRef entry) try {
  const StringRef folder = sys::path::parent_path(path);
  if (path.empty() || sys::fs::create_directories(folder, true, sys::fs::owner_all))
    return;
  writeFile(path, entry);
  CachePruningPolicy policy;
  policy.Interval = std::chrono::seconds(0);
  policy.Expiration = maxUnusedTime;
  policy.MaxSizeBytes = maxCacheBytes;
  pruneCache(folder, policy);
} catch (const InputError &) {
  // The cache only saves time, so a failure to write is not worth a word.
  return;
}

} // namespace

std::string CachedHeader::serialized(const Sections &sections) {
  std::string entry(digestBytes, '\0');
  for (const StringRef section : sections) {
    const uint64_t size = section.size();
    entry.append(reinterpret_cast<const char *>(&size), sizeof size);
  }
  for (const StringRef section : sections)
    entry += section;
  return entry.replace(0, digestBytes, digest(StringRef(entry).substr(digestBytes)));
}

std::optional<CachedHeader> CachedHeader::open(std::unique_ptr<MemoryBuffer> entry) {
  std::array<uint64_t, SectionCount> sizes{};
  StringRef rest = entry->getBuffer().substr(digestBytes);
  if (rest.size() < sizeof sizes || !entry->getBuffer().starts_with(digest(rest)))
    return std::nullopt;
  std::memcpy(sizes.data(), rest.data(), sizeof sizes);
  rest = rest.substr(sizeof sizes);
  CachedHeader result;
  for (auto [section, size] : zip(result.sections, sizes)) {
    section = rest.take_front(size);
    rest = rest.substr(size);
  }
  result.entry = std::move(entry);
  return result;
}

std::optional<CachedHeader> CachedHeader::obtain(const CompileJob &job) {
  const std::string path = entryPath(job);
  if (auto stored = MemoryBuffer::getFile(path, false, false))
    if (std::optional<CachedHeader> header = open(std::move(*stored)))
      if (Dependencies inputs = Dependencies::parse(header->sections[Inputs]);
          inputs.areUnchanged()) {
        job.dependencies->add(std::move(inputs));
        return header;
      }

  Dependencies inputs;
  CompileJob fresh = job;
  fresh.dependencies = &inputs;
  PrecompiledHeader header;
  const CompileErrors errors = precompile(fresh, header);
  const std::string inputsText = inputs.serialized();
  job.dependencies->add(std::move(inputs));
  if (errors)
    return std::nullopt;
  const std::string entry =
      serialized({header.bytes, header.identifiers, header.uses, header.includedNames, inputsText});
  store(path, entry);
  return open(MemoryBuffer::getMemBufferCopy(entry));
}

bool CachedHeader::mentions(StringRef identifier) const {
  return sections[Identifiers].contains("\n" + identifier.str() + "\n");
}

unsigned CachedHeader::lastUseOf(StringRef name, bool onlyGlobal) const {
  StringRef rest = sections[Uses].split((onlyGlobal ? "\n::" : "\n") + name.str() + "\t").second;
  unsigned line = 0;
  return rest.consumeInteger(10, line) ? 0 : line;
}

SmallVector<StringRef> CachedHeader::includedNames() const {
  SmallVector<StringRef> names;
  sections[IncludedNames].split(names, '\n', -1, /*KeepEmpty=*/false);
  return names;
}

} // namespace kcheck::frontend

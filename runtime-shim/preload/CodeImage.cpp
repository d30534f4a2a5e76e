#include "runtime-shim/preload/CodeImage.h"

#include <algorithm>
#include <cstring>
#include <elf.h>
#include <filesystem>
#include <fstream>
#include <map>

namespace kcheck::preload {
namespace {

// The layout that nvcc's fatbinary writes.
struct Wrapper {
  static constexpr uint32_t expected = 0x466243b1;
  uint32_t magic, version;
  const char *fatbin;
};
struct FatbinHeader {
  static constexpr uint32_t expected = 0xba55ed50;
  uint32_t magic;
  uint16_t version, headerBytes;
  uint64_t bodyBytes;
};
struct FatbinEntry {
  static constexpr uint16_t ptx = 1, cubin = 2;
  static constexpr uint64_t archSpecific = 1 << 20, familySpecific = 1 << 21;
  uint16_t kind, version;
  uint32_t headerBytes;
  uint64_t bodyBytes, unused;
  uint32_t codeVersion, arch;
  uint64_t name, flags;
};

template <class Plain>
Plain read(const char *bytes) {
  Plain value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

/// Compares no byte past the first that differs, as the image may be a short text.
bool hasMagic(const char *image, uint32_t magic) {
  return std::strncmp(image, reinterpret_cast<const char *>(&magic), sizeof magic) == 0;
}

bool isElf(const char *image) { return std::strncmp(image, ELFMAG, SELFMAG) == 0; }

/// The driver is not told an image's size either.
size_t sizeOf(const char *image) {
  if (isElf(image)) {
    const auto header = read<Elf64_Ehdr>(image);
    return std::max(header.e_shoff + size_t{header.e_shnum} * header.e_shentsize,
                    header.e_phoff + size_t{header.e_phnum} * header.e_phentsize);
  }
  if (hasMagic(image, FatbinHeader::expected)) {
    const auto header = read<FatbinHeader>(image);
    return header.headerBytes + header.bodyBytes;
  }
  // PTX starts with a comment or a directive.
  const char first = image[std::strspn(image, " \t\r\n")];
  return first == '/' || first == '.' ? std::strlen(image) : 0;
}

/// The letters of `alphabet` that follow a mark.
std::string after(std::string_view bytes, std::string_view mark, const char *alphabet) {
  const size_t at = bytes.find(mark);
  if (at == std::string_view::npos)
    return "";
  bytes.remove_prefix(at + mark.size());
  return std::string(bytes.substr(0, bytes.find_first_not_of(alphabet)));
}

/// PTX names its compiler in a comment, and a cubin in a note near its start.
std::string releaseIn(std::string_view bytes) {
  constexpr size_t searched = 256 << 10, longestLine = 64;
  const size_t at = bytes.substr(0, searched).find("Cuda compilation tools, release ");
  return at == std::string_view::npos ? ""
                                      : after(bytes.substr(at, longestLine), ", V", "0123456789.");
}

CodeImage readFatbin(const char *fatbin) {
  CodeImage image{CodeImage::Kind::Fatbin, {fatbin, sizeOf(fatbin)}};
  const auto header = read<FatbinHeader>(fatbin);
  const char *at = fatbin + header.headerBytes, *const end = at + header.bodyBytes;
  unsigned cubins = 0;
  const char *cubin = nullptr;
  size_t cubinBytes = 0;
  std::map<uint32_t, std::vector<std::string>> ofPtx, ofCubins;
  while (at + sizeof(FatbinEntry) <= end) {
    const auto entry = read<FatbinEntry>(at);
    if (entry.headerBytes < sizeof entry || entry.headerBytes + entry.bodyBytes > size_t(end - at))
      return {};
    const char *suffix = entry.flags & FatbinEntry::archSpecific     ? "a"
                         : entry.flags & FatbinEntry::familySpecific ? "f"
                                                                     : "";
    // PTX is compressed, and one cubin tells as much as all.
    if (entry.kind == FatbinEntry::cubin && cubins++ == 0) {
      cubin = at + entry.headerBytes;
      cubinBytes = entry.bodyBytes;
      image.release = releaseIn({cubin, cubinBytes});
    }
    if (entry.kind == FatbinEntry::ptx)
      image.ptxArchs.push_back(entry.arch);
    (entry.kind == FatbinEntry::cubin ? ofCubins : ofPtx)[entry.arch].push_back(
        "sm_" + std::to_string(entry.arch) + suffix);
    at += entry.headerBytes + entry.bodyBytes;
  }
  // The driver takes machine code for sm_90 before PTX for sm_90a.
  ofCubins.merge(ofPtx);
  for (const auto &[arch, targets] : ofCubins)
    image.targets.insert(image.targets.end(), targets.begin(), targets.end());
  if (cubins == 1 && image.ptxArchs.empty() && cubinBytes >= sizeof(Elf64_Ehdr) && isElf(cubin) &&
      sizeOf(cubin) <= cubinBytes)
    image.fingerprint = readImage(cubin).fingerprint;
  return image;
}

} // namespace

CodeImage readImage(const void *given) {
  const auto *start = static_cast<const char *>(given);
  if (hasMagic(start, Wrapper::expected)) {
    CodeImage image = readImage(read<Wrapper>(start).fatbin);
    image.isEmbedded = true;
    return image;
  }
  if (hasMagic(start, FatbinHeader::expected))
    return readFatbin(start);

  const std::string_view bytes(start, sizeOf(start));
  if (bytes.empty() || bytes.size() > largestImage)
    return {};
  // Some callers drop the last byte, which they take for a terminator.
  CodeImage image{isElf(start) ? CodeImage::Kind::Cubin : CodeImage::Kind::Ptx, bytes,
                  std::hash<std::string_view>()(bytes.substr(0, bytes.size() - 1))};
  image.release = releaseIn(bytes);
  const char *mark = isElf(start) ? "-arch sm_" : ".target sm_";
  if (const std::string target = after(bytes, mark, "0123456789af"); !target.empty())
    image.targets.push_back("sm_" + target);
  return image;
}

std::string readImageFile(const std::string &path) {
  std::error_code error;
  const uintmax_t size = std::filesystem::file_size(path, error);
  if (error || size > largestImage || size < sizeof(Elf64_Ehdr))
    return {};
  std::string bytes(size, '\0');
  std::ifstream(path, std::ios::binary).read(bytes.data(), static_cast<std::streamsize>(size));
  return sizeOf(bytes.c_str()) <= size + 1 ? bytes : "";
}

} // namespace kcheck::preload

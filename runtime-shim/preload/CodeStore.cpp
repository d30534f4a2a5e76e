#include "runtime-shim/preload/CodeStore.h"

#include <fstream>
#include <stdexcept>
#include <unistd.h>

namespace kcheck::preload {
namespace {

namespace fs = std::filesystem;

/// No reader sees it half written.
void write(const fs::path &path, std::string_view bytes) {
  create_directory(path.parent_path());
  const fs::path draft = fs::path(path) += "." + std::to_string(getpid());
  if (!(std::ofstream(draft, std::ios::binary) << bytes << std::flush))
    throw std::runtime_error("cannot write " + draft.string());
  rename(draft, path);
}

} // namespace

fs::path CodeStore::pathOf(size_t fingerprint, const char *extension) const {
  return folder / (std::to_string(fingerprint) + extension);
}

std::string CodeStore::keep(std::string_view bytes, const char *extension) const {
  const fs::path path = pathOf(std::hash<std::string_view>()(bytes), extension);
  if (!exists(path))
    write(path, bytes);
  return path;
}

Origins CodeStore::originsOf(const CodeImage &image) const {
  if (image.kind == CodeImage::Kind::Ptx)
    return {keep(image.bytes, ".ptx")};
  if (!image.ptxArchs.empty())
    return {keep(image.bytes, ".fatbin")};
  Origins origins;
  std::ifstream list(pathOf(image.fingerprint, ".origins"));
  for (std::string line; std::getline(list, line);)
    origins.push_back(folder / line);
  return origins;
}

void CodeStore::noteOrigins(const void *cubin, const Origins &origins) const {
  std::string list;
  for (const std::string &path : origins)
    list += fs::path(path).filename().string() + "\n";
  if (const size_t fingerprint = readImage(cubin).fingerprint; fingerprint != 0 && !list.empty())
    write(pathOf(fingerprint, ".origins"), list);
}

} // namespace kcheck::preload

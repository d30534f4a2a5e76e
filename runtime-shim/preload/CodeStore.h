#pragma once

#include "runtime-shim/preload/CodeImage.h"

#include <filesystem>

namespace kcheck::preload {

/// Files with the PTX that some code was made from: NAME.ptx, or NAME.fatbin if it carries some.
using Origins = std::vector<std::string>;

/// Follows PTX to the machine code that is made of it. It keeps files in the run's folder, since
/// one process may assemble what another loads.
class CodeStore {
public:
  explicit CodeStore(const std::string &runFolder) : folder(runFolder + "/code") {}

  Origins originsOf(const CodeImage &image) const;
  Origins originsOf(const void *image) const { return originsOf(readImage(image)); }
  void noteOrigins(const void *cubin, const Origins &origins) const;

private:
  std::filesystem::path pathOf(size_t fingerprint, const char *extension) const;
  std::string keep(std::string_view bytes, const char *extension) const;

  std::filesystem::path folder;
};

} // namespace kcheck::preload

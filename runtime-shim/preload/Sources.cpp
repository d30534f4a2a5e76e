#include "runtime-shim/preload/Sources.h"

#include <algorithm>
#include <cstring>
#include <elf.h>
#include <filesystem>
#include <fstream>
#include <pwd.h>
#include <unistd.h>

namespace kcheck::preload {
namespace {

namespace fs = std::filesystem;

/// The images of libraries such as cuBLAS are large, and never have a source.
constexpr size_t largestImage = 16 << 20;

/// The driver is not told an image's size either.
size_t sizeOf(const char *image) {
  if (std::strncmp(image, ELFMAG, SELFMAG) == 0) {
    Elf64_Ehdr header;
    std::memcpy(&header, image, sizeof header);
    return std::max(header.e_shoff + size_t{header.e_shnum} * header.e_shentsize,
                    header.e_phoff + size_t{header.e_phnum} * header.e_phentsize);
  }
  const bool isPtx = std::strncmp(image, "//", 2) == 0;
  return isPtx ? std::strlen(image) : 0;
}

Fingerprint hash(const char *image, size_t size) {
  // Some callers drop the last byte, which they take for a terminator.
  return size == 0 || size > largestImage ? 0 : std::hash<std::string_view>()({image, size - 1});
}

std::string variable(const char *name, const std::string &otherwise = "") {
  const char *value = std::getenv(name);
  return value && *value ? value : otherwise;
}

std::vector<fs::path> tritonCaches() {
  std::vector<fs::path> caches{variable("TRITON_CACHE_DIR"),
                               variable("TRITON_HOME", variable("HOME")) + "/.triton/cache"};
  const passwd *user = getpwuid(getuid());
  const std::string inductor =
      variable("TORCHINDUCTOR_CACHE_DIR", variable("TMPDIR", "/tmp") + "/torchinductor_" +
                                              variable("USER", user ? user->pw_name : ""));
  std::error_code error;
  for (const fs::directory_entry &device : fs::directory_iterator(inductor + "/triton", error))
    caches.push_back(device);
  return caches;
}

/// Triton keeps NAME.llir beside NAME.cubin, in a folder for each specialisation.
std::string irBeside(fs::path cubin) {
  std::error_code error;
  return exists(cubin.replace_extension(".llir"), error) ? absolute(cubin, error).string() : "";
}

std::string findInTritonCaches(const std::string &kernel, Fingerprint image) {
  constexpr size_t longestName = 150;
  const std::string name = kernel.substr(0, longestName) + ".cubin";
  std::error_code error;
  for (const fs::path &cache : tritonCaches())
    for (const fs::directory_entry &entry : fs::directory_iterator(cache, error))
      if (const fs::path cubin = entry.path() / name; fingerprintOfFile(cubin) == image)
        if (std::string ir = irBeside(cubin); !ir.empty())
          return ir;
  return "";
}

} // namespace

Fingerprint fingerprintOf(const void *image) {
  const auto *bytes = static_cast<const char *>(image);
  return hash(bytes, sizeOf(bytes));
}

Fingerprint fingerprintOfFile(const std::string &path) {
  std::error_code error;
  const uintmax_t size = fs::file_size(path, error);
  if (error || size > largestImage || size < sizeof(Elf64_Ehdr))
    return 0;
  std::string bytes(size, '\0');
  std::ifstream(path, std::ios::binary).read(bytes.data(), static_cast<std::streamsize>(size));
  const size_t used = sizeOf(bytes.c_str());
  return used <= size + 1 ? hash(bytes.c_str(), used) : 0;
}

void Sources::compiled(const void *program, const void *image) {
  const auto known = programs.find(program);
  if (const Fingerprint fingerprint = fingerprintOf(image); fingerprint && known != programs.end())
    byImage[fingerprint] = known->second;
}

void Sources::loaded(CUmodule module, Fingerprint image, std::string path) {
  unloaded(module);
  if (image != 0)
    modules[module] = {image, std::move(path)};
}

void Sources::loaded(CUlibrary library, Fingerprint image, std::string path) {
  unloaded(library);
  if (image != 0)
    libraries[library] = {image, std::move(path)};
}

void Sources::unloaded(void *moduleOrLibrary) {
  modules.erase(moduleOrLibrary);
  libraries.erase(moduleOrLibrary);
}

shim::Message Sources::find(const cuda::Driver &driver, CUmodule module,
                            const std::string &kernel) const {
  auto loaded = modules.find(module);
  if (loaded == modules.end()) {
    loaded = std::ranges::find_if(libraries, [&](const auto &entry) {
      const auto library = static_cast<CUlibrary>(entry.first);
      CUmodule own = nullptr;
      return driver.libraryModule(&own, library) == CUDA_SUCCESS && own == module;
    });
    if (loaded == libraries.end())
      return {};
  }
  const auto &[image, path] = loaded->second;
  if (const auto program = byImage.find(image); program != byImage.end())
    return program->second;
  std::string ir = path.empty() ? "" : irBeside(path);
  if (ir.empty())
    ir = findInTritonCaches(kernel, image);
  return ir.empty() ? shim::Message() : shim::Message().add("path", ir);
}

} // namespace kcheck::preload

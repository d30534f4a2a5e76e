#include "runtime-shim/preload/Sources.h"

#include <algorithm>
#include <filesystem>
#include <pwd.h>
#include <unistd.h>

namespace kcheck::preload {
namespace {

namespace fs = std::filesystem;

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

std::string findInTritonCaches(const std::string &kernel, size_t fingerprint) {
  constexpr size_t longestName = 150;
  const std::string name = kernel.substr(0, longestName) + ".cubin";
  std::error_code error;
  for (const fs::path &cache : tritonCaches())
    for (const fs::directory_entry &entry : fs::directory_iterator(cache, error))
      if (const fs::path cubin = entry.path() / name;
          readImage(readImageFile(cubin).c_str()).fingerprint == fingerprint)
        if (std::string ir = irBeside(cubin); !ir.empty())
          return ir;
  return "";
}

} // namespace

void Sources::compiled(const void *program, const void *image) {
  const auto known = programs.find(program);
  if (const size_t fingerprint = readImage(image).fingerprint;
      fingerprint && known != programs.end())
    byFingerprint[fingerprint] = known->second;
}

Sources::Loaded Sources::settled(Loaded loaded) const {
  // The program may free the image as soon as it is loaded.
  if (!loaded.isInOwner) {
    loaded.origins =
        loaded.image.bytes.size() > largestImage ? Origins() : store.originsOf(loaded.image);
    loaded.image.bytes = {};
  }
  return loaded;
}

void Sources::loaded(CUmodule module, Loaded image) {
  unloaded(module);
  modules[module] = settled(std::move(image));
}

void Sources::loaded(CUlibrary library, Loaded image) {
  unloaded(library);
  libraries[library] = settled(std::move(image));
}

void Sources::unloaded(void *moduleOrLibrary) {
  modules.erase(moduleOrLibrary);
  if (libraries.erase(moduleOrLibrary) != 0)
    std::erase_if(libraryOf, [&](const auto &entry) { return entry.second == moduleOrLibrary; });
}

Sources::Loaded *Sources::findLoaded(const cuda::Driver &driver, CUmodule module) {
  const auto holds = [&](void *library) {
    CUmodule own = nullptr;
    return driver.libraryModule(&own, static_cast<CUlibrary>(library)) == CUDA_SUCCESS &&
           own == module;
  };
  if (const auto told = libraryOf.find(module);
      told != libraryOf.end() && libraries.contains(told->second) && holds(told->second))
    return &libraries[told->second];
  if (const auto known = modules.find(module); known != modules.end())
    return &known->second;
  // Asking for a library's module loads it, so those of nvcc's programs are left alone.
  for (auto &[handle, library] : libraries)
    if (!library.image.isEmbedded && holds(handle))
      return &library;
  return nullptr;
}

bool Sources::Loaded::expose(const std::string &variable) {
  return !image.isEmbedded && exposed.insert(variable).second;
}

bool Sources::exposed(const cuda::Driver &driver, CUmodule module, const std::string &variable) {
  Loaded *loaded = findLoaded(driver, module);
  return loaded && loaded->expose(variable);
}

bool Sources::exposed(CUlibrary library, const std::string &variable) {
  const auto known = libraries.find(library);
  return known != libraries.end() && known->second.expose(variable);
}

shim::Message Sources::find(const cuda::Driver &driver, CUmodule module, const std::string &kernel,
                            int64_t compiledFor) {
  Loaded *loaded = findLoaded(driver, module);
  if (!loaded)
    return shim::Message().add("exposed", "*");
  auto &[image, path, owner, isInOwner, origins, exposed] = *loaded;
  shim::Message fields;
  fields.add("owner", owner);
  if (!origins && (image.hasPtxFor(compiledFor) || image.fingerprint != 0))
    origins = store.originsOf(image);
  for (const std::string &file : origins.value_or(Origins()))
    fields.add("origin", file);
  for (const std::string &target : image.targets)
    fields.add("target", target);
  for (const std::string &name : exposed)
    fields.add("exposed", name);
  if (!image.release.empty())
    fields.add("release", image.release);
  if (image.fingerprint == 0)
    return fields;
  if (const auto program = byFingerprint.find(image.fingerprint); program != byFingerprint.end())
    return fields.add(program->second.source).add(program->second.compilation);
  std::string ir = path.empty() ? "" : irBeside(path);
  if (ir.empty())
    ir = findInTritonCaches(kernel, image.fingerprint);
  return ir.empty() ? fields : fields.add("path", ir);
}

} // namespace kcheck::preload

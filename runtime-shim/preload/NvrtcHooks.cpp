#include "runtime-shim/preload/Symbols.h"
#include "runtime-shim/preload/Watcher.h"

#include <filesystem>

namespace kcheck::preload {
namespace {

using Texts = const char *const *;

int noteProgram(int result, void **program, const char *text, const char *name, int count,
                Texts headers, Texts headerNames) {
  if (result != 0)
    return result;
  Watcher::update([&](Watcher &watcher) {
    shim::Message source;
    source.add("nvrtc", 1).add("text", text).add("path", name ? name : "");
    for (int i = 0; i < count; ++i)
      source.add("header", headers[i]).add("header_name", headerNames[i]);
    watcher.functions.sources.programs[*program] = {source};
  });
  return result;
}

/// Such as "13.0".
std::string releaseOf(void *function) {
  const auto version = reinterpret_cast<int (*)(int *, int *)>(sibling(function, "nvrtcVersion"));
  int major = 0, minor = 0;
  return version && version(&major, &minor) == 0
             ? std::to_string(major) + "." + std::to_string(minor)
             : "";
}

int noteOptions(int result, void *program, int count, Texts options, void *compiler) {
  if (result != 0)
    return result;
  Watcher::update([&](Watcher &watcher) {
    auto &programs = watcher.functions.sources.programs;
    if (!programs.contains(program))
      return;
    shim::Message compilation;
    compilation.add("folder", std::filesystem::current_path()).add("release", releaseOf(compiler));
    for (int i = 0; i < count; ++i)
      compilation.add("flag", options[i]);
    programs[program].compilation = compilation;
  });
  return result;
}

int noteImage(int result, void *program, const char *image, size_t bytes) {
  if (result == 0 && bytes != 0)
    Watcher::update([&](Watcher &watcher) { watcher.functions.sources.compiled(program, image); });
  return result;
}

/// The PTX serves where the source cannot be read, and where the cubin is linked with others.
void notePtxOf(void *program, const char *cubin, void *compiler) {
  const auto size =
      reinterpret_cast<int (*)(void *, size_t *)>(sibling(compiler, "nvrtcGetPTXSize"));
  const auto fetch = reinterpret_cast<int (*)(void *, char *)>(sibling(compiler, "nvrtcGetPTX"));
  Watcher::update([&](Watcher &watcher) {
    size_t bytes = 0;
    if (!size || !fetch || size(program, &bytes) != 0)
      return;
    const CodeStore &store = watcher.functions.sources.store;
    if (std::string ptx(bytes, '\0'); fetch(program, ptx.data()) == 0)
      store.noteOrigins(cubin, store.originsOf(ptx.c_str()));
  });
}

} // namespace

// clang-format off
KCHECK_NVRTC_HOOK(nvrtcCreateProgram, (void **program, const char *text, const char *name, int count,
                                       Texts headers, Texts names),
  return noteProgram(real(program, text, name, count, headers, names), program, text, name, count,
                     headers, names))
KCHECK_NVRTC_HOOK(nvrtcCompileProgram, (void *program, int count, Texts options),
  return noteOptions(real(program, count, options), program, count, options,
                     reinterpret_cast<void *>(real)))
KCHECK_NVRTC_HOOK(nvrtcGetPTX, (void *program, char *image),
  return noteImage(real(program, image), program, image, 1))
KCHECK_NVRTC_HOOK(nvrtcGetCUBINSize, (void *program, size_t *bytes), return real(program, bytes))
// For a virtual architecture this succeeds and writes nothing.
KCHECK_NVRTC_HOOK(nvrtcGetCUBIN, (void *program, char *image),
  size_t bytes = 0;
  nvrtcGetCUBINSizeHook(program, &bytes);
  const int result = real(program, image);
  if (result == 0 && bytes != 0)
    notePtxOf(program, image, reinterpret_cast<void *>(real));
  return noteImage(result, program, image, bytes))
KCHECK_NVRTC_HOOK(nvrtcDestroyProgram, (void **program),
  if (program)
    Watcher::update([&](Watcher &w) { w.functions.sources.programs.erase(*program); });
  return real(program))
// clang-format on

} // namespace kcheck::preload

#include "runtime-shim/preload/Symbols.h"
#include "runtime-shim/preload/Watcher.h"

namespace kcheck::preload {
namespace {

template <class Handle>
CUresult noteLoad(CUresult result, Handle *handle, const void *image, const char *path) {
  if (result == CUDA_SUCCESS)
    Watcher::update([&](Watcher &watcher) {
      watcher.sources.loaded(*handle, path ? fingerprintOfFile(path) : fingerprintOf(image),
                             path ? path : "");
    });
  return result;
}

void noteUnload(void *handle) {
  Watcher::update([&](Watcher &watcher) {
    watcher.sources.unloaded(handle);
    watcher.forgetFunctions();
  });
}

CUresult noteContextEnd(CUresult result) {
  Watcher::update([](Watcher &watcher) { watcher.forgetContext(); });
  return result;
}

} // namespace

// clang-format off
KCHECK_HOOK(cuModuleLoad, 2000, (CUmodule *module, const char *path),
  return noteLoad(real(module, path), module, nullptr, path))
KCHECK_HOOK(cuModuleLoadData, 2000, (CUmodule *module, const void *image),
  return noteLoad(real(module, image), module, image, nullptr))
KCHECK_HOOK(cuModuleLoadFatBinary, 2000, (CUmodule *module, const void *image),
  return noteLoad(real(module, image), module, image, nullptr))
KCHECK_HOOK(cuModuleLoadDataEx, 2010,
            (CUmodule *module, const void *image, unsigned count, CUjit_option *keys, void **values),
  return noteLoad(real(module, image, count, keys, values), module, image, nullptr))
#define KCHECK_OPTIONS CUjit_option *a, void **b, unsigned c, CUlibraryOption *d, void **e, unsigned f
KCHECK_HOOK(cuLibraryLoadData, 12000, (CUlibrary *library, const void *image, KCHECK_OPTIONS),
  return noteLoad(real(library, image, a, b, c, d, e, f), library, image, nullptr))
KCHECK_HOOK(cuLibraryLoadFromFile, 12000, (CUlibrary *library, const char *path, KCHECK_OPTIONS),
  return noteLoad(real(library, path, a, b, c, d, e, f), library, nullptr, path))
KCHECK_HOOK(cuModuleUnload, 2000, (CUmodule module), noteUnload(module); return real(module))
KCHECK_HOOK(cuLibraryUnload, 12000, (CUlibrary library), noteUnload(library); return real(library))

KCHECK_HOOK(cuCtxDestroy_v2, 4000, (CUcontext context), return noteContextEnd(real(context)))
KCHECK_HOOK(cuDevicePrimaryCtxReset, 7000, (CUdevice device), return noteContextEnd(real(device)))
KCHECK_HOOK(cuDevicePrimaryCtxReset_v2, 11000, (CUdevice device),
  return noteContextEnd(real(device)))
// clang-format on

} // namespace kcheck::preload

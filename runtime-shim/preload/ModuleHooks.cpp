#include "runtime-shim/preload/Symbols.h"
#include "runtime-shim/preload/Watcher.h"

namespace kcheck::preload {
namespace {

template <class Handle>
CUresult noteLoad(CUresult result, Handle *handle, const void *image, const char *path) {
  if (result == CUDA_SUCCESS)
    Watcher::update([&](Watcher &watcher) {
      watcher.functions.sources.loaded(*handle, path ? readImageFile(path) : readImage(image),
                                       path ? path : "");
    });
  return result;
}

void noteUnload(void *handle) {
  Watcher::update([&](Watcher &watcher) {
    watcher.functions.sources.unloaded(handle);
    watcher.functions.forget();
    watcher.regions.forgetQueries();
  });
}

/// Kernels are looked up again, as the variable may no longer hold its initialiser.
CUresult noteVariable(CUresult result, CUmodule module, CUlibrary library, const char *name) {
  if (result == CUDA_SUCCESS)
    Watcher::update([&](Watcher &watcher) {
      Sources &sources = watcher.functions.sources;
      if (module ? sources.exposed(watcher.driver(), module, name) : sources.exposed(library, name))
        watcher.functions.forget();
    });
  return result;
}

void forgetContext(Watcher &watcher) {
  watcher.functions.forget();
  watcher.regions.distrustAll();
}

CUresult noteContextEnd(CUresult result) {
  Watcher::update(forgetContext);
  return result;
}

/// The last release ends a primary context.
CUresult noteRelease(CUresult result, CUdevice device) {
  Watcher::update([&](Watcher &watcher) {
    unsigned flags = 0;
    int isActive = 0;
    watcher.driver().primaryContextState(device, &flags, &isActive);
    if (!isActive)
      forgetContext(watcher);
  });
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

KCHECK_HOOK(cuModuleGetGlobal_v2, 3020,
            (CUdeviceptr *start, size_t *bytes, CUmodule module, const char *name),
  return noteVariable(real(start, bytes, module, name), module, nullptr, name))
KCHECK_HOOK(cuLibraryGetGlobal, 12000,
            (CUdeviceptr *start, size_t *bytes, CUlibrary library, const char *name),
  return noteVariable(real(start, bytes, library, name), nullptr, library, name))
KCHECK_HOOK(cuLibraryGetManaged, 12000,
            (CUdeviceptr *start, size_t *bytes, CUlibrary library, const char *name),
  return noteVariable(real(start, bytes, library, name), nullptr, library, name))

KCHECK_HOOK(cuDevicePrimaryCtxRelease, 7000, (CUdevice device),
  return noteRelease(real(device), device))
KCHECK_HOOK(cuDevicePrimaryCtxRelease_v2, 11000, (CUdevice device),
  return noteRelease(real(device), device))
KCHECK_HOOK(cuCtxDestroy_v2, 4000, (CUcontext context), return noteContextEnd(real(context)))
KCHECK_HOOK(cuDevicePrimaryCtxReset, 7000, (CUdevice device), return noteContextEnd(real(device)))
KCHECK_HOOK(cuDevicePrimaryCtxReset_v2, 11000, (CUdevice device),
  return noteContextEnd(real(device)))
// clang-format on

} // namespace kcheck::preload

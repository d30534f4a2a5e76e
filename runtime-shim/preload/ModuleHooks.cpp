#include "runtime-shim/preload/Symbols.h"
#include "runtime-shim/preload/Watcher.h"

namespace kcheck::preload {
namespace {

/// It is inlined into a hook, whose caller it names.
template <class Handle>
[[gnu::always_inline]] inline CUresult noteLoad(CUresult result, Handle *handle, const void *image,
                                                const char *path) {
  if (result != CUDA_SUCCESS)
    return result;
  // Before the lock: a library's constructors run under the loader's, and may call the driver.
  const std::string file = path ? readImageFile(path) : "";
  Sources::Loaded loaded{readImage(path ? file.c_str() : image), path ? path : ""};
  loaded.owner = fileHolding(loaded.image.bytes.data());
  // A static buffer may hold the next module by the time that a kernel of this one runs.
  loaded.isInOwner =
      !loaded.owner.empty() && (loaded.image.isEmbedded || isReadOnly(loaded.image.bytes.data()));
  if (loaded.owner.empty())
    loaded.owner = fileHolding(__builtin_return_address(0));
  Watcher::update([&](Watcher &watcher) { watcher.functions.sources.loaded(*handle, loaded); });
  return result;
}

CUresult noteFunction(CUresult result, const CUfunction *function, CUkernel kernel) {
  if (result == CUDA_SUCCESS)
    Watcher::update([&](Watcher &watcher) {
      CUmodule module = nullptr;
      CUlibrary library = nullptr;
      if (watcher.driver().functionModule(&module, *function) == CUDA_SUCCESS &&
          watcher.driver().kernelLibrary(&library, kernel) == CUDA_SUCCESS)
        watcher.functions.sources.belongs(module, library);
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
  watcher.faults.forgetEnded(watcher.driver());
}

template <class End>
CUresult endContext(End end) {
  Watcher::update([](Watcher &watcher) { watcher.collectFaults(Watcher::Wait::Yes); });
  const CUresult result = end();
  Watcher::update(forgetContext);
  return result;
}

/// The last release ends a primary context.
CUresult release(CUresult (*real)(CUdevice), CUdevice device) {
  Watcher::update([](Watcher &watcher) { watcher.collectFaults(Watcher::Wait::No); });
  const CUresult result = real(device);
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
KCHECK_HOOK(cuKernelGetFunction, 12000, (CUfunction *function, CUkernel kernel),
  return noteFunction(real(function, kernel), function, kernel))
KCHECK_HOOK(cuLibraryGetModule, 12000, (CUmodule *module, CUlibrary library),
  const CUresult result = real(module, library);
  if (result == CUDA_SUCCESS)
    Watcher::update([&](Watcher &watcher) { watcher.functions.sources.belongs(*module, library); });
  return result)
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
  return release(real, device))
KCHECK_HOOK(cuDevicePrimaryCtxRelease_v2, 11000, (CUdevice device),
  return release(real, device))
KCHECK_HOOK(cuCtxDestroy_v2, 4000, (CUcontext context),
  return endContext([&] { return real(context); }))
KCHECK_HOOK(cuDevicePrimaryCtxReset, 7000, (CUdevice device),
  return endContext([&] { return real(device); }))
KCHECK_HOOK(cuDevicePrimaryCtxReset_v2, 11000, (CUdevice device),
  return endContext([&] { return real(device); }))
// clang-format on

} // namespace kcheck::preload

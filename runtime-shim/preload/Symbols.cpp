// The three ways in which a program finds the driver: by linking, which the exported hooks win,
// and through dlsym and cuGetProcAddress, which hand the hooks out.

#include "runtime-shim/preload/Symbols.h"

#include "runtime-shim/preload/Watcher.h"

#include <cstring>
#include <dlfcn.h>
#include <link.h>
#include <span>
#include <string>

namespace kcheck::preload {

// The linker defines these.
extern const Symbol *const firstHook asm("__start_kcheck_hooks");
extern const Symbol *const endOfHooks asm("__stop_kcheck_hooks");

namespace {

std::span<const Symbol *const> hooks() { return {&firstHook, &endOfHooks}; }

bool isPerThread(const Symbol &symbol) { return std::string_view(symbol.name).ends_with("_ptsz"); }

/// How cuGetProcAddress names it.
std::string_view baseNameOf(const Symbol &symbol) {
  return {symbol.name, std::strcspn(symbol.name, "_")};
}

using Dlsym = void *(*)(void *, const char *);

Dlsym findDlsym() {
  static const Dlsym found = [] {
    for (const char *version : {"GLIBC_2.34", "GLIBC_2.17", "GLIBC_2.2.5"})
      if (void *address = dlvsym(RTLD_NEXT, "dlsym", version))
        return reinterpret_cast<Dlsym>(address);
    return Dlsym{};
  }();
  return found;
}

const Symbol *find(const char *name) {
  if (std::strncmp(name, "cu", 2) == 0 || std::strncmp(name, "nvrtc", 5) == 0)
    for (const Symbol *symbol : hooks())
      if (std::strcmp(symbol->name, name) == 0)
        return symbol;
  return nullptr;
}

/// A library that a Python extension links is not in the global scope.
void *openLoadedNvrtc() {
  std::string path;
  dl_iterate_phdr(
      [](dl_phdr_info *library, size_t, void *found) {
        if (!std::strstr(library->dlpi_name, "/libnvrtc.so"))
          return 0;
        *static_cast<std::string *>(found) = library->dlpi_name;
        return 1;
      },
      &path);
  return path.empty() ? nullptr : dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
}

void *substitute(void *library, const Symbol &symbol) {
  void *address = realDlsym(library, symbol.name);
  if (!address || address == symbol.hook())
    return address;
  // A second version of NVRTC in the process is left alone.
  void *known = nullptr;
  return symbol.real.compare_exchange_strong(known, address) || known == address ? symbol.hook()
                                                                                 : address;
}

/// The driver itself says which version of a function it handed out.
template <class Ask>
CUresult handOutHook(CUresult result, const char *name, void **address, Ask ask) {
  if (result != CUDA_SUCCESS || !address || !*address)
    return result;
  bool isHooked = false;
  for (const Symbol *symbol : hooks()) {
    if (baseNameOf(*symbol) != name)
      continue;
    isHooked = true;
    const cuuint64_t stream = isPerThread(*symbol) ? CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM
                                                   : CU_GET_PROC_ADDRESS_LEGACY_STREAM;
    if (void *same = nullptr;
        ask(&same, symbol->version, stream) == CUDA_SUCCESS && same == *address) {
      *address = symbol->hook();
      return result;
    }
  }
  if (isHooked)
    Watcher::update([&](Watcher &watcher) {
      watcher.warnOnce(std::string("the program got a version of ") + name +
                       " that kcheck does not know; what it does with that is not seen");
    });
  return result;
}

} // namespace

void *realDlsym(void *library, const char *name) { return findDlsym()(library, name); }

CUstream explicitStream(CUstream stream, const Symbol &symbol) {
  return stream || !isPerThread(symbol) ? stream : CU_STREAM_PER_THREAD;
}

void *realAddress(const Symbol &symbol) {
  void *library = symbol.version != 0 ? dlopen("libcuda.so.1", RTLD_LAZY) : openLoadedNvrtc();
  void *address = realDlsym(library ? library : RTLD_NEXT, symbol.name);
  symbol.real = address;
  return address;
}

// clang-format off
KCHECK_HOOK(cuGetProcAddress, 11030,
            (const char *name, void **address, int version, cuuint64_t flags),
  return handOutHook(real(name, address, version, flags), name, address,
                     [&](void **a, int v, cuuint64_t f) { return real(name, a, v, f); }))
KCHECK_HOOK(cuGetProcAddress_v2, 12000,
            (const char *name, void **address, int version, cuuint64_t flags,
             CUdriverProcAddressQueryResult *status),
  return handOutHook(real(name, address, version, flags, status), name, address,
                     [&](void **a, int v, cuuint64_t f) { return real(name, a, v, f, nullptr); }))
// clang-format on

} // namespace kcheck::preload

#if __has_cpp_attribute(clang::musttail)
#define KCHECK_TAIL_CALL [[clang::musttail]]
#else
#define KCHECK_TAIL_CALL
#endif

// The C library declares dlsym noexcept, and such a function cannot end in a tail call.
extern "C" __attribute__((visibility("default"))) void *
interposedDlsym(void *library, const char *name) asm("dlsym");

void *interposedDlsym(void *library, const char *name) {
  using namespace kcheck::preload;
  if (library != RTLD_NEXT && library != RTLD_DEFAULT)
    if (const Symbol *symbol = find(name))
      return substitute(library, *symbol);
  // What those two handles mean depends on the return address, which must stay the caller's.
  const Dlsym real = findDlsym();
  KCHECK_TAIL_CALL return real(library, name);
}

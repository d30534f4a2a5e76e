// The three ways in which a program finds the driver: by linking, which the exported hooks win,
// and through dlsym and cuGetProcAddress, which hand the hooks out.

#include "runtime-shim/preload/Symbols.h"

#include "runtime-shim/preload/Watcher.h"

#include <algorithm>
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

bool isPerThread(const Symbol &symbol) {
  const std::string_view name = symbol.name;
  return name.ends_with("_ptsz") || name.ends_with("_ptds");
}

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
  if (std::strncmp(name, "cu", 2) == 0 || std::strncmp(name, "nv", 2) == 0 ||
      std::strncmp(name, "__nv", 4) == 0)
    for (const Symbol *symbol : hooks())
      if (std::strcmp(symbol->name, name) == 0)
        return symbol;
  return nullptr;
}

/// A library that a Python extension links is not in the global scope.
void *openLoaded(const char *library) {
  std::pair search{std::string("/") + library, std::string()};
  dl_iterate_phdr(
      [](dl_phdr_info *loaded, size_t, void *given) {
        auto &[wanted, path] = *static_cast<decltype(search) *>(given);
        if (!std::strstr(loaded->dlpi_name, wanted.c_str()))
          return 0;
        path = loaded->dlpi_name;
        return 1;
      },
      &search);
  return search.second.empty() ? nullptr : dlopen(search.second.c_str(), RTLD_LAZY | RTLD_NOLOAD);
}

void *substitute(void *library, const Symbol &symbol) {
  void *address = realDlsym(library, symbol.name);
  if (!address || address == symbol.hook())
    return address;
  // A second version of a library in the process is left alone.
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

void *sibling(void *function, const char *name) {
  Dl_info place{};
  void *library =
      dladdr(function, &place) ? dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
  if (!library)
    return nullptr;
  void *found = realDlsym(library, name);
  dlclose(library);
  return found;
}

std::string fileHolding(const void *address) {
  Dl_info place{};
  return dladdr(address, &place) && place.dli_fname ? basename(place.dli_fname) : "";
}

bool isReadOnly(const void *address) {
  const auto holds = [](dl_phdr_info *loaded, size_t, void *given) -> int {
    const uintptr_t at = *static_cast<uintptr_t *>(given) - loaded->dlpi_addr;
    return std::ranges::any_of(std::span(loaded->dlpi_phdr, loaded->dlpi_phnum), [&](auto &part) {
      return part.p_type == PT_LOAD && !(part.p_flags & PF_W) && at - part.p_vaddr < part.p_memsz;
    });
  };
  auto number = reinterpret_cast<uintptr_t>(address);
  return dl_iterate_phdr(holds, &number) != 0;
}

CUstream explicitStream(CUstream stream, const Symbol &symbol) {
  return stream || !isPerThread(symbol) ? stream : CU_STREAM_PER_THREAD;
}

void *realAddress(const Symbol &symbol) {
  void *library =
      symbol.version != 0 ? dlopen(symbol.library, RTLD_LAZY) : openLoaded(symbol.library);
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
  if (const Symbol *symbol = library == RTLD_NEXT ? nullptr : find(name)) {
    if (library != RTLD_DEFAULT)
      return substitute(library, *symbol);
    // A program that finds a function there does not load its library.
    if (symbol->version == 0 && !realAddress(*symbol))
      return realDlsym(RTLD_NEXT, name);
  }
  // What those two handles mean depends on the return address, which must stay the caller's.
  const Dlsym real = findDlsym();
  KCHECK_TAIL_CALL return real(library, name);
}

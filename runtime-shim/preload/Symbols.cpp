// The three ways in which a program finds the driver: by linking, which the exported hooks win,
// and through dlsym and cuGetProcAddress, which hand the hooks out.

#include "runtime-shim/preload/Symbols.h"

#include <cstring>
#include <dlfcn.h>
#include <link.h>
#include <string>

namespace kcheck::preload {
namespace {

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

Symbol *find(const char *name) {
  const bool isDriver = std::strncmp(name, "cu", 2) == 0;
  if (isDriver || std::strncmp(name, "nvrtc", 5) == 0)
    for (Symbol &symbol : isDriver ? driverSymbols() : nvrtcSymbols())
      if (std::strcmp(symbol.name, name) == 0)
        return &symbol;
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

void *substitute(void *library, Symbol &symbol) {
  void *address = realDlsym(library, symbol.name);
  if (!address || address == symbol.hook)
    return address;
  // A second version of NVRTC in the process is left alone.
  void *known = nullptr;
  return symbol.real.compare_exchange_strong(known, address) || known == address ? symbol.hook
                                                                                 : address;
}

} // namespace

void *realDlsym(void *library, const char *name) { return findDlsym()(library, name); }

Symbol &symbolNamed(const char *name) { return *find(name); }

void *realAddress(Symbol &symbol) {
  void *library = symbol.baseName ? dlopen("libcuda.so.1", RTLD_LAZY) : openLoadedNvrtc();
  void *address = realDlsym(library ? library : RTLD_NEXT, symbol.name);
  symbol.real = address;
  return address;
}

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
    if (Symbol *symbol = find(name))
      return substitute(library, *symbol);
  // What those two handles mean depends on the return address, which must stay the caller's.
  const Dlsym real = findDlsym();
  KCHECK_TAIL_CALL return real(library, name);
}

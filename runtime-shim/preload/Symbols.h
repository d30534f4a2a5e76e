#pragma once

#include <atomic>
#include <cuda.h>
#include <string>

namespace kcheck::preload {

inline constexpr const char *driverLibrary = "libcuda.so.1";

/// A function of another library that this one stands in for.
struct Symbol {
  /// How that library's file name starts.
  const char *library;
  const char *name;
  /// The CUDA version under which cuGetProcAddress hands it out; 0 if it is not the driver's.
  int version;
  /// A function that gives the hook's address, since dlsym may be called before any constructor.
  void *(*hook)();
  mutable std::atomic<void *> real = nullptr;
};

/// Null if no loaded library has it.
void *realAddress(const Symbol &symbol);
/// The C library's dlsym.
void *realDlsym(void *library, const char *name);

/// Another function of the library that holds `function`: a process may have several versions.
void *sibling(void *function, const char *name);
/// The name of the file that is mapped at an address; empty if there is none.
std::string fileHolding(const void *address);
/// Whether it lies in a part of a program or library that cannot be written.
bool isReadOnly(const void *address);

/// In the functions that end in _ptsz, the null stream is the thread's own.
CUstream explicitStream(CUstream stream, const Symbol &symbol);

template <class Function>
Function *realOf(Function * /*hook*/, const Symbol &symbol) {
  void *known = symbol.real.load(std::memory_order_relaxed);
  return reinterpret_cast<Function *>(known ? known : realAddress(symbol));
}

} // namespace kcheck::preload

// A hook has an assembler name, since cuda.h turns the names of old versions into those of new
// ones. The linker gathers the list of hooks in one section.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define KCHECK_INTERPOSE(Result, function, library, name, version, parameters, ...)                \
  __attribute__((visibility("default"))) Result function parameters asm(name);                     \
  constinit const Symbol function##Symbol{library, name, version,                                  \
                                          [] { return reinterpret_cast<void *>(function); }};      \
  __attribute__((used, retain, section("kcheck_hooks"))) const Symbol *const function##Entry =     \
      &function##Symbol;                                                                           \
  Result function parameters {                                                                     \
    const Symbol &symbol = function##Symbol;                                                       \
    const auto real = realOf(function, symbol);                                                    \
    if (!real)                                                                                     \
      return static_cast<Result>(CUDA_ERROR_NOT_INITIALIZED);                                      \
    __VA_ARGS__;                                                                                   \
  }
// NOLINTEND(bugprone-macro-parentheses)

/// These define an exported hook. Its body calls the function that it stands in for as `real`.
#define KCHECK_HOOK(name, version, ...)                                                            \
  KCHECK_INTERPOSE(CUresult, name##Hook, driverLibrary, #name, version, __VA_ARGS__)
#define KCHECK_NVRTC_HOOK(name, ...)                                                               \
  KCHECK_INTERPOSE(int, name##Hook, "libnvrtc.so", #name, 0, __VA_ARGS__)
/// With its twin for programs whose default stream is per thread.
#define KCHECK_STREAM_HOOK(name, version, ...)                                                     \
  KCHECK_INTERPOSE(CUresult, name##Hook, driverLibrary, #name, version, __VA_ARGS__)               \
  KCHECK_HOOK(name##_ptsz, version, __VA_ARGS__)

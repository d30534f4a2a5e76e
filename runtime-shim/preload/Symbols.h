#pragma once

#include <atomic>
#include <cuda.h>

namespace kcheck::preload {

/// A function of the driver or of NVRTC that this library stands in for.
struct Symbol {
  const char *name;
  /// The CUDA version under which cuGetProcAddress hands it out; 0 for NVRTC.
  int version;
  /// A function that gives the hook's address, since dlsym may be called before any constructor.
  void *(*hook)();
  mutable std::atomic<void *> real = nullptr;
};

/// Null if no loaded library has it.
void *realAddress(const Symbol &symbol);
/// The C library's dlsym.
void *realDlsym(void *library, const char *name);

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
#define KCHECK_INTERPOSE(Result, function, record, name, version, parameters, ...)                 \
  __attribute__((visibility("default"))) Result function parameters asm(name);                     \
  constinit const Symbol record{name, version, [] { return reinterpret_cast<void *>(function); }}; \
  __attribute__((used, retain, section("kcheck_hooks"))) const Symbol *const record##Entry =       \
      &record;                                                                                     \
  Result function parameters {                                                                     \
    const Symbol &symbol = record;                                                                 \
    const auto real = realOf(function, symbol);                                                    \
    if (!real)                                                                                     \
      return CUDA_ERROR_NOT_INITIALIZED;                                                           \
    __VA_ARGS__;                                                                                   \
  }
// NOLINTEND(bugprone-macro-parentheses)

/// These define an exported hook. Its body calls the driver or NVRTC as `real`.
#define KCHECK_HOOK(name, version, ...)                                                            \
  KCHECK_INTERPOSE(CUresult, name##Hook, name##Symbol, #name, version, __VA_ARGS__)
#define KCHECK_NVRTC_HOOK(name, ...)                                                               \
  KCHECK_INTERPOSE(int, name##Hook, name##Symbol, #name, 0, __VA_ARGS__)
/// With its twin for programs whose default stream is per thread.
#define KCHECK_STREAM_HOOK(name, version, ...)                                                     \
  KCHECK_INTERPOSE(CUresult, name##Hook, name##Symbol, #name, version, __VA_ARGS__)                \
  KCHECK_HOOK(name##_ptsz, version, __VA_ARGS__)

#pragma once

#include <atomic>
#include <span>

namespace kcheck::preload {

/// A function of the driver or of NVRTC that this library stands in for.
struct Symbol {
  const char *name;
  /// How cuGetProcAddress names it; null for NVRTC.
  const char *baseName;
  int version;
  bool isPerThread;
  void *hook;
  std::atomic<void *> real = nullptr;
};

/// Defined beside the hooks.
std::span<Symbol> driverSymbols();
std::span<Symbol> nvrtcSymbols();

/// The name must be in one of those lists.
Symbol &symbolNamed(const char *name);
/// Null if no loaded library has it.
void *realAddress(Symbol &symbol);
/// The C library's dlsym.
void *realDlsym(void *library, const char *name);

template <class Function>
Function *realOf(Function * /*hook*/, Symbol &symbol) {
  void *known = symbol.real.load(std::memory_order_relaxed);
  return reinterpret_cast<Function *>(known ? known : realAddress(symbol));
}

} // namespace kcheck::preload

/// Defines an exported hook. Its body calls the driver or NVRTC as `real`.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define KCHECK_HOOK(name, parameters, ...)                                                         \
  extern "C" __attribute__((visibility("default"))) int name parameters {                          \
    static Symbol &symbol = symbolNamed(#name);                                                    \
    const auto real = realOf(name, symbol);                                                        \
    if (!real)                                                                                     \
      return cuda::notInitialised;                                                                 \
    __VA_ARGS__;                                                                                   \
  }
// NOLINTEND(bugprone-macro-parentheses)

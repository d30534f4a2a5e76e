#pragma once

/// Defines what Clang's other source files call in place of one of its functions, for a rule that
/// no option changes. The original is `real_NAME`, and a method's first parameter is its object.
/// CMakeLists.txt hands each symbol to the linker's `--wrap`; one that Clang lacks fails the link.
#define KCHECK_WRAP(Result, name, symbol, ...)                                                     \
  Result real_##name(__VA_ARGS__) __asm__("__real_" symbol);                                       \
  Result name(__VA_ARGS__) __asm__("__wrap_" symbol);                                              \
  Result name(__VA_ARGS__)

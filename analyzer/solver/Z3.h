#pragma once

// Z3's C++ interface, over a library that is loaded at the first call. Most launches need no
// solver, and relocating it would take a sixth of their time.

#include <z3.h>

namespace kcheck::solver {

/// Throws std::runtime_error if the library or the function is missing.
void *findInZ3(const char *name);

} // namespace kcheck::solver

#define KCHECK_Z3_FUNCTION(name)                                                                   \
  ([] {                                                                                            \
    static const auto function =                                                                   \
        reinterpret_cast<decltype(&(name))>(kcheck::solver::findInZ3(#name));                      \
    return function;                                                                               \
  }())

// The build writes `#define Z3_x KCHECK_Z3_FUNCTION(Z3_x)` there for each function.
#include "Z3Functions.inc"

#include <z3++.h>

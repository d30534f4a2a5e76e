#pragma once

#include "verify/Analysis.h"

namespace kcheck::verify {

/// Why the faults under a guessed launch may be the guess's and not the kernel's; empty if they are
/// the kernel's. `open` is the analysis of the launch as it was stated.
std::string doubtAbout(Analysis &guessed, const Analysis &open);

} // namespace kcheck::verify

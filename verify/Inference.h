#pragma once

#include "verify/Analysis.h"

namespace kcheck::verify {

/// Guesses the grid and block that a kernel was written for, from its launch bounds, the
/// coefficients of its indices and the size of what it writes. Keeps what the launch states.
std::optional<launch::BoundLaunch> inferLaunch(Session &session, const launch::BoundLaunch &launch);

/// Whether two blocks may write to one place, which shows that a guessed grid is too large.
bool blocksOverlap(Session &session, const launch::BoundLaunch &launch);

/// "--grid 256 --block 512", safe to paste into a shell.
std::string extentsAsFlags(const launch::BoundLaunch &launch);

} // namespace kcheck::verify

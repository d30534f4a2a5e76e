#pragma once

#include "verify/Analysis.h"

namespace kcheck::verify {

/// Guesses the grid and block that a kernel was written for, from its launch bounds, the
/// coefficients of its indices and the size of what it writes. Keeps what the launch states.
std::optional<launch::BoundLaunch> inferLaunch(Session &session, const launch::BoundLaunch &launch);

/// Whether an address or a guard depends on one of these sizes or indices.
bool readsAny(model::KernelModel &model, llvm::ArrayRef<Term> variables);

/// "--grid 256 --block 512", safe to paste into a shell.
std::string extentsAsFlags(const launch::BoundLaunch &launch);

} // namespace kcheck::verify

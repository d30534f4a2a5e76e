#pragma once

#include <functional>
#include <string>

namespace kcheck::batch {

/// Makes a crash, a failed assertion or a fatal error in LLVM end this process with a message
/// and exit status 4. LLVM would exit with 1, which reads as "refuted".
void exitOnInternalErrors();

/// Gives crashes their default action again, for a process whose parent reports them.
void dieOnCrashes();

/// Runs `work` on a stack that holds Clang's recursion through long generated expressions.
/// Whatever reads a source runs in here. Exceptions pass through.
void onLargeStack(const std::function<void()> &work);

/// The processors that this process may use.
unsigned usableCores();

/// Differs between any two builds of kcheck.
std::string buildIdentity();

} // namespace kcheck::batch

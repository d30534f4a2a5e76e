#pragma once

#include "host/launcher/Run.h"

namespace kcheck::host {

/// Adds what the kernel is passed: one value for each parameter of its signature.
void describeArguments(Run &run, const KernelUse &use, Values values, MadeLaunch &made);
/// Adds what the host has put in the variables that the kernel uses.
void describeVariables(Run &run, const KernelUse &use, MadeLaunch &made);

} // namespace kcheck::host

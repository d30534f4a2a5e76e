#pragma once

#include "analyzer/launch/Launch.h"
#include "analyzer/launch/ParameterKeys.h"

namespace kcheck::launch {

/// Gives each parameter at most one argument, keyed by its name or position: places the shapes
/// that came without a name, and gives an integer parameter that has no value the dim of the same
/// name. Returns a sentence for each such dim. Throws InputError.
std::vector<std::string> resolveArguments(Launch &launch, const Signature &signature,
                                          const CompiledNames &compiled = {});

/// Throws InputError for a launch that does not fit the signature or names what it does not define.
BoundLaunch bind(Launch launch, const Signature &signature, const CompiledNames &compiled = {});

/// A launch to start editing from: one dim, N, that sizes every buffer and every integer.
Launch starterLaunch(const Signature &signature);

} // namespace kcheck::launch

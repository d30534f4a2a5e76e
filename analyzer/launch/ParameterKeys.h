#pragma once

#include "analyzer/launch/Launch.h"

namespace kcheck::launch {

/// For each of Signature::parameters, what its compiled file calls it. Empty if that is its name.
/// It is the key of an argument that the launch gives no other.
using CompiledNames = std::vector<std::string>;
const std::string &defaultKey(const Signature &signature, const CompiledNames &compiled,
                              unsigned index);

/// The index in Signature::parameters of "x", "2", "p.field" or "2.field". Throws InputError.
unsigned findParameter(const Signature &signature, const std::string &key,
                       const CompiledNames &compiled = {});

/// Where an expression calls an integer parameter by its compiled name, puts in its own.
void useOwnNames(Launch &launch, const Signature &signature, const CompiledNames &compiled);

/// Whether an argument's value stands for a null pointer.
bool spellsNull(const std::string &value);

} // namespace kcheck::launch

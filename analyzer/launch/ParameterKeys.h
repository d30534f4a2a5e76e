#pragma once

#include "analyzer/launch/Signature.h"

namespace kcheck::launch {

/// The index in Signature::parameters of "x", "2", "p.field" or "2.field". Throws InputError.
unsigned findParameter(const Signature &signature, const std::string &key);

/// Whether an argument's value stands for a null pointer.
bool spellsNull(const std::string &value);

} // namespace kcheck::launch

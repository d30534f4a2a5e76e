#pragma once

#include "analyzer/model/Footprints.h"
#include "analyzer/model/Machine.h"

namespace kcheck::model {

/// Whether no thread writes to a shared object between the barriers around the current point.
bool isLeftAlone(const Machine &machine, const Object &object);

/// For a load from an object that is left alone: which of the values that the block stored just
/// before it returns. Null if the barriers do not tell.
Term readExchanged(Machine &machine, Footprints &footprints, const Cell &pointer, llvm::Type *type);

} // namespace kcheck::model

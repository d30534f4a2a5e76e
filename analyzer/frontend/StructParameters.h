#pragma once

#include "analyzer/launch/Signature.h"

#include <llvm/IR/Function.h>

namespace kcheck::frontend {

/// Gives each struct parameter a local copy, which is filled leaf by leaf. What has no leaf, such
/// as a bit-field or a long array, is copied as bytes, which the lowering takes to be anything.
void copyStructParameters(llvm::Function &kernel, const launch::Signature &signature,
                          bool readsOnlyLeaves);

} // namespace kcheck::frontend

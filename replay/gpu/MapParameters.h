#pragma once

#include <llvm/IR/Function.h>

namespace kcheck::replay::gpu {

/// The front end gives each struct parameter a local copy, but a tensor map works only in place.
void keepMapsInPlace(llvm::Function &kernel);

} // namespace kcheck::replay::gpu

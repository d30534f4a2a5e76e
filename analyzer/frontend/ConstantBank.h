#pragma once

#include "analyzer/frontend/Placement.h"
#include "analyzer/frontend/Prepare.h"

#include <llvm/ADT/ArrayRef.h>

namespace llvm {
class GlobalVariable;
} // namespace llvm

namespace kcheck::frontend {

Placement placeConstant(const llvm::GlobalVariable &global, const Kernel &kernel,
                        const Surroundings &surroundings);

} // namespace kcheck::frontend

#pragma once

#include "analyzer/frontend/Placement.h"
#include "analyzer/frontend/Prepare.h"

#include <llvm/ADT/ArrayRef.h>

namespace llvm {
class GlobalVariable;
} // namespace llvm

namespace kcheck::frontend {

/// A `__constant__` variable of the source. nvcc keeps each, whereas Clang drops a static or const
/// one that nothing refers to, and leaves an `extern` one undefined.
struct BankEntry {
  std::string symbol;
  uint64_t bytes = 0, alignment = 1;
  /// Whether it lies where the source has it. Others may go last.
  bool isInOrder = false;
};

/// Keeps them, in the order of the source, with the module and its copies.
void recordBank(llvm::Module &module, llvm::ArrayRef<BankEntry> entries);
std::vector<BankEntry> bankOf(const llvm::Module &module);

Placement placeConstant(const llvm::GlobalVariable &global, const Kernel &kernel,
                        const Surroundings &surroundings);

} // namespace kcheck::frontend

#pragma once

#include "analyzer/frontend/Unit.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/StringMap.h>

namespace kcheck::frontend {

/// Including CUB or calling Thrust from the host adds kernels. They count only when named.
bool isOfLibrary(llvm::StringRef name);

/// Finds a unit's kernels by each name that may mean them, in a time that their number does not
/// change. A kernel is its index in Unit::kernels.
class KernelNames {
public:
  explicit KernelNames(const Unit &unit);

  /// The kernels that a name may mean, by the most exact reading that fits any.
  llvm::ArrayRef<unsigned> called(llvm::StringRef name) const;
  /// A name that picks this kernel and no other.
  std::string distinctName(unsigned kernel) const;

private:
  using Index = llvm::StringMap<llvm::SmallVector<unsigned, 1>>;

  const Unit *unit;
  Index bySymbol, byName, byDeclaration, byEnding;
};

} // namespace kcheck::frontend

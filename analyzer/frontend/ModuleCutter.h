#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/ADT/SmallVector.h>

#include <memory>

namespace llvm {
class Function;
class GlobalValue;
class MDNode;
class Module;
class Value;
} // namespace llvm

namespace kcheck::frontend {

/// The kernel, and the constants and globals that it leads to.
llvm::SmallPtrSet<const llvm::Value *, 32> reachableFrom(const llvm::Function &kernel);

/// Copies one kernel after another out of a module, each at a cost that only its own size decides.
class ModuleCutter {
public:
  /// Takes the lists of all variables and types out of the module's debug info.
  explicit ModuleCutter(llvm::Module &module);

  /// Has at least what the kernel needs, in the order of the whole module.
  std::unique_ptr<llvm::Module> copyFor(const llvm::Function &kernel);

private:
  llvm::Module &module;
  llvm::DenseMap<const llvm::Value *, std::pair<unsigned, llvm::GlobalValue *>> positions;
  /// The entries of `nvvm.annotations`, by their subject.
  llvm::DenseMap<const llvm::Value *, llvm::SmallVector<llvm::MDNode *, 1>> annotations;
};

} // namespace kcheck::frontend

#pragma once

#include "analyzer/frontend/Placement.h"
#include "analyzer/launch/Signature.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/Function.h>

namespace kcheck::instrument {

/// Objects are numbered: these two, each parameter of the signature, then the variables.
inline constexpr unsigned noObject = 0, nullObject = 1, firstArgument = 2;
/// Stands for an object that is known only at run time.
inline constexpr unsigned someObject = ~0U;

/// How the result of arithmetic or a cast derives from the objects of its operands.
enum class Derivation { None, First, Either, Difference };
Derivation derivationOf(const llvm::Instruction &instruction);

bool isShared(const llvm::Value &variable);
using frontend::isDynamicShared;
/// Nothing for dynamic shared memory, and where the module does not say.
std::optional<uint64_t> sizeOf(const llvm::Value &variable, const llvm::DataLayout &layout);

/// Numbers the objects of a function, and finds the values that always derive from one of them.
class Objects {
public:
  /// With `hasTables`, memory may hold addresses that the kernel reads as integers.
  Objects(llvm::Function &function, const launch::Signature &signature, bool hasTables = false);

  unsigned originOf(const llvm::Value &value) const;
  /// Equal for objects that may share storage.
  unsigned storageClass(unsigned object) const;

  unsigned firstVariable() const { return firstArgument + parameterCount; }
  /// Allocas and globals, in the order of their numbers.
  const std::vector<llvm::Value *> &variables() const { return variableList; }

private:
  void addVariable(llvm::Value &variable);
  unsigned derive(const llvm::Instruction &instruction) const;

  unsigned parameterCount;
  unsigned dynamicShared = noObject;
  bool addressIsStored = false, integersMayBeAddresses = false;
  std::vector<llvm::Value *> variableList;
  llvm::DenseMap<const llvm::Value *, unsigned> roots, derived;
};

} // namespace kcheck::instrument
